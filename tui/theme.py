"""Starts the app in the user's theme, and keeps the one that they pick."""

from textual.app import App

from ..core.session.setup import Setup
from ..core.session.theme import remember_theme, remembered_theme
from .jobs import tell


def keep_theme(app: App, setup: Setup) -> None:
    remembered = remembered_theme(setup)
    app.theme = remembered if remembered in app.available_themes else setup.config.theme

    def picked(theme: str) -> None:
        try:
            remember_theme(setup, theme)
        except OSError as error:
            tell(app.screen, f"{setup.folders.state}: {error.strerror}", "The theme cannot be remembered", trouble=True)

    app.watch(app, "theme", picked, init=False)
