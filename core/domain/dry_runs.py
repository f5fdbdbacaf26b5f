"""Groups dry runs into simulations, and says whether each is fit to publish and what changed in it."""

import os
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from ..text import path_text
from .run import Check, Run
from .summary import Summary

Verdict = Literal["fit", "outdated", "failed", "broke", "pending", "unknown"]


class Simulation(NamedTuple):
    folder: str
    dry_runs: Sequence[Summary]  # newest first

    @property
    def name(self) -> str:
        return path_text(os.path.basename(self.folder) or self.folder)

    @property
    def verdict(self) -> Verdict:
        latest = self.dry_runs[0]
        if any(flag.voids_success for flag in latest.flags):
            return "outdated"
        verdicts: dict[str, Verdict] = {
            "completed": "fit",
            "failed": "failed",
            "error": "broke",
            "queued": "pending",
            "running": "pending",
        }
        return verdicts.get(latest.status, "unknown")

    def before(self, dry_run: Summary) -> Summary | None:
        """The previous dry run that reached a verdict: one that broke or never ended has nothing to compare."""
        older = self.dry_runs[self.dry_runs.index(dry_run) + 1 :]
        return next((summary for summary in older if summary.status in ("completed", "failed")), None)


def simulations(summaries: Iterable[Summary]) -> list[Simulation]:
    """The one with the newest dry run first."""
    folders: dict[str, list[Summary]] = {}
    for summary in sorted(
        (s for s in summaries if s.kind == "dry-run"), key=lambda s: (s.updated, s.order), reverse=True
    ):
        folders.setdefault(summary.series, []).append(summary)
    return [Simulation(*item) for item in folders.items()]


class Difference(NamedTuple):
    fixed: Sequence[Check]
    newly_failing: Sequence[Check]
    spec_changed: bool
    flaky: bool  # the same spec, with the other verdict


def difference(before: Run, after: Run) -> Difference:
    failed = {check.identity for check in before.checks if check.passed is False}
    spec_changed = (before.dry_run and before.dry_run.spec) != (after.dry_run and after.dry_run.spec)
    return Difference(
        fixed=[check for check in after.checks if check.passed and check.identity in failed],
        newly_failing=[check for check in after.checks if check.passed is False and check.identity not in failed],
        spec_changed=spec_changed,
        flaky=not spec_changed and {before.status, after.status} == {"completed", "failed"},
    )
