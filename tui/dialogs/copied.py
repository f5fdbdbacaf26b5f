"""Copies text to the clipboard, and shows it for selecting by hand in terminals that ignore the request."""

from contextlib import suppress

from rich.text import Text
from textual.app import ComposeResult, SuspendNotSupported
from textual.widget import Widget
from textual.widgets import Static

from ...core.keys.key_map import KeyMap
from ...core.session.inspection import Inspection
from ...core.text import cut, plural, visible
from ...view.runs.hand_off import run_markdown
from ..keys.bindings import bindings_at
from ..terminal.clipboard import put_on_clipboard
from ..terminal.handing_over import print_and_wait
from ..toasts import tell
from ..widgets.footer import Footer
from ..widgets.kit import WidgetKit
from .base import Dialog


def copy(owner: Widget, key_map: KeyMap, text: str) -> None:
    text = visible(cut(text, 10_000))
    put_on_clipboard(owner, text)
    owner.app.push_screen(CopiedDialog(key_map, text))


def copy_report(owner: Widget, kit: WidgetKit, inspection: Inspection) -> None:
    """It is too long to select by hand, so the toast says where else to get it."""
    if inspection.work and not inspection.work.is_read:
        tell(owner, "Its transcript is still being read.", "Nothing was copied")
        return
    now = inspection.recorded_at or inspection.summary.own_time(kit.clock())
    lines = run_markdown(inspection, kit.canvas(100, now, short=False))
    put_on_clipboard(owner, "".join(f"{visible(line)}\n" for line in lines))
    words = f"{plural(len(lines), 'line')} of Markdown. `runhud show --markdown` prints the same."
    tell(owner, words, "Copied the report")


class CopiedDialog(Dialog[None]):
    """It has no side borders, so that a mouse selection holds nothing but the text."""

    BINDINGS = bindings_at("copied")

    def __init__(self, key_map: KeyMap, text: str) -> None:
        super().__init__()
        self._key_map, self._text = key_map, text

    def compose(self) -> ComposeResult:
        width = max(self.app.size.width, 1)
        pieces = Text(self._text).divide(range(width, len(self._text), width))
        shown = Static(Text("\n").join(pieces))
        shown.border_title = " Copied. If it does not paste, hold Shift and select it here "
        yield shown
        yield Footer(self._key_map)

    action_activate = Dialog.action_close

    def action_print(self) -> None:
        """Prints the text outside the dashboard, where the terminal wraps a long line and selects it as one."""
        with suppress(SuspendNotSupported):
            print_and_wait(self.app, self._text)
        self.action_close()
