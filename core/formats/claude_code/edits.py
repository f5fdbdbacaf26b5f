"""Previews Claude Code's writes and edits as diffs: against the file as it is, where that may be read."""

import difflib
from collections.abc import Sequence
from typing import NamedTuple

from ...domain.gate import Preview
from ...domain.risks.paths import Folders
from ...system.files import UnreadableError, open_inside
from ..conversations.requests import LONGEST_PREVIEW

_LARGEST_FILE = 1 << 20  # bytes
_MOST_LINES = 5_000  # difflib takes quadratic time at worst


class Edit(NamedTuple):
    old: str
    new: str
    everywhere: bool


def _text_of(path: str, folders: Folders) -> str | None:
    """None unless it is a regular text file that really lies in the run's folder, and holds no secrets."""
    resolved = folders.resolve(path)
    if resolved is None or folders.is_secret(path):
        return None
    try:
        with open_inside(resolved, [folders.real(folder) for folder in folders.run])[0] as file:
            content = file.read(_LARGEST_FILE + 1)
        return None if len(content) > _LARGEST_FILE or b"\0" in content else content.decode()
    except (OSError, UnreadableError, UnicodeError):
        return None


def _lines(text: str) -> list[str]:
    *ended, last = text.split("\n")
    return [*ended, f"{last}\n\\ No newline at end of file"] if last else ended


def _against_file(path: str, before: str, after: str) -> Preview | None:
    """None if there is too much to compare or to show."""
    old, new = _lines(before), _lines(after)
    if max(len(old), len(new)) > _MOST_LINES:
        return None
    text = "\n".join(difflib.unified_diff(old, new, path, path, lineterm=""))
    if not text:
        return Preview("text", "The file has this very text already.")
    return Preview("diff", text) if len(text) <= LONGEST_PREVIEW else None


def _of_request_alone(path: str, edits: Sequence[Edit]) -> Preview:
    lines = [f"--- {path}", f"+++ {path}"]
    for edit in edits:
        before, after = (text.split("\n") if text else [] for text in (edit.old, edit.new))
        lines.append("@@ at every match" if edit.everywhere and len(edits) > 1 else "@@")
        lines += list(difflib.unified_diff(before, after, n=len(before), lineterm=""))[3:]
    return Preview("diff", "\n".join(lines))


def preview_of_write(path: str, content: str, folders: Folders) -> Preview:
    before = _text_of(path, folders)
    diff = None if before is None else _against_file(path, before, content)
    return diff or _of_request_alone(path, [Edit("", content.removesuffix("\n"), everywhere=False)])


def edits_in(given: Sequence[object]) -> list[Edit] | None:
    """Those of a MultiEdit. None if one holds anything that a diff would not show."""
    edits = []
    for one in given:
        match one:
            case {"old_string": str(old), "new_string": str(new), **rest} if rest.keys() <= {"replace_all"}:
                edits.append(Edit(old, new, everywhere=bool(rest.get("replace_all"))))
            case _:
                return None
    return edits


def _applied(text: str, edits: Sequence[Edit]) -> str | None:
    """Each edit works on the result of the one before. None unless it is certain where they all go."""
    for edit in edits:
        matches = text.count(edit.old) if edit.old else 0
        is_certain_where = matches == 1 or (matches > 1 and edit.everywhere)
        if not is_certain_where or len(text) + matches * len(edit.new) > 2 * _LARGEST_FILE:
            return None
        text = text.replace(edit.old, edit.new)
    return text


def preview_of_edits(path: str, edits: Sequence[Edit], folders: Folders) -> Preview:
    before = _text_of(path, folders) or ""
    after = _applied(before, edits)
    diff = None if after is None else _against_file(path, before, after)
    return diff or _of_request_alone(path, edits)
