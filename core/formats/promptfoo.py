"""promptfoo's JSON output: a row for each test with each prompt and provider."""

import os
import zlib
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...models import promptfoo as model
from ...models._base import as_text
from ..domain.checks import Check, Exchange, Execution, Locator, Note, score
from ..domain.evals.campaigns import case_checks, case_phases
from ..domain.run import FIND_REGRESSIONS, Run, RunKey, Tokens, Usage
from ..domain.status import Status
from ..domain.summary import Location
from ..numbers import total
from ..text import path_text, plural
from ..times import parse_time
from .base import DocumentFormat, Found, joined, member, shared_keys

_ERROR = 2  # as a row's `failureReason`


class Promptfoo(DocumentFormat):
    name = "promptfoo"
    may_hold_secrets = False  # its config is left out, and a test is known by its variables, whatever their names
    keys = ("evalId", "promptIdx")

    def recognise(self, value: dict[str, Any], path: str) -> Sequence[Found]:
        if "evalId" not in value or not shared_keys(value.get("results"), ("version", "prompts", "results", "stats")):
            return ()
        return [Found(model.PromptfooEval.model_validate(value).model_dump(exclude_none=True))]

    def build(self, document: Any, location: Location, additions: Sequence[Any]) -> Run:
        return _run(model.PromptfooEval.model_validate(document), location)

    def exchanges(self, value: dict[str, Any]) -> Mapping[Hashable, Exchange]:
        results = value["results"]
        return {(results["timestamp"], index): _whole_exchange(row) for index, row in enumerate(results["results"])}


def _whole_exchange(row: dict[str, Any]) -> Exchange:
    def text(value: Any) -> str | None:
        return None if value is None else as_text(value)

    parts = member(row, "gradingResult", "componentResults") or ()
    asserted = [one for part in parts if isinstance(one := member(part, "assertion"), dict)]
    targets = (joined(text(one.get("type")), text(one.get("value", one.get("threshold"))), by=" ") for one in asserted)
    failures = (text(part.get("reason")) for part in parts if member(part, "pass") is False)
    return Exchange(
        input=text(member(row, "prompt", "raw")),
        output=text(member(row, "response", "output")),
        target=joined(*targets, by="\n"),
        explanation=joined(*failures, by="\n") or text(member(row, "gradingResult", "reason")),
    )


class _Column(NamedTuple):
    name: str
    provider: str


def _columns(columns: Sequence[model.Column]) -> dict[int, _Column]:
    found, seen = {}, Counter[str]()
    for index, column in enumerate(columns):
        name = joined(column.provider, " ".join(column.label.split()), by=": ") or "prompt"
        seen[name] += 1
        found[index] = _Column(name if seen[name] == 1 else f"#{seen[name]} {name}", column.provider)
    return found


class _Case(NamedTuple):
    name: str  # which no other test has
    test: str  # its description and variables


def _cases(rows: Sequence[model.Row]) -> dict[int, _Case]:
    """By test number, which is no identity: it shifts with every test that is added, and with repeats.

    A test is known by its description and variables. Those that differ only in their assertions get a digest of them.
    """
    tests: dict[int, tuple[str, str]] = {}
    for row in sorted(rows, key=lambda row: (row.test_idx, row.prompt_idx)):
        if row.test_idx not in tests:
            test = row.test_case or model.TestCase()
            # promptfoo adds variables of its own, which differ from one eval to the next.
            own = (item for item in (row.vars or {}).items() if item[0][:1] != "_" and item[0] != "sessionId")
            variables = ", ".join(f"{name}={value}" for name, value in sorted(own))
            name = " ".join((joined(test.description, variables) or "test").split())
            tests[row.test_idx] = name, test.assertions or ""
    variants = Counter(name for name, _ in set(tests.values()))
    return {
        number: _Case(name if variants[name] == 1 else f"#{zlib.crc32(assertions.encode()):08x} {name}", name)
        for number, (name, assertions) in tests.items()
    }


def _assertions(grading: model.Grading | None) -> Iterator[Check]:
    """Yields a check for each assertion. A set of them comes before its members, which are listed again."""
    if not grading:
        return
    for part in filter(None, grading.component_results or ()):
        kind = joined(part.assertion.type, part.assertion.metric) if part.assertion else None
        yield Check(kind or ("assert-set" if part.component_results else "assertion"), part.passed, part.reason)


_NO_TOKENS = model.TokenUsage(total=0)


def _spent(row: model.Row) -> tuple[model.TokenUsage | None, model.TokenUsage | None]:
    """What the provider used, and what the graders did. An answer from promptfoo's cache used nothing."""
    used = row.token_usage
    if not used and row.response:
        used = row.response.token_usage
    graded = used.assertions if used else None
    if not graded and row.grading_result:
        graded = row.grading_result.tokens_used
    if row.response and row.response.cached:
        used = _NO_TOKENS
    return used, _without_cache_hits(graded) if graded else None


def _without_cache_hits(graded: model.TokenUsage) -> model.TokenUsage:
    """A row's graders are added up, and a cache hit among them adds only to `cached` and `total`."""
    if not graded.cached or not graded.total:
        return graded
    if graded.cached >= graded.total:
        return _NO_TOKENS
    asked = (graded.prompt or 0) + (graded.completion or 0)
    return graded.model_copy(update={"total": max(graded.total - graded.cached, asked)})


def _cost(row: model.Row) -> float | None:
    """Returns what the provider's answer cost. promptfoo keeps no cost for its graders."""
    if not row.response:
        return None
    return 0 if row.response.cached else row.response.cost


def _usage(row: model.Row) -> Iterator[Usage]:
    used, graded = _spent(row)
    for one, name, cost in ((used, row.provider.id if row.provider else None, _cost(row)), (graded, None, None)):
        if one and one.total:
            cache = one.completion_details or model.CacheTokens()
            cached = cache.cache_read_input_tokens or 0, cache.cache_creation_input_tokens or 0
            tokens = Tokens(max((one.prompt or 0) - sum(cached), 0), one.completion or 0, *cached)
            yield Usage(tokens, name, cost=cost, whole=sum(tokens) >= one.total)
        elif cost:
            yield Usage(Tokens(), name, cost=cost)


def _execution(row: model.Row, case: _Case, column: _Column, whole_at: Locator) -> Execution:
    grading = row.grading_result
    erred = row.failure_reason == _ERROR or (not row.failure_reason and grading is None)
    status: Status = "completed"
    why = None
    if not row.success:
        status = "error" if erred else "failed"
        reason = row.error or (grading.reason if grading else None) or ""
        why = reason.partition("\n")[0] or None
    counts = [one.total for one in _spent(row) if one and one.total is not None]
    return Execution(
        case=case.name,
        candidate=column.name,
        status=status,
        checks=list(_assertions(grading)),
        dimensions=(),
        why=why,
        tokens=sum(counts) if counts else None,
        cost=_cost(row),
        duration=None if row.latency_ms is None else row.latency_ms / 1000,
        details={"score": row.score if status != "error" else None},
        exchange=Exchange(output=row.response.output if row.response else None, whole_at=whole_at),
        family=(case.test, column.provider),  # editing a prompt that has no label renames its column
    )


def _shortfall(output: model.PromptfooEval) -> str | None:
    """Returns a message if rows are missing, or may be. The file has no status, and a killed eval's totals lag."""
    results, stats, rows = output.results, output.results.stats, len(output.results.results)
    tallies = (column.metrics for column in results.prompts if column.metrics)
    by_column = sum(one.test_pass_count + one.test_fail_count + one.test_error_count for one in tallies)
    counted = stats.successes + stats.failures + stats.errors
    expected = max(counted, by_column)
    if stats.duration_ms is None:  # with it, fewer rows than tests means that a filter was given
        repeat = output.runtime_options.repeat if output.runtime_options else None
        tests = output.config.tests if output.config else None
        planned = (tests or 0) * len(results.prompts) * (repeat or 1)
        expected = max(expected, planned)
        if rows >= expected and (not planned or counted != rows):
            return "nothing shows that the eval reached its end, so rows may be missing"
    if rows < expected:
        return f"the eval is incomplete: it has {rows:,} of {plural(expected, 'row')}"
    return None if rows else "the eval has no rows"


def _run(output: model.PromptfooEval, location: Location) -> Run:
    results, rows = output.results, output.results.results
    cases, columns = _cases(rows), _columns(results.prompts)
    executions = [
        _execution(
            row,
            cases[row.test_idx],
            columns.get(row.prompt_idx, _Column(f"column {row.prompt_idx + 1}", "")),
            Locator(Promptfoo.name, location.path, (results.timestamp, index)),
        )
        for index, row in sorted(enumerate(rows), key=lambda item: (item[1].test_idx, item[1].prompt_idx))
    ]
    passes, shortfall = score(executions), _shortfall(output)
    failed, errors = passes.scored - passes.passed, [one.why for one in executions if one.status == "error"]
    description = output.config.description if output.config else None
    folder = path_text(os.path.dirname(location.path))
    started = parse_time(results.timestamp)
    usage = [one for row in rows for one in _usage(row)]
    is_all_priced = all(one.cost is not None for one in usage)
    counts = [one.tokens for one in executions if one.tokens is not None]
    return Run(
        key=RunKey(Promptfoo.name, "", output.eval_id or results.timestamp),
        title=description or os.path.basename(folder),
        status="failed" if failed else "error" if errors or shortfall else "completed",
        stage=str(passes) if passes.scored else "unscored",
        kind="campaign",
        series=description or folder,
        started=started if results.stats.duration_ms is not None else None,
        updated=started + (results.stats.duration_ms or 0) / 1000 if started else 0,
        rank=(len(rows),),
        tokens=sum(counts) if counts else None,
        cost=total(one.cost for one in executions) if is_all_priced else None,
        usage=usage,
        why=joined(
            f"{failed:,} of {plural(passes.scored, 'scored row')} failed" if failed else None,
            joined(plural(len(errors), "error"), errors[0], by=": ") if errors else None,
            shortfall,
            by="; ",
        ),
        next=FIND_REGRESSIONS if failed else None,
        notes=[Note(False, shortfall)] if shortfall else (),
        phases=case_phases(executions),
        checks=case_checks(executions),
        executions=executions,
        stopped_short=bool(shortfall),
        details={"created": results.timestamp, "columns": [column.name for column in columns.values()]},
    )


FORMAT = Promptfoo()
