"""The confirmation. It stays bound to its gate, whatever the lists behind it do."""

from collections.abc import Callable
from functools import partial

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.message import Message
from textual.widgets import Button, RadioButton, RadioSet

from ...core.commands import Action, Command, Refusal
from ...core.decisions import Proposal, objection
from ...core.session import Session
from ...core.standing import Pending
from ...view.gates import proposal_rows, refusal_rows, request_rows, will_run_rows
from ...view.lines import Line
from ..errand import Errand
from ..footer import Footer
from ..rows import Rows
from ..tones import palette
from .base import Dialog
from .copied import copy


class Choice(Button):
    """Arrows mark the one in focus, which colour alone would not under NO_COLOR."""

    def __init__(self, caption: str, id: str) -> None:
        super().__init__(f"  {caption}  ", id=id, compact=True)
        self.caption = caption

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self.relabel(self.caption)

    def relabel(self, caption: str) -> None:
        self.caption = caption
        self.label = f"▶ {caption} ◀" if self.has_focus else f"  {caption}  "


class Option(RadioButton):
    """Textual tells the picked one by colour alone."""

    BUTTON_INNER = "○"

    def watch_value(self) -> None:
        super().watch_value()
        self.BUTTON_INNER = "●" if self.value else "○"


class ConfirmDialog(Dialog[Proposal]):
    AUTO_FOCUS = "#cancel"
    BINDINGS = [
        Binding("y", "confirm", "confirm"),
        # Another key than `y`, so that no habit and no held key sends a decision twice.
        Binding("Y", "confirm_again", "send again", key_display="shift+y"),
        Binding("escape", "cancel", "cancel"),
        Binding("n", "cancel", show=False),
        Binding("c", "copy", "copy"),
        Binding("j,down", "scroll('move', 1)", show=False),
        Binding("k,up", "scroll('move', -1)", show=False),
        Binding("pagedown", "scroll('page', 1)", show=False),
        Binding("pageup", "scroll('page', -1)", show=False),
        Binding("left", "app.focus_previous", show=False),
        Binding("right", "app.focus_next", show=False),
        *(Binding(str(number), f"answer({number - 1})", show=False) for number in range(1, 10)),
    ]

    def __init__(self, session: Session, pending: Pending, action: Action) -> None:
        super().__init__(classes="dialog")
        self._session, self._pending, self._action = session, pending, action
        self._proposal: Proposal | None = None
        self._command: Command | None = None
        self._armed = False  # the proposal has been painted
        self._shown_at = 0.0
        self._errand = Errand(self)
        self._request, self._will_run = Rows(session, id="request"), Rows(session, id="will-run")
        self._request.can_focus = self._will_run.can_focus = False
        self._cancel, self._confirm = Choice("Cancel", "cancel"), Choice(action.capitalize(), "confirm")
        self._confirm.display = False
        self._frame = Vertical(self._request, self._will_run, Horizontal(self._cancel, self._confirm), classes=action)

    def compose(self) -> ComposeResult:
        yield self._frame
        yield Footer()

    def on_mount(self) -> None:
        title: Line = [
            (f"{self._action.capitalize()} this gate?", "bold"),
            (f" · {self._pending.summary.title[:80]}", ""),
        ]
        self._frame.border_title = palette(self.app).text(title)
        self._prepare(partial(self._session.desk.propose, *self._pending, self._action))
        self.set_interval(0.25, self._watch_gate)

    def _prepare(self, propose: Callable[[], Proposal]) -> None:
        def attempt() -> Proposal | Refusal:
            try:
                return propose()
            except Refusal as refusal:
                return refusal

        self._armed = False
        self._errand.ask(propose, attempt, self._show)

    async def _show(self, result: Proposal | Refusal) -> None:
        if isinstance(result, Refusal):
            self._refuse(result)
            return
        first, self._proposal, self._command = self._proposal is None, result, result.command
        if first:
            self._request.show(lambda canvas: list(request_rows(result.summary, result.run, result.gate, canvas)))
        if first and result.needs_answer:
            labels = (
                palette(self.app).text([(f"{n}  {option}", "")]) for n, option in enumerate(result.gate.options, 1)
            )
            await self._frame.mount(RadioSet(*map(Option, labels), compact=True), after=self._request)
        self._will_run.show(partial(proposal_rows, result))
        self._confirm.relabel("Send again" if result.earlier else self._action.capitalize())
        self._confirm.display = not result.needs_answer
        self.on_resize()
        self._shown_at = Message().time
        self.call_after_refresh(self._arm, result)

    def on_resize(self) -> None:
        """The request scrolls in what room the command and the buttons leave, so those are never pushed off."""
        options = min(len(self._proposal.gate.options) + 1, 6) if self._proposal and self.query(RadioSet) else 0
        room = max(self.size.height - min(len(self._will_run.rows), 8) - options - 5, 1)
        self._request.styles.max_height = room
        self._frame.border_subtitle = "there is more: j, k, PgDn" if len(self._request.rows) > room else None

    on_rows_rebuilt = on_resize

    def _arm(self, painted: Proposal) -> None:
        self._armed = painted is self._proposal and not painted.needs_answer
        self.refresh_bindings()

    def on_key(self, event: events.Key) -> None:
        """A key that was typed before the request was on screen confirms nothing."""
        if event.key in ("y", "Y", "enter") and event.time < self._shown_at:
            event.stop()

    def _refuse(self, refusal: Refusal) -> None:
        self._errand.cancel()
        self._proposal, self._command, self._armed = None, refusal.command, False
        self._request.show(partial(refusal_rows, self._pending.gate.what, refusal), anew=True)
        self._will_run.show(lambda canvas: will_run_rows(refusal.command, canvas) if refusal.command else ())
        self.query(RadioSet).remove()
        self.set_focus(self._cancel)
        self._confirm.display = False
        self.refresh_bindings()

    def _watch_gate(self) -> None:
        """Only a courtesy: the files are read again after the confirmation."""
        summary, gate = self._pending
        current = self._session.monitor.snapshot.runs.get(summary.key)
        if self._proposal and (reason := objection(gate, current and current.gate(gate.id), self._session.clock())):
            self._refuse(Refusal(reason))
        self._request.tick()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("confirm", "confirm_again"):
            return self._armed and bool(self._proposal and self._proposal.earlier) == (action == "confirm_again")
        return self._command is not None if action == "copy" else True

    def action_answer(self, index: int) -> None:
        for button in list(self.query(RadioButton))[index : index + 1]:
            button.value = True

    def on_radio_set_changed(self, event: RadioSet.Changed) -> None:
        if proposal := self._proposal:
            self._prepare(partial(self._session.desk.answered, proposal, proposal.gate.options[event.index]))

    def action_scroll(self, how: str, step: int) -> None:
        (self._request.action_page if how == "page" else self._request.action_move)(step)

    def action_confirm(self) -> None:
        if self._armed:
            self._armed = False
            self.action_close(self._proposal)

    action_confirm_again = action_confirm

    def action_cancel(self) -> None:
        self._armed = False
        self.action_close()

    def action_copy(self) -> None:
        if self._command:
            copy(self, self._command.to_paste)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        (self.action_confirm if event.button is self._confirm else self.action_cancel)()
