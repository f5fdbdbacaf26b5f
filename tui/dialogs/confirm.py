"""The confirmation of a list of requests. It stays bound to them, whatever the lists behind it do."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widgets import Button, RadioButton, RadioSet, Static

from ...view.gates.confirmations import listed_row, together_rows
from ...view.text.lines import BLANK, Canvas, Line, Row
from ..jobs import Job
from ..keys.bindings import bindings_at
from ..keys.keyboard import Confirmation, input_time
from ..terminal.modes import input_is_unread
from ..widgets.footer import Footer
from ..widgets.kit import WidgetKit
from ..widgets.pager import Pager
from ..widgets.rows import Rows
from ..widgets.tones import palette
from .base import Dialog
from .choices import Choice, ConfirmButton, Option
from .copied import copy
from .reason import ReasonBox
from .request import Request

_UNLISTED_ROWS = 14  # of requests, which fit in a small terminal


class ConfirmDialog(Dialog[Sequence[Request]], Confirmation):
    """Closes with all of its requests as they were shown, or with None. Only `confirm` makes it go ahead."""

    AUTO_FOCUS = "#cancel"
    BINDINGS = bindings_at("confirmation")

    def __init__(self, kit: WidgetKit, verb: str, title: Line, requests: Sequence[Request]) -> None:
        super().__init__(classes="dialog")
        self.kit, self._verb, self._title, self._requests = kit, verb, title, requests
        self._options: Sequence[str] = ()  # those on screen
        self._answer: str | None = None
        self._shown_reason = ""  # the one that the requests have been given
        self._painted_at: float | None = None  # None while what would be confirmed is not on screen
        self._is_changing = True  # the requests are being read, or given an answer
        self._is_armed = False  # the user has allowed sending again
        self._wants_hint = False
        self._job = Job(self)
        self._asked, self._will_run = Pager(kit, id="request"), Rows(kit, id="will-run")
        self._asked.can_focus = self._will_run.can_focus = False
        self._hint = Static(id="hint", markup=False)
        self._cancel, self._confirm = Choice("Cancel", "cancel"), ConfirmButton(verb.capitalize(), "confirm")
        self._confirm.display = False
        self._reason = ReasonBox()
        buttons = Horizontal(self._hint, self._cancel, self._confirm)
        self._frame = Vertical(self._asked, self._will_run, self._reason, buttons, classes=verb)

    def compose(self) -> ComposeResult:
        yield self._frame
        yield Footer(self.kit.key_map)

    def on_mount(self) -> None:
        self._frame.border_title = palette(self.app).text(self._title)
        requests = self._requests
        self._job.ask(None, lambda: [request.read() for request in requests], self._arrive)
        self.set_interval(0.25, self._recheck)
        self.app.app_resume_signal.subscribe(self, self._back_from_shell, immediate=True)

    def on_unmount(self) -> None:
        self.app.app_resume_signal.unsubscribe(self)

    def confirm(self, pressed_at: float) -> None:
        if self._painted_at is None or pressed_at < self._painted_at:
            self.action_confirm_hint()
        elif self._reason.value != self._shown_reason:  # its last letters were typed a moment ago
            self._reword(then_confirm=True)
        elif self._can_confirm:
            self.dismiss(self._requests)
        else:
            self.action_confirm_hint()

    def _reword(self, then_confirm: bool = False) -> None:
        """Gives the requests the picked answer and the typed reason, off the UI loop."""
        before, answer, reason = self._requests, self._answer, self._reason.value

        def reword() -> list[Request]:
            answered = before if answer is None else [request.answered(answer) for request in before]
            return [request.with_reason(reason) for request in answered]

        async def arrive(requests: Sequence[Request]) -> None:
            self._shown_reason = reason
            same_are_ready = all(new.is_ready == old.is_ready for new, old in zip(requests, before, strict=True))
            if then_confirm and same_are_ready and self._can_confirm:
                self.dismiss(requests)
            else:
                await self._arrive(requests)

        self._job.ask(object(), reword, arrive)

    async def _arrive(self, requests: Sequence[Request]) -> None:
        self._is_changing = False
        await self._show(requests)

    async def _show(self, requests: Sequence[Request]) -> None:
        self._requests = requests
        # A reason leaves a single request as it was, and its diff may be too long to draw anew for each letter.
        if self._painted_at is None or len(requests) > 1:
            self._asked.show(partial(_request_rows, requests))
        self._will_run.show(partial(_effect_rows, requests))
        await self._offer_options()
        self._show_buttons()
        self.on_resize()
        self._paint()

    def _show_buttons(self) -> None:
        self._confirm.relabel("Send again" if self._is_armed else self._verb.capitalize())
        self._confirm.display = self._can_confirm
        if self._confirm.has_focus and not self._can_confirm:
            self.set_focus(self._cancel)
        self._hint.update(self._what_to_press() if self._wants_hint else "")
        self.refresh_bindings()

    def _what_to_press(self) -> str:
        key_map = self.kit.key_map
        if self._needs_arming:
            return f"Already sent. Press {key_map.key_of('confirm_again')} first."
        if not self._can_confirm:
            return ""
        if not key_map.keys["confirm"]:
            return "Click the button to confirm."
        return f"Press {key_map.key_of('confirm')} to {'send it again' if self._is_armed else 'confirm'}."

    async def _offer_options(self) -> None:
        """Only a request that is confirmed by itself can be given an answer."""
        options = self._requests[0].options if len(self._requests) == 1 else ()
        if options != self._options:
            self._options = options
            if self.focused is not self._reason:  # the rest of what is being typed must still go into the box
                self.set_focus(self._cancel)
            await self.query(RadioSet).remove()
            if options:
                scope = self._requests[0].scope  # one is picked from the start, which an answer never is
                buttons = [Option(self._option_label(n, text), text == scope) for n, text in enumerate(options, 1)]
                choices = RadioSet(*buttons, compact=True, classes="scopes" if scope else "")
                await self._frame.mount(choices, after=self._asked)

    def _option_label(self, number: int, text: str) -> Text:
        key_map, action_id = self.kit.key_map, f"answer_{number}"
        key = key_map.key_of(action_id) if action_id in key_map.keys else " "
        return palette(self.app).text([(f"{key}  {text}", "")])

    def _paint(self) -> None:
        if self._painted_at is None:
            self.refresh(layout=True)  # or Textual may call back before it has heard that the panes have changed
            self.call_after_refresh(self._painted, self._requests)

    def _painted(self, requests: Sequence[Request]) -> None:
        if requests is not self._requests or self._is_changing or not self.is_active or self._painted_at is not None:
            return
        if input_is_unread():  # a key is stamped when it is read, so one from before now would pass for a later one
            self.set_timer(0.005, partial(self._painted, requests))
        else:
            self._painted_at = input_time()

    def on_screen_suspend(self) -> None:
        self._painted_at = None

    def on_screen_resume(self) -> None:
        self._paint()

    def _back_from_shell(self, _: object) -> None:
        self._painted_at = None
        self._paint()

    def on_resize(self) -> None:
        """The request scrolls in what room the command and the buttons leave, so those are never pushed off."""
        option_rows = 1 if self._requests[0].scope else len(self._options)  # scopes stand side by side
        options = min(option_rows + 1, 6) if self._options else 0
        reason = 2 if self._reason.display else 0
        room = max(self.size.height - min(len(self._will_run.rows), 8) - options - reason - 5, 1)
        self._asked.styles.max_height = room
        keys = " or ".join(map(self.kit.key_map.key_of, ("move_down", "page_down")))
        total = len(self._asked.rows)
        hidden = Text(f"{total - room:,} of {total:,} lines not on screen: press {keys}")
        self._frame.border_subtitle = hidden if total > room else None

    on_rows_rebuilt = on_resize

    async def _recheck(self) -> None:
        """Shows at once that a request has lapsed. Safety does not rest on this: files are read again on confirming."""
        requests = [request.rechecked() for request in self._requests]
        if not self._job.busy and any(new is not old for new, old in zip(requests, self._requests, strict=True)):
            self._painted_at = None
            await self._show(requests)
            self._asked.action_end(-1)
        self._asked.tick()

    @property
    def _needs_arming(self) -> bool:
        return not self._is_armed and any(request.is_ready and request.was_sent for request in self._requests)

    @property
    def _can_confirm(self) -> bool:
        return any(request.is_ready for request in self._requests) and not self._needs_arming

    @property
    def _commands(self) -> list[str]:
        return [request.command.to_paste for request in self._requests if request.command]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "confirm":
            return self._can_confirm
        if action == "confirm_again":
            return self._needs_arming
        if action == "reason":
            return any(request.takes_reason for request in self._requests)
        if action in ("next_file", "previous_file"):
            return len(self._asked.files) > 1
        if action == "copy":
            return bool(self._commands)
        return True

    def action_confirm_hint(self) -> None:
        self._wants_hint = True
        self._show_buttons()

    action_confirm = action_confirm_hint  # its binding is for the footer: the keyboard takes its key to `confirm`

    def action_confirm_again(self) -> None:
        self._is_armed = True
        self.action_confirm_hint()

    def action_cancel(self) -> None:
        if self.focused is self._reason:
            self.set_focus(self._cancel)
        else:
            self.dismiss()

    def action_reason(self) -> None:
        self._reason.open()
        self.on_resize()

    def on_input_changed(self) -> None:
        if self._reason.display:
            self._reword()

    def on_input_submitted(self) -> None:
        self.set_focus(self._cancel)

    def on_input_blurred(self) -> None:
        if self.focused is not self._reason and self.app.app_focus:  # a look at another window leaves it open
            self._reason.display = False
            self.on_resize()

    def action_answer(self, number: int) -> None:
        buttons = list(self.query(RadioButton))
        if number <= len(buttons):
            buttons[number - 1].value = True

    def on_radio_set_changed(self, event: RadioSet.Changed) -> None:
        if self._options and event.radio_set.is_attached:
            self._answer = self._options[event.index]
            self._is_changing, self._painted_at = True, None
            self._reword()

    def action_move_down(self) -> None:
        self._asked.action_move_down()

    def action_move_up(self) -> None:
        self._asked.action_move_up()

    def action_page_down(self) -> None:
        self._asked.action_page_down()

    def action_page_up(self) -> None:
        self._asked.action_page_up()

    def action_first_row(self) -> None:
        self._asked.action_first_row()

    def action_last_row(self) -> None:
        self._asked.action_last_row()

    def action_next_file(self) -> None:
        self._asked.to_file(1)

    def action_previous_file(self) -> None:
        self._asked.to_file(-1)

    def action_focus_next(self) -> None:
        self.focus_next()

    def action_focus_previous(self) -> None:
        self.focus_previous()

    action_next_button, action_previous_button = action_focus_next, action_focus_previous

    def action_copy(self) -> None:
        copy(self, self.kit.key_map, "; ".join(self._commands))

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if event.button is self._cancel:
            self.dismiss()
        else:
            self.action_confirm_hint()

    def on_confirm_button_clicked(self) -> None:
        self.confirm(self.kit.keyboard.mouse_down_at)


def _asked_rows(request: Request, canvas: Canvas) -> Iterator[Row]:
    """The requests may be on several machines, and each goes by its own one's clock."""
    own_time = request.summary.own_time
    for row in request.asked_rows(canvas._replace(now=own_time(canvas.now))):
        yield row._replace(draw=lambda now, draw=row.draw: draw(own_time(now)))


def _request_rows(requests: Sequence[Request], canvas: Canvas) -> list[Row]:
    """Several requests that need scrolling are listed first, so that a long one cannot hide the others."""
    rows = list(_spaced(_asked_rows(request, canvas) for request in requests))
    if len(requests) == 1 or len(rows) <= _UNLISTED_ROWS:
        return rows
    listed = (listed_row(n, one.summary, one.gate, canvas) for n, one in enumerate(requests, 1) if one.gate)
    return [*listed, BLANK, *rows]


def _effect_rows(requests: Sequence[Request], canvas: Canvas) -> list[Row]:
    """What confirming will do: to several requests as a whole, and then to each."""
    rows: list[Row] = []
    if len(requests) > 1:
        ready = [request.proposal for request in requests if request.proposal and request.is_ready]
        rows += together_rows(ready, len(requests), canvas)
    for request in requests:
        rows += request.effect_rows(canvas)
    return rows


def _spaced(groups: Iterable[Iterable[Row]]) -> Iterator[Row]:
    for number, rows in enumerate(groups):
        if number:
            yield BLANK
        yield from rows
