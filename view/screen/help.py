"""The help page: every action with its keys and its id, and then what the marks and the words mean."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from ...core.domain.status import Status
from ...core.keys.key_map import NO_KEY, KeyMap
from ...core.keys.key_names import show_key
from ...core.keys.table import SECTIONS, KeyAction, KeyContext
from ..text import marks
from ..text.lines import BLANK, Canvas, Line, Row, cell, fixed, heading, paragraph, width_of

_KEYS_WIDTH, _LABEL_WIDTH, _IDS_WIDTH = 12, 64, 16
_INTRODUCTION = (
    "A run is one job of an agent, a script or an eval. A gate is a point at which a run has stopped to ask you. "
    "Marks, filters and other words are explained below the keys."
)
_STATUSES: dict[Status, str] = {
    "queued": "It has not started yet.",
    "running": "It is at work.",
    "waiting": "It has asked you something.",
    "paused": "It goes on once it is resumed.",
    "blocked": "It cannot go on by itself.",
    "idle": "It is silent, and its files cannot say whether it has ended.",
    "completed": "It ended well.",
    "failed": "Its work failed.",
    "error": "The tool that ran it broke, so its work was not judged.",
    "cancelled": "Someone stopped it.",
    "skipped": "It was left out.",
    "unknown": "runhud does not know the status that it gives.",
}
_OTHER_MARKS = {
    marks.Mark("◌", "stale", "warn"): "It says that it is running, but has been silent for too long.",
    marks.Mark("↻", "outdated", "warn"): "What it tested has changed since.",
    marks.Mark("!", "looping", "bad"): "It keeps repeating one call that fails.",
    marks.Mark("≈ ≥", "", ""): "An estimate at list prices; at least this much.",
    marks.Mark("•", "", "busy"): "It has changed since you last selected it.",
    marks.Mark("81%", "", ""): "How much of its tightest budget it has used.",
}
_FILTERS = {
    "refund": "The title or the id has this word.",
    "has:timeout": "This word is anywhere inside the run.",
    "status:failed,error": "It has either status. Likewise project:, host:, format: and model:.",
    "-status:completed": "It does not have this status.",
    "since:12h": "It changed in the last 12 hours. day:2026-03-14 picks a day.",
}
_WORDS = {
    "budget": "A limit on a run, such as its tokens, cost or time.",
    "campaign": "One round of an eval: every case, tried by every candidate.",
    "case": "One task of an eval. Each try at it is an execution.",
    "candidate": "A model, a prompt or an agent that an eval tests.",
    "baseline": "The run or campaign that another is compared with.",
    "regression": "Something that does worse than it did in the baseline.",
    "dry run": "A rehearsal of a simulated conversation, before that simulation is published.",
    "spec": "What a simulation is made from. Each change to it is a new version.",
    "fumble": "A dry run skips a milestone on purpose, and passes if that is caught.",
    "producer": "The program that made a run, such as Claude Code or Cohorte.",
}
_TABS: dict[KeyContext, str] = {
    "runs": "Runs",
    "phases": "Runs",
    "run_list": "Runs",
    "approvals": "Approvals",
    "checks": "Checks",
    "dry_runs": "Dry runs",
    "spend": "Spend",
}
_MOUSE = "A click selects a row, a double click inspects it, and a drag selects text."
_REMAPPING = 'To change a key, put its id (on the right) under [keys] in the config: approve = "A"'


def _where(action: KeyAction, room: int) -> str:
    """Names the tabs of an action that works only in some, since its key may do something else in the others."""
    tabs = ", ".join(dict.fromkeys(_TABS[context] for context in action.contexts if context in _TABS))
    note = f" ({tabs})" if tabs else ""
    return (note if len(note) <= room else "").ljust(room)


def _action_rows(actions: Sequence[KeyAction], key_map: KeyMap, width: int) -> Iterator[Row]:
    """Numbered actions, such as `answer_1` to `answer_9`, share a row."""
    for _, numbered in groupby(actions, lambda action: re.sub(r"_\d+$", "", action.id)):
        first, *others = numbered
        keys, ids = " ".join(map(show_key, key_map.keys[first.id])) or NO_KEY, first.id
        if others:
            keys, ids = f"{keys} … {key_map.key_of(others[-1].id)}", f"{ids} … {others[-1].id}"
        keys_width = max(_KEYS_WIDTH, width_of(keys) + 1)
        room = min(_KEYS_WIDTH + _LABEL_WIDTH, width - max(len(ids), _IDS_WIDTH) - 3) - keys_width
        label = cell(first.label, min(len(first.label), room))
        yield fixed(
            ("  " + cell(keys, keys_width), "key"),
            (label, ""),
            (_where(first, room - len(label)), "dim"),
            (f" {ids}", "dim"),
        )


def _explained(title: str, entries: Sequence[tuple[Line, str]], width: int) -> Iterator[Row]:
    yield from (BLANK, heading(title))
    for term, meaning in entries:
        yield from paragraph([("  ", ""), *term], meaning, width)


def help_rows(key_map: KeyMap, canvas: Canvas) -> list[Row]:
    width = canvas.width
    rows = list(paragraph([], _INTRODUCTION, width, "dim"))
    for title, actions in SECTIONS.items():
        if allowed := [action for action in actions if key_map.allows(action)]:
            rows += [BLANK, heading(title), *_action_rows(allowed, key_map, width)]
    meanings = {marks.of_status(status): meaning for status, meaning in _STATUSES.items()} | _OTHER_MARKS
    legend: list[tuple[Line, str]] = [
        ([(cell(f"{mark.glyph} {mark.word}", _KEYS_WIDTH + 1), mark.tone)], text) for mark, text in meanings.items()
    ]
    filters: list[tuple[Line, str]] = [([(cell(term, 21), "code")], text) for term, text in _FILTERS.items()]
    words: list[tuple[Line, str]] = [([(cell(word, _KEYS_WIDTH), "bold")], text) for word, text in _WORDS.items()]
    return [
        *rows,
        BLANK,
        *paragraph([], f"{_REMAPPING}\n{_MOUSE}", width, "dim"),
        *_explained("Words", words, width),
        *_explained("Marks on a run", legend, width),
        *_explained(f"Filters: press {key_map.key_of('filter')} and type some. All must match", filters, width),
    ]
