"""Everything that a key can do in the dashboard. The bindings, footer, help, palette and hints are made from this.

To add an action, add a row here, and a method `action_<id>` to the widget of each context that the row names. Ids that
end in a number share a method, which takes the number. Users write ids in `[keys]`, so an id is never renamed.
"""

from typing import Literal, NamedTuple

# A widget says which contexts it stands for in its `BINDINGS`.
KeyContext = Literal[
    "everywhere",
    "dashboard",  # the main screen, with no dialog open
    "tab",  # any tab
    "runs",
    "approvals",
    "checks",
    "dry_runs",
    "problems",
    "spend",
    "list",  # any pane of rows, in a tab or a dialog
    "phases",
    "run_list",
    "matrix",
    "sheet",  # details, JSON or help, and also the next three
    "pager",  # a request, JSON or a run's events
    "request",
    "picker",
    "confirmation",
    "button",
    "copied",
]

_ANY_TAB: tuple[KeyContext, ...] = ("everywhere", "dashboard", "tab")

# Each situation that the user can be in, and all the contexts whose keys work there. No two of those may share a key.
SITUATIONS: dict[str, tuple[KeyContext, ...]] = {
    "the Runs tab": (*_ANY_TAB, "runs", "list", "phases"),
    "the run list": (*_ANY_TAB, "runs", "list", "run_list"),
    "the Approvals tab": (*_ANY_TAB, "approvals", "list"),
    "the Checks tab": (*_ANY_TAB, "checks", "list"),
    "the matrix": (*_ANY_TAB, "checks", "matrix"),
    "the Dry runs tab": (*_ANY_TAB, "dry_runs", "list"),
    "the grid of dry runs": (*_ANY_TAB, "dry_runs", "matrix"),
    "the Problems tab": (*_ANY_TAB, "problems", "list"),
    "the Spend tab": (*_ANY_TAB, "spend", "list"),
    "a request": ("everywhere", "sheet", "pager", "request", "list"),
    "a list to pick from": ("everywhere", "sheet", "picker", "list"),
    "a confirmation": ("everywhere", "confirmation", "button"),
    "the copied text": ("everywhere", "copied"),
}


class KeyAction(NamedTuple):
    id: str
    keys: str  # the defaults, with spaces between them. The footer and hints name the first
    label: str  # in the help and the palette
    contexts: tuple[KeyContext, ...]
    footer: str = ""  # its word in the footer; without one, it is not listed there
    changes: bool = False  # it changes something outside the screen, so --read-only leaves it out
    moves: bool = False  # it only moves the cursor, so the next such key need not wait for what it selects to be read
    needs_run: bool = False  # its key waits until the selected run has been read
    pager_footer: str = ""  # its word in a pager's footer, if that is another
    palette: bool = True  # whether the palette offers it


_GATES: tuple[KeyContext, ...] = ("tab", "request")
_HOOKS: tuple[KeyContext, ...] = ("runs", "approvals", "request")  # not any tab: in a matrix, `h` moves
_GRIDS: tuple[KeyContext, ...] = ("checks", "dry_runs")
_DIFFS: tuple[KeyContext, ...] = ("request", "confirmation")
_SCROLLED: tuple[KeyContext, ...] = ("list", "matrix", "confirmation")

# By the help's headings. Within one context, the footer keeps this order too.
SECTIONS: dict[str, tuple[KeyAction, ...]] = {
    "Decide": (
        KeyAction("approve", "a", "Approve the request", _GATES, "approve", changes=True),
        KeyAction("approve_always", "A", "Approve, and allow it from now on", _HOOKS, "always", changes=True),
        KeyAction("deny", "d", "Deny the request", _GATES, "deny", changes=True),
        KeyAction("mark", "space", "Mark a request, to decide several", ("approvals",), "mark", changes=True),
        KeyAction("mark_all", "*", "Mark all requests that show no risk", ("approvals",), "mark all", changes=True),
        KeyAction(
            "actions",
            "x",
            "Stop, pause or retry the run",
            ("runs", "approvals"),
            "actions",
            changes=True,
            needs_run=True,
        ),
        KeyAction("dismiss", "X", "Mark as dealt with, or undo that", ("runs",), "dismiss", changes=True),
        KeyAction("hand_back", "h", "Answer in the agent's own window", _HOOKS, "hand back", changes=True),
    ),
    "Look": (
        KeyAction("next_urgent", "n", "Go to the next run that needs you", ("dashboard",), "next urgent", moves=True),
        KeyAction("inspect", "enter", "Open the selected row", ("tab",), "open", needs_run=True),
        KeyAction("copy", "c", "Copy the command or the id", (*_GATES, "confirmation"), "copy", needs_run=True),
        KeyAction("view_json", "v", "Show the run's JSON", ("tab",), "JSON", needs_run=True),
        KeyAction("project", "p", "Show one project only", ("dashboard",), "project"),
        KeyAction("activity", "l", "Read the log", ("runs", "approvals"), "log", needs_run=True),
        KeyAction(
            "filter",
            "/",
            "Filter the list, or search the text",
            ("dashboard", "pager"),
            "filter",
            pager_footer="search",
        ),
        KeyAction("sort", "s", "Change the order of the list", ("runs",)),
        KeyAction("group_by", "b", "Add up by day, project, model and more", ("spend",), "group by"),
        KeyAction("replay_older", "[", "Step back through the run's past", ("runs",), "replay", needs_run=True),
        KeyAction("replay_newer", "]", "Step forward again", ("runs",), "newer", needs_run=True),
        KeyAction("fold", "space", "Fold or unfold a group of rows", ("phases", "run_list")),
        KeyAction("zoom", "z", "Enlarge the pane, or shrink it back", ("dashboard",)),
        KeyAction("what_broke", "w", "Find the change that broke it", _GRIDS, "what broke"),
        KeyAction("failures_only", "f", "Show failures only, or all", _GRIDS, "failures only"),
        KeyAction("baseline", "b", "Pick a run to compare with", (*_GRIDS, "runs"), "compare"),
        KeyAction("back", "escape", "Go back", ("dashboard", "sheet", "copied"), "back", palette=False),
    ),
    "In a request, JSON or a log": (
        KeyAction("next_match", "n", "Next match", ("pager",), "next", moves=True),
        KeyAction("previous_match", "N", "Previous match", ("pager",), moves=True),
        KeyAction("next_file", "}", "Next file of the diff", _DIFFS, "next file", moves=True),
        KeyAction("previous_file", "{", "Previous file of the diff", _DIFFS, moves=True),
        KeyAction("edit", "e", "Open a copy in your editor", ("pager",), "editor"),
    ),
    "runhud itself": (
        KeyAction("rescan", "r", "Read all files again", ("dashboard",)),
        KeyAction("help", "?", "Show this help", ("dashboard",), "help"),
        KeyAction("command_palette", "ctrl+p", "Search all actions, or pick a theme", ("everywhere",), palette=False),
        KeyAction("suspend", "ctrl+z", "Suspend to the shell; fg returns", ("everywhere",)),
        KeyAction("quit", "q", "Quit", ("dashboard",), "quit"),
        KeyAction("quit_anywhere", "ctrl+q", "Quit, even from a dialog", ("everywhere",), palette=False),
        KeyAction("interrupt", "ctrl+c", "Copy the selected text, or else quit", ("everywhere",), palette=False),
    ),
    "Move": (
        KeyAction("runs_tab", "1", "Go to Runs", ("dashboard",)),
        KeyAction("approvals_tab", "2", "Go to Approvals", ("dashboard",)),
        KeyAction("checks_tab", "3", "Go to Checks", ("dashboard",)),
        KeyAction("dry_runs_tab", "4", "Go to Dry runs", ("dashboard",)),
        KeyAction("problems_tab", "5", "Go to Problems", ("dashboard",)),
        KeyAction("spend_tab", "6", "Go to Spend", ("dashboard",)),
        KeyAction("focus_next", "tab", "Next pane", ("dashboard", "confirmation"), needs_run=True, palette=False),
        KeyAction("focus_previous", "shift+tab", "Previous pane", ("dashboard", "confirmation"), palette=False),
        KeyAction("move_down", "j down", "Down", _SCROLLED, moves=True, palette=False),
        KeyAction("move_up", "k up", "Up", _SCROLLED, moves=True, palette=False),
        KeyAction("move_left", "h left", "Left, in a grid", ("matrix",), moves=True, palette=False),
        KeyAction("move_right", "l right", "Right, in a grid", ("matrix",), moves=True, palette=False),
        KeyAction("page_down", "pagedown", "A page down", _SCROLLED, moves=True, palette=False),
        KeyAction("page_up", "pageup", "A page up", _SCROLLED, moves=True, palette=False),
        KeyAction("first_row", "g home", "To the first row", _SCROLLED, moves=True, palette=False),
        KeyAction("last_row", "G end", "To the last row", _SCROLLED, moves=True, palette=False),
    ),
    "In a dialog": (
        # A chord, which no text holds: what is typed into the wrong window can open a confirmation, but not pass it.
        KeyAction("confirm", "ctrl+y", "Confirm", ("confirmation",), "confirm", changes=True),
        KeyAction("confirm_hint", "y", "Show which key confirms", ("confirmation",), changes=True),
        # It takes a key of its own, so that no habit sends a decision twice.
        KeyAction(
            "confirm_again", "Y", "Allow a decision to be sent again", ("confirmation",), "send again", changes=True
        ),
        KeyAction("reason", "m", "Give a reason for the decision", ("confirmation",), "reason"),
        KeyAction("cancel", "escape n", "Cancel", ("confirmation",), "cancel"),
        *(KeyAction(f"answer_{n}", str(n), "Pick an answer", ("confirmation",)) for n in range(1, 10)),
        KeyAction("next_button", "right", "Next button", ("confirmation",)),
        KeyAction("previous_button", "left", "Previous button", ("confirmation",)),
        KeyAction("activate", "enter", "Press Cancel, or close copied text", ("button", "copied"), palette=False),
        KeyAction("pick", "enter", "Pick the row", ("picker",), "pick"),
        KeyAction("print", "p", "Print copied text in the terminal", ("copied",), "print it as one line"),
        KeyAction("close", "q", "Close", ("sheet", "copied")),
    ),
}

ACTIONS = {action.id: action for section in SECTIONS.values() for action in section}
MOVES = {action.id for action in ACTIONS.values() if action.moves}


def actions_at(context: KeyContext) -> list[KeyAction]:
    return [action for action in ACTIONS.values() if context in action.contexts]
