"""Compares two runs' results, case by case. Campaigns, dry runs and plain runs all go through here."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, get_args

from ...text import plural
from ..checks import Score
from .matching import match
from .results import CaseKey, Result, Results

Shift = Literal["regression", "fix", "came", "went", "changed"]

_ABSENT = Result("", Score(0, 0))
_VERDICT = CaseKey("", "verdict")
_ONLY_GRADES = "their scores are neither passes nor failures"
_UNCLEAR = "a new case fails, and may be one that passed under another name"


class Change(NamedTuple):
    """One case that differs. None is the side that lacks it."""

    shift: Shift
    case_key: CaseKey
    before: Result | None
    after: Result | None

    @property
    def name(self) -> str:
        """A failure can target a row that its own run lacks, and then only the other run knows the row's title."""
        names = [result.name for result in (self.after, self.before) if result]
        return next((name for name in names if name != self.case_key.id), self.case_key.id)

    @property
    def sides(self) -> tuple[Result, Result]:
        """Before and after, with an empty result for a side that lacks the case."""
        return self.before or _ABSENT, self.after or _ABSENT


class Comparison(NamedTuple):
    before: Results
    after: Results
    changes: Mapping[Shift, Sequence[Change]]  # regressions and fixes have the largest first
    obstacle: str | None = None  # why nothing can be said of regressions
    stand_ins: Sequence[tuple[str, str]] = ()  # each candidate that is compared with one of another name, and that name

    @property
    def flaky(self) -> bool:
        """Whether the same spec had the other verdict."""
        same_spec = self.after.spec is not None and self.before.spec == self.after.spec
        return same_spec and {self.before.verdict, self.after.verdict} == {True, False}

    @property
    def failing(self) -> list[CaseKey]:
        """The cases that fail in the run, whatever they did in the base."""
        return [key for key, result in self.after.cases.items() if result.failed]

    @property
    def unscored(self) -> list[CaseKey]:
        """The run's cases with no verdict. Some rows of a dry run never have one, so there it must have been lost."""
        lacking = (key for key, result in self.after.cases.items() if not (result.has_verdict or result.grade))
        if self.after.spec is None:
            return list(lacking)
        return [key for key in lacking if self.before.cases.get(key, _ABSENT).score.scored]


def _gain(before: Result, after: Result) -> float:
    """In pass rate, where a fraction lies between a failure and a pass. One fraction against another is not judged.

    A case that either side did not score has gained nothing and lost nothing.
    """
    was, now = before.level, after.level
    if was is None or now is None or not (before.score.scored or after.score.scored):
        return 0
    is_no_fix = now > was and not after.score.passed  # a failure that became a fraction has not come to pass
    return 0 if is_no_fix else now - was


def _shift(before: Result | None, after: Result | None, strict: bool) -> Shift | None:
    """When it is strict, a case that fails is a regression even if the base did not score it."""
    if before == after:
        return None
    was, now = before or _ABSENT, after or _ABSENT
    gain = _gain(was, now)
    if gain < 0 or set(now.failures) - set(was.failures) or (strict and now.failed and not was.failed):
        return "regression"
    if gain > 0 or set(was.failures) - set(now.failures):
        return "fix"
    if before is None or after is None:
        return "went" if before else "came"
    lost_or_won_a_score = (was.score.rate is None) != (now.score.rate is None)
    other_figures = (was.figure, was.grade) != (now.figure, now.grade)
    differs = lost_or_won_a_score or other_figures or set(was.warnings) != set(now.warnings)
    return "changed" if differs else None


def _began_to_fail(before: Results, after: Results) -> bool:
    return before.verdict is True and after.verdict is False


def _unsettled(before: Results, after: Results) -> str | None:
    if after.unfinished or before.unfinished:
        return f"{'the run' if after.unfinished else 'the base'} has not finished"
    return None


def _obstacle(before: Results, after: Results) -> str | None:
    shared = [(before.cases[key], result) for key, result in after.cases.items() if key in before.cases]
    if after.is_plain and (after.unfinished or before.unfinished):
        return _unsettled(before, after)
    if after.is_plain and _began_to_fail(before, after):  # that counts, even if it reached none of its checks
        return None
    if after.spec is None:
        scored_in_both = any((was.score.scored and now.score.scored) or _gain(was, now) for was, now in shared)
        if not scored_in_both and any(was.grade and now.grade for was, now in shared):
            return _ONLY_GRADES
        return None if scored_in_both else "no case was scored in both" if shared else "they have no case in common"
    if before.verdict is None or after.verdict is None:
        return f"{'the dry run' if after.verdict is None else 'the base'} reached no verdict"
    # One that failed before it played anything has no rows to share, and its failure still counts.
    both_played = all(any(result.score.scored for result in side.cases.values()) for side in (before, after))
    return "they have no row in common" if not shared and (both_played or (before.verdict and after.verdict)) else None


def _can_be_weighed(was: Result, now: Result) -> bool:
    has_levels = was.level is not None and now.level is not None
    return has_levels or (was.has_verdict and now.has_verdict) or bool(was.grade and was.grade == now.grade)


def _lost_evidence(changes: Mapping[Shift, Sequence[Change]]) -> str | None:
    """Says so if a case that went well in the base may have got worse, although nothing proves it."""
    pairs = [change.sides for change in changes["changed"]]
    if lost := sum(bool(was.level) and now.level is None for was, now in pairs):
        return f"the run has no verdict on {plural(lost, 'case')} that had one in the base"
    if fell := sum(was.level is not None and now.level is not None and now.level < was.level for was, now in pairs):
        return f"the score of {plural(fell, 'case')} fell, and has no pass mark"
    has_lost_a_pass = any(change.sides[0].level for change in changes["went"])
    if has_lost_a_pass and any(change.sides[1].failed or change.sides[1].erred for change in changes["came"]):
        return _UNCLEAR
    return None


def _thin_evidence(before: Results, after: Results) -> str | None:
    """Says so if the run shows nothing about most of the base's cases. One that both sides skipped is left out."""
    asked = gone = unjudged = 0
    for key, was in before.cases.items():
        now = after.cases.get(key, _ABSENT)
        if not any(side.has_verdict or side.grade or side.erred for side in (was, now)):
            continue
        asked += 1
        if key not in after.cases:
            gone += 1
        elif not _can_be_weighed(was, now):
            unjudged += 1
    if gone * 2 > asked:
        return f"{gone:,} of the base's {asked:,} cases are missing from the run"
    if (gone + unjudged) * 2 > asked:
        return f"{gone + unjudged:,} of the base's {asked:,} cases lack a verdict on one side or both"
    return None


def _why_not_cleared(before: Results, after: Results, changes: Mapping[Shift, Sequence[Change]]) -> str | None:
    """Why it means nothing that no regression was found."""
    if after.is_plain and after.verdict is None:  # it was cancelled, say
        return "the run reached no verdict"
    if after.status in ("error", "cancelled") and changes["went"]:
        return "the run stopped short of some of the base's cases"
    is_dry_run = after.spec is not None  # its own verdict answers for its whole spec, whose rows come and go
    return _thin_evidence(before, after) or (None if is_dry_run else _lost_evidence(changes))


def _changes(before: Results, after: Results) -> dict[Shift, list[Change]]:
    """A dry run or a plain run that fails after one that passed always has a regression."""
    changes: dict[Shift, list[Change]] = {shift: [] for shift in get_args(Shift)}
    is_dry_run = after.spec is not None
    for key in {**after.cases, **before.cases}:
        was, now = before.cases.get(key), after.cases.get(key)
        if shift := _shift(was, now, strict=is_dry_run):
            changes[shift].append(Change(shift, key, was, now))
    if (is_dry_run or after.is_plain) and _began_to_fail(before, after) and not changes["regression"]:
        passed, failed = (Result(_VERDICT.id, Score(passes, 1)) for passes in (1, 0))
        changes["regression"].append(Change("regression", _VERDICT, passed, failed))
    for moved in (changes["regression"], changes["fix"]):
        moved.sort(key=lambda change: -abs(_gain(*change.sides)))
    return changes


def compare(before: Results, after: Results) -> Comparison:
    """A regression stands however little else is known. The absence of one stands only on enough evidence."""
    renamed = match(before, after)
    before = before._replace(cases={renamed.get(key, key): result for key, result in before.cases.items()})
    if (obstacle := _obstacle(before, after)) not in (None, _ONLY_GRADES):  # grades that moved are still listed
        return Comparison(before, after, dict.fromkeys(get_args(Shift), ()), obstacle)
    changes = _changes(before, after)
    obstacle = obstacle or _unsettled(before, after)
    if not obstacle and not changes["regression"]:
        obstacle = _why_not_cleared(before, after, changes)
    pairs = dict.fromkeys((new.candidate, old.candidate) for old, new in renamed.items())
    stand_ins = [(new, old) for new, old in pairs if new and old and new != old]
    return Comparison(before, after, changes, obstacle, stand_ins)
