"""Short messages in a corner of the screen."""

from textual.widget import Widget

from ..view.text.characters import drawable


def tell(owner: Widget, message: str, title: str = "", *, trouble: bool = False) -> None:
    """Shows a toast. Its text is never read as markup."""
    if title and not trouble and owner.app.screen.has_class("short"):  # it must fit in the header's two rows
        message, title = " · ".join([title, *message.split("\n")]), ""
    text = "\n".join(map(drawable, message[:1_000].split("\n")))
    severity = "error" if trouble else "information"
    owner.notify(text, title=drawable(title), severity=severity, timeout=10 if trouble else 4, markup=False)


def clear_toasts(owner: Widget) -> None:
    """Textual leaves each cleared toast's holder at its old height, which would push the next toast down the screen."""
    owner.app.clear_notifications()
    for screen in owner.app.screen_stack:
        screen.query("ToastHolder").remove()
