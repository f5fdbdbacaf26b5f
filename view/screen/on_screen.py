"""Where the user is in the dashboard, so that the demo can say which key comes next."""

from typing import NamedTuple

from ...core.domain.run import RunKey


class OnScreen(NamedTuple):
    selected: RunKey | None = None  # None in any tab but Runs
    pane: str | None = None  # the id of the pane that has the focus, or had it before a dialog opened
    has_dialog: bool = False
    is_narrow: bool = False  # so the panes of a run take the place of the list
    is_filtered: bool = False
