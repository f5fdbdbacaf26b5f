"""The confirmation of a list of requests. It stays bound to them, whatever the lists behind it do."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Generic, Protocol, Self, TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widgets import Button, RadioButton, RadioSet, Static

from ...core.actions.commands import Command
from ...core.session.live import Session
from ...view.lines import BLANK, Canvas, Line, Row, fixed
from ..bindings import Places, bind_keys, key_map_of
from ..footer import Footer
from ..jobs import Job
from ..keyboard import Confirmation, Keyboard
from ..pager import Pager
from ..rows import Rows
from ..tones import palette
from .base import Dialog
from .copied import copy
from .reason import ReasonBox

_UNLISTED_ROWS = 14  # of requests, which fit in a small terminal


class Request(Protocol):
    """One thing to confirm. It never changes: each step returns a new one, which may be refused."""

    @property
    def what(self) -> str: ...

    @property
    def is_ready(self) -> bool:
        """Whether it has been read, is not refused, and needs no answer."""
        ...

    @property
    def was_sent(self) -> bool:
        """Whether confirming would send it a second time."""
        ...

    @property
    def takes_reason(self) -> bool: ...

    @property
    def options(self) -> Sequence[str]:
        """The answers of which one must be picked, if any."""
        ...

    @property
    def command(self) -> Command | None: ...

    def read(self) -> Self:
        """Reads what is to be shown. This runs off the UI loop, as `answered` and `with_reason` do."""
        ...

    def answered(self, option: str) -> Self: ...

    def with_reason(self, reason: str) -> Self: ...

    def rechecked(self) -> Self:
        """Returns itself, unless the latest snapshot shows that it can no longer be confirmed."""
        ...

    def asked_rows(self, canvas: Canvas) -> Iterable[Row]: ...

    def effect_rows(self, canvas: Canvas) -> Iterable[Row]:
        """What confirming will do."""
        ...


R = TypeVar("R", bound=Request)
SummingUp = Callable[[Sequence[R], Canvas], Iterable[Row]]  # what confirming will do to the requests as a whole


class Choice(Button, inherit_bindings=False):
    """A button that is marked with arrows while it has the focus, since under NO_COLOR nothing else shows that."""

    PLACES: Places = ("button",)

    def __init__(self, caption: str, id: str) -> None:
        super().__init__(f"  {caption}  ", id=id, compact=True)
        bind_keys(self, self.PLACES)
        self.caption = caption

    action_activate = Button.action_press

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self.relabel(self.caption)

    def relabel(self, caption: str) -> None:
        self.caption = caption
        self.label = f"▶ {caption} ◀" if self.has_focus else f"  {caption}  "


class Option(RadioButton):
    """A radio button that is filled when picked. Textual's own changes only its colour."""

    BUTTON_INNER = "○"

    def watch_value(self) -> None:
        super().watch_value()
        self.BUTTON_INNER = "●" if self.value else "○"


class ConfirmDialog(Dialog[Sequence[R]], Confirmation, Generic[R]):
    """Closes with all of its requests as they were shown, or with None. Only the keyboard can make it accept."""

    AUTO_FOCUS = "#cancel"
    PLACES = ("confirmation",)

    def __init__(
        self,
        session: Session,
        keyboard: Keyboard,
        verb: str,
        title: Line,
        requests: Sequence[R],
        summing_up: SummingUp[R],
    ) -> None:
        super().__init__(classes="dialog")
        self._summing_up = summing_up
        self._keyboard, self._verb, self._title, self._requests = keyboard, verb, title, requests
        self._options: Sequence[str] = ()  # those on screen
        self._reading = False
        self._job = Job(self)
        self._asked, self._will_run = Pager(session, id="request"), Rows(session, id="will-run")
        self._asked.can_focus = self._will_run.can_focus = False
        self._again = Static(id="again", markup=False)
        self._cancel, self._confirm = Choice("Cancel", "cancel"), Choice(verb.capitalize(), "confirm")
        self._confirm.display = False
        self._reason = ReasonBox()
        buttons = Horizontal(self._again, self._cancel, self._confirm)
        self._frame = Vertical(self._asked, self._will_run, self._reason, buttons, classes=verb)

    def compose(self) -> ComposeResult:
        yield self._frame
        yield Footer()

    def on_mount(self) -> None:
        self._frame.border_title = palette(self.app).text(self._title)
        requests = self._requests
        self._prepare(lambda: [request.read() for request in requests])
        self.set_interval(0.25, self._recheck)

    def _prepare(self, work: Callable[[], Sequence[R]]) -> None:
        self._reading, self.shown_at = True, None
        reason = self._reason.value
        self._job.ask(work, lambda: [request.with_reason(reason) for request in work()], self._arrive)

    async def _arrive(self, requests: Sequence[R]) -> None:
        self._reading = False
        await self._show(requests)

    async def _show(self, requests: Sequence[R]) -> None:
        self._requests, self.shown_at = requests, None
        self._asked.show(partial(_request_rows, requests))
        self._will_run.show(
            lambda canvas: [
                *self._summing_up(requests, canvas),
                *(row for request in requests for row in request.effect_rows(canvas)),
            ]
        )
        await self._offer_options()
        self._confirm.relabel("Send again" if self._confirming_action == "confirm_again" else self._verb.capitalize())
        self._confirm.display = self._confirming_action is not None
        if self._confirm.has_focus and not self._confirm.display:
            self.set_focus(self._cancel)
        self.on_resize()
        self.refresh_bindings()
        self.call_after_refresh(self._painted, requests)

    async def _offer_options(self) -> None:
        """Only a request that is confirmed by itself can be given an answer."""
        options = self._requests[0].options if len(self._requests) == 1 else ()
        if options != self._options:
            self._options = options
            if self.focused is not self._reason:  # the rest of what is being typed must still go into the box
                self.set_focus(self._cancel)
            await self.query(RadioSet).remove()
            if options:
                labels = (self._option_label(number, text) for number, text in enumerate(self._options, 1))
                await self._frame.mount(RadioSet(*map(Option, labels), compact=True), after=self._asked)

    def _option_label(self, number: int, text: str) -> Text:
        key_map, action_id = key_map_of(self), f"answer_{number}"
        key = key_map.key_of(action_id) if action_id in key_map.keys else " "
        return palette(self.app).text([(f"{key}  {text}", "")])

    def _painted(self, requests: Sequence[R]) -> None:
        if requests is self._requests and not self._reading and self.is_active:
            self._keyboard.watch(self)

    def on_screen_suspend(self) -> None:
        self.shown_at = None

    def on_screen_resume(self) -> None:
        self.call_after_refresh(self._painted, self._requests)

    def on_resize(self) -> None:
        """The request scrolls in what room the command and the buttons leave, so those are never pushed off."""
        options = min(len(self._options) + 1, 6) if self._options else 0
        room = max(self.size.height - min(len(self._will_run.rows), 8) - options - 2 * self._reason.display - 5, 1)
        self._asked.styles.max_height = room
        keys = " or ".join(map(key_map_of(self).key_of, ("move_down", "page_down")))
        total = len(self._asked.rows)
        hidden = Text(f"{total - room:,} of {total:,} lines not on screen: press {keys}")
        self._frame.border_subtitle = hidden if total > room else None

    on_rows_rebuilt = on_resize

    async def _recheck(self) -> None:
        """Shows at once that a request has lapsed. Safety does not rest on this: files are read again on confirming."""
        requests = [request.rechecked() for request in self._requests]
        if not self._reading and any(new is not old for new, old in zip(requests, self._requests, strict=True)):
            self._again.update()
            await self._show(requests)
            self._asked.action_end(-1)
        self._asked.tick()

    @property
    def _confirming_action(self) -> str | None:
        if self._reason.display or not any(request.is_ready for request in self._requests):
            return None
        return "confirm_again" if any(request.was_sent for request in self._requests) else "confirm"

    @property
    def _commands(self) -> list[str]:
        return [request.command.to_paste for request in self._requests if request.command]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("confirm", "confirm_again"):
            return action == self._confirming_action
        if action == "reason":
            return any(request.takes_reason for request in self._requests)
        if action in ("next_file", "previous_file"):
            return len(self._asked.files) > 1
        return bool(self._commands) if action == "copy" else True

    def would_confirm(self, actions: set[str]) -> bool:
        return self._confirming_action in actions or (self.focused is self._confirm and "activate" in actions)

    def accept(self) -> None:
        if self._confirming_action:
            self.dismiss(self._requests)

    def ask_again(self) -> None:
        self._again.update("Too quick. Read it, then press it again.")

    def abandon(self) -> None:
        self.dismiss()

    def action_cancel(self) -> None:
        if self.focused is self._reason:
            self.set_focus(self._cancel)
        else:
            self.abandon()

    action_confirm = action_confirm_again = ask_again  # reached only by a key that the keyboard has not judged

    def action_reason(self) -> None:
        self._reason.open()
        self._confirm.display = False
        self._again.update()
        self.on_resize()

    def on_input_submitted(self) -> None:
        self.set_focus(self._cancel)

    def on_input_blurred(self) -> None:
        if self.focused is not self._reason and self.app.app_focus:  # a look at another window leaves it open
            self._reason.display = False
            self._prepare(partial(list, self._requests))

    def action_answer(self, number: int) -> None:
        for button in list(self.query(RadioButton))[number - 1 : number]:
            button.value = True

    def on_radio_set_changed(self, event: RadioSet.Changed) -> None:
        if self._options and event.radio_set.is_attached:
            request, option = self._requests[0], self._options[event.index]
            self._prepare(lambda: [request.answered(option)])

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
        copy(self, "; ".join(self._commands))

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if event.button is self._cancel:
            self.abandon()
            return
        keys = (key for key, active in self.active_bindings.items() if active.binding.id == self._confirming_action)
        if key := next(keys, None):
            self._keyboard.click(key)


def _request_rows(requests: Sequence[Request], canvas: Canvas) -> list[Row]:
    """Several requests that need scrolling are listed first, so that a long one cannot hide the others."""
    rows = list(_spaced(request.asked_rows(canvas) for request in requests))
    if len(requests) == 1 or len(rows) <= _UNLISTED_ROWS:
        return rows
    listed = (fixed((f"{number}. ", "dim"), (request.what, "")) for number, request in enumerate(requests, 1))
    return [*listed, BLANK, *rows]


def _spaced(groups: Iterable[Iterable[Row]]) -> Iterator[Row]:
    for number, rows in enumerate(groups):
        if number:
            yield BLANK
        yield from rows
