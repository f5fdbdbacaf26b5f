"""Reads a unified diff into files and numbered lines. Any text is accepted, and no line of it is left out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Kind = Literal["added", "removed", "kept", "hunk", "name", "other"]  # "name" says nothing but the file's name

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@", re.ASCII)
_FILE = re.compile(r"diff (?:--git a/.* b/)?(.*)|\*\*\* (?:Add|Update|Delete) File: (.*)")  # git's, or a patch tool's
_KINDS: dict[str, Kind] = {"+": "added", "-": "removed", " ": "kept", "": "kept"}


class DiffLine(NamedTuple):
    kind: Kind
    text: str  # with its sign
    old: int | None = None  # its number before the change, if its hunk's header accounts for it
    new: int | None = None


@dataclass
class DiffFile:
    name: str | None
    lines: list[DiffLine] = field(default_factory=list)

    def count(self, kind: Kind) -> int:
        return sum(line.kind == kind for line in self.lines)


def _name(before: str, after: str) -> str:
    """From the `---` and `+++` lines, where a tab may put a time behind the path."""
    old, new = (line[4:].partition("\t")[0] for line in (before, after))
    old, new = old.removeprefix("a/"), new.removeprefix("b/")
    if "/dev/null" in (old, new):
        return f"{new} (new)" if old == "/dev/null" else f"{old} (deleted)"
    return new if old == new else f"{old} → {new}"


def _read_hunk(lines: Sequence[str], index: int, header: re.Match[str], into: list[DiffLine]) -> int:
    """Takes as many lines as the header counts, whatever they look like. Returns the index behind them."""
    old, new = int(header[1]), int(header[3])
    old_end, new_end = old + int(header[2] or 1), new + int(header[4] or 1)
    while index < len(lines) and (old < old_end or new < new_end):
        text = lines[index]
        if (kind := _KINDS.get(text[:1])) is None and not text.startswith("\\"):
            break
        was, stays = kind in ("removed", "kept"), kind in ("added", "kept")
        into.append(DiffLine(kind or "other", text, old if was else None, new if stays else None))
        old, new, index = old + was, new + stays, index + 1
    return index


def parse_diff(lines: Sequence[str]) -> list[DiffFile]:
    """A change that lies outside any hunk, as in a diff written by hand, is counted but has no number."""
    files, index = [DiffFile(None)], 0
    announced = False  # a `diff` line has begun this file, and its `---` may follow
    while index < len(lines):
        text, index = lines[index], index + 1
        if text.startswith("--- ") and index < len(lines) and lines[index].startswith("+++ "):
            if not announced:
                files.append(DiffFile(None))
            name = files[-1].name = _name(text, lines[index])
            git_line = DiffLine("other", f"diff --git a/{name} b/{name}")
            if files[-1].lines[:1] == [git_line]:
                files[-1].lines[0] = git_line._replace(kind="name")
            kind: Kind = "other" if "\t" in text + lines[index] else "name"
            files[-1].lines += [DiffLine(kind, text), DiffLine(kind, lines[index])]
            index, announced = index + 1, False
        elif start := _FILE.match(text):
            files.append(DiffFile(start[1] or start[2], [DiffLine("other", text)]))
            announced = text.startswith("diff ")
        elif text.startswith("@@"):
            files[-1].lines.append(DiffLine("hunk", text))
            announced = False
            if header := _HUNK.match(text):
                index = _read_hunk(lines, index, header, files[-1].lines)
        else:
            files[-1].lines.append(DiffLine(_KINDS.get(text[:1], "other"), text))
    return [file for file in files if file.lines]
