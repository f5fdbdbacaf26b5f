"""Says in words what changed from one version of a run to the next."""

from collections.abc import Iterator

from ..text import count, money
from .run import Event, Run

_VERDICT = {True: "passed", False: "failed", None: "not run"}


def _statuses(run: Run) -> dict[tuple[str, ...], str]:
    phases = {(phase.name,): phase.status for phase in run.phases}
    return {**phases, **{(phase.name, agent.name): agent.status for phase in run.phases for agent in phase.agents}}


def changes(before: Run, after: Run) -> Iterator[str]:
    """The most important first."""
    if before.status != after.status:
        yield f"{before.status} → {after.status}"
    yield from (f"now {flag.name}" for flag in after.flags if flag not in before.flags)
    had, has = ({gate.id: gate.what for gate in run.gates} for run in (before, after))
    yield from (f"gate opened: {what}" for gate, what in has.items() if gate not in had)
    yield from (f"gate closed: {what}" for gate, what in had.items() if gate not in has)
    verdicts = {check.identity: check.passed for check in before.checks}
    for check in after.checks:
        if check.identity not in verdicts or verdicts[check.identity] != check.passed:
            yield f"check {check.name} {_VERDICT[check.passed]}"
    statuses = _statuses(before)
    yield from (f"{path[-1]} {status}" for path, status in _statuses(after).items() if statuses.get(path) != status)
    spent = []
    if before.tokens is not None and after.tokens is not None and after.tokens > before.tokens:
        spent.append(f"+{count(after.tokens - before.tokens)} tokens")
    if before.cost is not None and after.cost is not None and after.cost > before.cost:
        spent.append(f"+{money(after.cost - before.cost)}")
    if spent:
        yield ", ".join(spent)


def change_events(before: Run, after: Run, at: float) -> list[Event]:
    """Returns what changed between two versions as events, which stand in for the log of a run that has none."""
    return [Event(at, None, "change", text) for text in changes(before, after)]
