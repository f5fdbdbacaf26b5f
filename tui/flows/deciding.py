"""From a key press to an outcome: confirm, then decide off the UI loop, then say what happened."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from textual.widget import Widget

from ...core.domain.attention import Pending
from ...core.domain.outcomes import sending_words
from ...core.domain.summary import GateSummary, Summary
from ...core.gates.commands import Action, Refusal
from ...core.gates.delivery import Sent
from ...core.gates.dispatch import Dispatcher
from ...core.gates.proposal import Proposal
from ...core.store.store import Store
from ...core.text import first_few
from ...view.text.lines import Line
from ..jobs import Job
from ..toasts import clear_toasts, tell
from ..widgets.kit import WidgetKit

if TYPE_CHECKING:  # the dialog and its requests are imported when they are needed, or the first row would wait
    from ..dialogs.request import Request


class Deciding:
    """Has the user confirm decisions on gates and actions on runs, and sends them. `owner` is the widget that asks."""

    def __init__(self, kit: WidgetKit, dispatcher: Dispatcher, store: Store) -> None:
        self._kit, self._dispatcher, self._store = kit, dispatcher, store

    def ask_to_decide(
        self, owner: Widget, gates: Sequence[Pending], action: Action, then: Callable[[], None] = lambda: None
    ) -> None:
        """Opens one confirmation for the gates. Once that is confirmed, it calls `then`, and sends each by itself."""
        if not owner.screen.is_active:  # a double click asks twice
            return
        if len(gates) == 1 and gates[0].key in self._store.snapshot().sending:
            tell(owner, "A decision on this gate is still under way.")
            return
        these = "this gate" if len(gates) == 1 else f"these {len(gates):,} gates"
        runs = ", ".join(dict.fromkeys(pending.summary.title for pending in gates))
        verb = action.replace("_", " ")
        question = "Allow this from now on?" if action == "approve_always" else f"{verb.capitalize()} {these}?"
        title: Line = [(question, "bold"), (f" · {runs[:80]}", "")]
        requests = [self._request(summary, gate, action, len(gates) > 1) for summary, gate in gates]
        self._confirm(owner, verb, title, requests, then)

    def ask_to_act(self, owner: Widget, summary: Summary, action: str) -> None:
        """Opens a confirmation for an action on a run, such as a retry."""
        question = "Take back what you always allowed?" if action == "revoke" else f"{action.capitalize()} this run?"
        title: Line = [(question, "bold"), (f" · {summary.title[:80]}", "")]
        verb = "cancel the run" if action == "cancel" else action  # the other button is Cancel too
        self._confirm(owner, verb, title, [self._request(summary, None, action)])

    def _request(
        self, summary: Summary, gate: GateSummary | None, action: str, is_one_of_several: bool = False
    ) -> "Request":
        from ..dialogs.request import Request

        return Request(self._dispatcher, self._store, self._kit.clock, summary, gate, action, is_one_of_several)

    def _confirm(
        self,
        owner: Widget,
        verb: str,
        title: Line,
        requests: "Sequence[Request]",
        then: Callable[[], None] = lambda: None,
    ) -> None:
        from ..dialogs.confirm import ConfirmDialog

        def closed(confirmed: "Sequence[Request] | None") -> None:
            if confirmed:
                then()
                self._send_all(owner, verb, confirmed)

        owner.app.push_screen(ConfirmDialog(self._kit, verb, title, requests), closed)

    def _send_all(self, owner: Widget, verb: str, requests: "Sequence[Request]") -> None:
        """Sends those of the requests that are ready, side by side."""
        results: dict[int, Sent | Refusal] = {
            index: request.refusal for index, request in enumerate(requests) if request.refusal
        }
        for index, request in enumerate(requests):
            if not (request.proposal and request.is_ready):
                continue
            if len(requests) == 1:
                report = partial(_report, owner, request.what, request.proposal)
            else:
                report = partial(_report_together, owner, verb, requests, results, index)
            self._send(owner, request.proposal, report)

    def _send(self, owner: Widget, proposal: Proposal, report: Callable[[Sent | Refusal], None]) -> None:
        def decide() -> Sent | Refusal:
            try:
                return self._dispatcher.decide(proposal, again=proposal.earlier is not None)
            except Refusal as refusal:
                return refusal

        Job(owner, holds_keys=False).ask(None, decide, report)


def _report_together(
    owner: Widget,
    verb: str,
    requests: "Sequence[Request]",
    results: dict[int, Sent | Refusal],
    index: int,
    last: Sent | Refusal,
) -> None:
    """Adds one gate's result. With the last of them, one toast names each run, and each gate that was not sent."""
    results[index] = last
    if len(results) < len(requests):
        return
    sent_to, unsent = list[str](), list[str]()
    for number, request in enumerate(requests):
        result, run = results[number], request.summary.title[:40]
        if isinstance(result, Refusal):
            unsent.append(f"{run} · {request.what[:60]}: {result}")
        elif result.outcome != "sent":
            unsent.append(f"{run} · {request.what[:60]}: {sending_words(verb, result.outcome)}: {result.message}")
        else:
            sent_to.append(run)
    lines = [line[:200] for line in first_few(unsent, 5)]
    if sent_to:
        lines.append(f"Sent to {', '.join(first_few(list(dict.fromkeys(sent_to))))}")
    title = f"{sending_words(verb, 'sent').capitalize()} for {len(sent_to):,} of {len(requests):,} gates"
    clear_toasts(owner)
    tell(owner, "\n".join(lines), title, trouble=bool(unsent))


def _report(owner: Widget, what: str, proposal: Proposal, result: Sent | Refusal) -> None:
    clear_toasts(owner)  # a gate keeps its own outcome, and a stack of old ones would hide the inbox
    if isinstance(result, Refusal):
        by_hand = f"\n$ {result.command.to_paste}" if result.command else ""
        tell(owner, f"{result}{by_hand}", "Nothing was run", trouble=True)
    elif proposal.erases:
        tell(owner, f"{what[:200]}\n{result.message}".strip(), "Forgotten", trouble=bool(result.message))
    elif result.outcome == "sent":
        tell(
            owner,
            f"{what[:200]}\n{result.message}".strip(),
            sending_words(proposal.action, "sent").capitalize(),
            trouble=bool(result.message),
        )
    else:
        by_hand = f"\n$ {proposal.command.to_paste}" if proposal.command.argv else ""
        title = sending_words(proposal.action, result.outcome).capitalize()
        tell(owner, f"{result.message[:500]}{by_hand}", title, trouble=True)
