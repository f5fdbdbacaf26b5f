"""Says which of a run's texts the `has:` filter looks in, and what counts as a hit."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ..text import without_colours
from .checks import Check, Execution
from .details import labelled
from .run import Agent, Event, Phase, Run
from .summary import Summary

_BEFORE, _AFTER = 30, 90  # characters that are kept around a hit

Hits = Mapping[str, str]  # for each phrase that a run has, the text around its first hit


class Abridged(str):
    """An event's text that leaves something out, as most of a tool's output. A search looks in the `whole`."""

    whole: str

    @classmethod
    def of(cls, whole: str, shown: str) -> "Abridged":
        text = cls(shown)
        text.whole = whole
        return text


class Match(NamedTuple):
    """Why a run passes a `has:` filter."""

    phrase: str
    text: str  # around the hit

    @property
    def parts(self) -> tuple[str, str, str]:
        """The text before the hit, the hit as it is written, and the text after it."""
        start, end = _span_of(self.phrase, self.text) or (0, 0)
        return self.text[:start], self.text[start:end], self.text[end:]


def searchable(text: str) -> str:
    """Case-folded, on one line, with single spaces. A phrase has this form."""
    return " ".join(text.casefold().split())


def _span_of(phrase: str, line: str) -> tuple[int, int] | None:
    """Where a phrase first is in a line that has single spaces."""
    folded = line.casefold()
    if (start := folded.find(phrase)) < 0:
        return None
    if len(folded) == len(line):
        return start, start + len(phrase)

    def unfolded(index: int) -> int:  # some letters fold to two, as ß does
        return bisect_right(range(len(line)), index, key=lambda length: len(line[:length].casefold())) - 1

    return unfolded(start), unfolded(start + len(phrase) - 1) + 1


def first_hit(phrase: str, texts: Iterable[str | None]) -> str | None:
    """The words around the phrase, on one line. A phrase matches only within one text."""
    for text in filter(None, texts):
        line = " ".join(without_colours(text).split())
        if span := _span_of(phrase, line):
            start, end = max(span[0] - _BEFORE, 0), span[1] + _AFTER
            return ("…" if start else "") + line[start:end].strip() + ("…" if end < len(line) else "")
    return None


def text_of_event(event: Event) -> str:
    return event.text.whole if isinstance(event.text, Abridged) else event.text


def texts_of_summary(summary: Summary) -> Iterator[str | None]:
    """What is known of a run without reading it."""
    yield summary.struggle
    for gate in summary.gate_summaries:
        yield from (gate.what, gate.kind, gate.id)
    yield from (summary.title, summary.key.id)


def _values(details: object) -> Iterator[str]:
    """Their labels are the producer's keys, which do not count."""
    return (detail.text for detail in labelled(details))


def _of_check(check: Check) -> Iterator[str | None]:
    yield from (check.name, check.id, check.reason, check.case)
    yield from _values(check.details)


def _of_checks(checks: Iterable[Check]) -> Iterator[str | None]:
    for check in checks:
        if check.failed or not check.passed:
            yield from _of_check(check)
        yield from (note.text for note in check.notes)


def _of_execution(execution: Execution) -> Iterator[str | None]:
    yield from (execution.why, execution.case, execution.candidate)
    yield from _of_checks([*execution.checks, *execution.dimensions])
    if exchange := execution.exchange:
        yield from (exchange.input, exchange.output, exchange.target, exchange.explanation)


def _of_agent(agent: Agent) -> Iterator[str | None]:
    yield from (agent.trouble, agent.error, agent.summary, agent.name, agent.model)


def _of_phase(phase: Phase) -> Iterator[str | None]:
    yield from (phase.trouble, phase.summary, phase.name)
    for agent in phase.agents:
        yield from _of_agent(agent)
    for iteration in phase.iterations:
        yield from _of_phase(iteration)


def _details(run: Run) -> Iterator[str]:
    """A producer may list its checks again among these, so the words of one that passed are left out."""
    passed = {text for check in run.rows if check.passed for text in _of_check(check)}
    rounds = [part for phase in run.phases for part in (phase, *phase.iterations)]
    for owner in (run, *rounds, *(agent for part in rounds for agent in part.agents)):
        yield from (text for text in _values(owner.details) if text not in passed)


def texts_of_run(run: Run) -> Iterator[str | None]:
    """All that a person could read of it, but for its log and the checks that passed. The most telling come first."""
    yield run.why
    for gate in run.gates:
        yield from (gate.what, gate.preview.text if gate.preview else None, *gate.options, gate.kind, gate.id)
        yield from _values({**gate.request, **gate.setting})
    yield from _of_checks(run.rows)
    yield from (note.text for note in run.notes)
    for execution in run.executions:
        if not execution.passed:
            yield from _of_execution(execution)
    yield from (text for _, text in run.headlines)
    for phase in run.phases:
        yield from _of_phase(phase)
    for step in run.plan:
        yield from _of_agent(step)
    yield from (run.title, *run.ids, run.next.text if run.next else None, run.folder)
    yield from (budget.name for budget in run.budgets)
    yield from _details(run)
