"""The help page: what the marks mean, then every action with its keys and its id."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from ..core.actions.key_map import KeyMap
from ..core.actions.key_names import show_key
from ..core.actions.table import SECTIONS, KeyAction
from ..core.domain.run import STATUSES
from . import marks
from .lines import BLANK, Canvas, Row, Span, cell, fixed, heading, paragraph, width_of, wrap

_KEYS_WIDTH, _LABEL_WIDTH = 14, 40
_REMAPPING = 'Change keys by id, under [keys] in the config: approve = "A"'
_FILTERS = (
    "A filter is words, has:WORD, status:failed, project:NAME, format:NAME, model:NAME, day:2026-03-14 and "
    "since:12h, and all of them must match. status:failed,waiting means either, and -status:completed means not."
)
_MOUSE = "A click selects a row, a double click inspects it, and a drag selects text."
_NOTES = (
    "• marks a run that changed since you last selected it. Stale is running, but silent. Idle is silent, "
    "in a format that cannot say whether it ended. Error means the harness broke, not the work. "
    "The percentage is the run's tightest budget."
)


def _action_rows(actions: Sequence[KeyAction], key_map: KeyMap, width: int) -> Iterator[Row]:
    """Numbered actions, such as `answer_1` to `answer_9`, share a row."""
    for _, numbered in groupby(actions, lambda action: re.sub(r"_\d+$", "", action.id)):
        first, *others = numbered
        keys, ids = " ".join(map(show_key, key_map.keys[first.id])), first.id
        if others:
            keys, ids = f"{keys} … {key_map.key_of(others[-1].id)}", f"{ids} … {others[-1].id}"
        keys_width = max(_KEYS_WIDTH, width_of(keys) + 1)
        room = min(_KEYS_WIDTH + _LABEL_WIDTH, width - len(ids) - 3) - keys_width
        yield fixed(("  " + cell(keys, keys_width), "warn"), (cell(first.label, room), ""), (f" {ids}", "dim"))


def help_rows(key_map: KeyMap, canvas: Canvas) -> list[Row]:
    rows: list[Row] = []
    for title, actions in SECTIONS.items():
        if allowed := [action for action in actions if key_map.allows(action)]:
            rows += [heading(title), *_action_rows(allowed, key_map, canvas.width)]
    legend: list[Span] = [(f"{m.glyph}\xa0{m.word} ", m.tone) for m in map(marks.of_status, STATUSES.values())]
    return [
        heading("Marks"),
        *(fixed(*line) for line in wrap(legend, canvas.width)),
        *paragraph([], _NOTES, canvas.width, "dim"),
        BLANK,
        *rows,
        BLANK,
        *paragraph([], f"{_REMAPPING}\n{_MOUSE}\n{_FILTERS}", canvas.width, "dim"),
    ]
