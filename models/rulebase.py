"""Rulebase practice-simulation dry run: schemas/rulebase-dry-run.schema.json.

The schema also allows `null`, for no dry run yet: validate `RulebaseDryRun | None` to accept it.
"""

from ._base import Integer, Shape


class Progress(Shape):
    phase: str
    done: Integer
    total: Integer


class Step(Shape):
    id: str
    name: str
    status: str
    at_seconds: float | None
    error: str | None


class Milestone(Shape):
    id: str
    title: str
    met: bool


class ProhibitedAction(Shape):
    id: str
    title: str
    happened: bool


class Rule(Shape):
    id: str
    fired: Integer


class GoodPath(Shape):
    steps: list[Step]
    milestones: list[Milestone]
    prohibited_actions: list[ProhibitedAction]
    rules: list[Rule]
    duration_ms: Integer


class Fumble(Shape):
    milestone_id: str
    title: str
    status: str
    skipped_steps: list[str]
    observed: str


class Target(Shape):
    kind: str
    id: str | None = None
    index: Integer | None = None


class Issue(Shape):
    target: Target
    message: str


class RulebaseDryRun(Shape):
    id: str
    status: str
    version: Integer
    spec_sha256: str
    stale: bool
    progress: Progress | None
    error: str | None
    created_at: str
    started_at: str | None
    finished_at: str | None
    duration_ms: Integer | None
    good_path: GoodPath | None
    fumbles: list[Fumble]
    failures: list[Issue]
    warnings: list[Issue]
