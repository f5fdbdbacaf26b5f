"""Reduces runs of any kind to a small result for each case, which is all that a comparison or a grid needs."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from ...numbers import total
from ...text import cut, figure
from ..checks import Check, Exchange, Execution, Score, score
from ..cost import Cost
from ..run import Run
from ..status import ENDED, UNDER_WAY, VERDICTS, Status


class CaseKey(NamedTuple):
    """What identifies a case from one run to the next. Its position never does."""

    group: str
    id: str
    candidate: str | None = None


class Result(NamedTuple):
    """How one case went, with its repeats folded in."""

    name: str
    score: Score
    reasons: tuple[str, ...] = ()  # why it failed: the names of the failing checks inside it, or its own words
    failures: tuple[str, ...] = ()  # those that the producer pinned to it, whatever its score
    warnings: tuple[str, ...] = ()
    figure: float | None = None  # a number that is no verdict, such as how often a rule fired
    grade: str | None = None  # see `grade_of`
    exchange: Exchange | None = None  # of an execution that passed
    erred: bool = False  # one of its executions did
    credit: float | None = None  # its pass rate with each fraction counted as that much of a pass, if it has fractions

    @property
    def has_verdict(self) -> bool:
        return bool(self.score.scored or self.failures)

    @property
    def level(self) -> float | None:
        """How well it went, from 0 to 1."""
        return self.score.rate if self.credit is None else self.credit

    @property
    def failed(self) -> bool:
        return bool(self.failures) or self.score.passed < self.score.scored


class Amount(NamedTuple):
    value: float | None = None
    partial: bool = False  # some of its parts gave no figure
    estimated: bool = False


class Results(NamedTuple):
    cases: Mapping[CaseKey, Result]
    tokens: Amount
    cost: Amount
    seconds: Amount
    status: Status | None = None  # if they are one run's
    spec: str | None = None  # a dry run's
    is_plain: bool = False  # they are the checks of one run that is no dry run
    unfinished: bool = False
    families: Mapping[CaseKey, Hashable] = {}  # see `Execution.family`; in the producer's order

    @property
    def verdict(self) -> bool | None:
        return VERDICTS.get(self.status)


def _sum(parts: Sequence[float | None]) -> Amount:
    value = total(parts)
    return Amount(value, value is not None and None in parts)


def grade_of(executions: Sequence[Execution]) -> str | None:
    """Their scores that are no verdicts, in a word: the mean of numbers, and otherwise each different one."""
    grades = [execution.grade for execution in executions if execution.grade is not None]
    numbers = [grade for grade in grades if not isinstance(grade, str)]
    if len(numbers) == len(grades):
        return figure(sum(number / len(numbers) for number in numbers)) if numbers else None
    return cut(", ".join(sorted({grade if isinstance(grade, str) else figure(grade) for grade in grades})), 40)


def _credit(executions: Sequence[Execution]) -> float | None:
    fractions = [execution.credit for execution in executions if execution.credit is not None]
    if not fractions:
        return None
    passes = score(executions)
    return round((passes.passed + sum(fractions)) / (passes.scored + len(fractions)), 9)


def _of_executions(executions: Sequence[Execution]) -> dict[CaseKey, Result]:
    cells: dict[CaseKey, list[Execution]] = {}
    for execution in executions:
        cells.setdefault(CaseKey("", execution.case, execution.candidate), []).append(execution)
    results = {}
    for key in sorted(cells):
        checks = (check for execution in cells[key] for check in (*execution.checks, *execution.dimensions))
        failing = {f"{check.group}/{check.name}".lstrip("/") for check in checks if check.passed is False}
        exchange = next((execution.exchange for execution in cells[key] if execution.passed), None)
        reasons, grade = tuple(sorted(failing)), grade_of(cells[key])
        erred = any(execution.status == "error" for execution in cells[key])
        results[key] = Result(
            key.id,
            score(cells[key]),
            reasons,
            grade=grade,
            exchange=exchange,
            erred=erred,
            credit=_credit(cells[key]),
        )
    return results


def _of_checks(checks: Iterable[Check]) -> dict[CaseKey, Result]:
    rows: dict[CaseKey, list[Check]] = {}
    for check in checks:
        key = (
            CaseKey(check.name, check.case, check.candidate)
            if check.case
            else CaseKey(*check.identity, check.candidate)
        )
        rows.setdefault(key, []).append(check)
    return {
        key: Result(
            name=repeats[0].case or repeats[0].name,
            score=score(repeats),
            reasons=tuple(dict.fromkeys(check.reason for check in repeats if check.passed is False and check.reason)),
            failures=tuple(note.text for check in repeats for note in check.notes if note.failure),
            warnings=tuple(note.text for check in repeats for note in check.notes if not note.failure),
            figure=repeats[0].figure,
        )
        for key, repeats in rows.items()
    }


def _seconds(run: Run) -> float | None:
    if run.dry_run:
        return run.dry_run.duration
    if run.started is None or run.status not in ENDED or run.updated < run.started:
        return None
    return run.updated - run.started


def _cost(prices: Sequence[Cost]) -> Amount:
    value, partial, _ = _sum([price.usd for price in prices])
    partial = partial or (value is not None and any(price.unpriced_tokens or price.incomplete for price in prices))
    return Amount(value, partial, any(price.estimated for price in prices))


def results_of(runs: Sequence[Run], prices: Sequence[Cost] = ()) -> Results:
    """Several runs add up to one campaign. Where there are executions they are the cases, and otherwise the checks.

    `prices` are those of the runs' summaries, which have runhud's estimates. Otherwise the runs' own figures count.
    """
    whole = _cost(prices or [Cost(run.cost, run.cost_estimated) for run in runs])
    only = runs[0] if len(runs) == 1 else None
    if executions := [execution for run in runs for execution in run.executions]:
        cases = _of_executions(executions)
        scored = [execution for execution in executions if execution.was_assessed]
        efforts = [e.tokens for e in scored], [e.duration for e in scored]
        cost = _sum([e.cost for e in scored])._replace(estimated=any(run.cost_estimated for run in runs))
        if all(e.cost is None for e in executions):
            cost = whole
        elif whole.partial and cost.value is not None:  # such as by its graders' tokens
            cost = cost._replace(partial=True)
    else:
        cases = _of_checks(row for run in runs for row in run.rows)
        efforts = [run.tokens for run in runs], list(map(_seconds, runs))
        cost = whole
    tokens, seconds = map(_sum, efforts)
    return Results(
        cases,
        tokens,
        cost,
        seconds,
        status=only.status if only else None,
        spec=only.dry_run.spec if only and only.dry_run else None,
        is_plain=bool(only and only.kind == "run" and not executions),
        unfinished=any(run.status in UNDER_WAY for run in runs),
        families={CaseKey("", *e.cell): e.family for e in executions if e.family is not None},
    )
