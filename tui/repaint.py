"""Textual can leave a removed widget, such as a toast, painted on the terminal.

It finds what to repaint by comparing two layouts, and reading any widget's size in between can replace the older one.
"""

from textual.screen import Screen

_SOON = 0.3  # seconds; the layouts of a burst share one repaint


def repaint_after_layouts(screen: Screen) -> None:
    due = False

    def repaint() -> None:
        nonlocal due
        due = False
        screen.refresh()

    def laid_out(_: Screen) -> None:
        nonlocal due
        if not due:
            due = True
            screen.set_timer(_SOON, repaint)

    screen.screen_layout_refresh_signal.subscribe(screen, laid_out)
