"""A pane for a long text, such as a diff or JSON, with a search."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import partial

from ...view.text.diffs import FileHeader
from ...view.text.lines import Line, Row, Span, cell
from ...view.text.wrapping import FoldedText, Piece, pattern_of, starts_a_match, with_matches
from ..jobs import Job, ReportShare
from .kit import WidgetKit
from .rows import Build, Rows

_CONTEXT = 3  # rows that stay above a match
_REPORT_EVERY = 500  # rows


def _matching_rows(rows: Sequence[Row], pattern: re.Pattern[str], report: ReportShare) -> list[int]:
    found = []
    for index, row in enumerate(rows):
        if index % _REPORT_EVERY == 0:
            report(index / len(rows))
        if starts_a_match(row, pattern):
            found.append(index)
    return found


def _file_headers(rows: Sequence[Row]) -> list[int]:
    if isinstance(rows, FoldedText):  # it has none, and to look would make every row
        return []
    return [index for index, row in enumerate(rows) if isinstance(row.subject, FileHeader)]


class Pager(Rows):
    def __init__(self, kit: WidgetKit, *, id: str | None = None) -> None:
        super().__init__(kit, id=id)
        self.job = Job(self, holds_keys=False)  # for a search or a copy, which may take minutes
        self.files: list[int] = []  # the rows at which a diff's files begin
        self.words = ""  # what is searched for
        self._pattern: re.Pattern[str] | None = None
        self.outcome: Span | None = None  # of the latest search
        self._matches: list[int] | None = None  # rows
        self._found: int | None = None  # the match that was last gone to

    def show(self, build: Build, *, anew: bool = False) -> None:
        """The line or the file's heading at the top stays there, however the lines are folded now."""
        top = None if anew else self._piece_at(self.scroll_offset.y)
        passed = 0 if anew else bisect_right(self.files, self.scroll_offset.y)
        at_heading = passed > 0 and self.files[passed - 1] == self.scroll_offset.y
        super().show(build, anew=anew)
        self.files = _file_headers(self.rows)
        self._matches = None
        now_at_top = self._piece_at(self.scroll_offset.y)
        if top and not (now_at_top and (top.line.number, top.start) == (now_at_top.line.number, now_at_top.start)):
            self._scroll(self._row_of(top.line.number, top.start))
        elif at_heading and passed <= len(self.files):
            self._scroll(self.files[passed - 1])

    def _piece_at(self, index: int) -> Piece | None:
        subject = self.rows[index].subject if index < len(self.rows) else None
        return subject if isinstance(subject, Piece) else None

    def _row_of(self, number: int, start: int = 0) -> int:
        """The row that holds a character of a line."""
        pieces = ((index, row.subject) for index, row in enumerate(self.rows) if isinstance(row.subject, Piece))
        return next((index for index, piece in pieces if (piece.line.number, piece.end) > (number, start)), 0)

    def to_file(self, step: int) -> None:
        """Scrolls to the next file (1) or the previous one (-1), or with none to the text's end or start."""
        top = self.scroll_offset.y
        if step > 0:
            self._scroll(min((row for row in self.files if row > top), default=len(self.rows)))
        else:
            self._scroll(max((row for row in self.files if row < top), default=0))

    def whereabouts(self) -> list[Span | None]:
        """Which part of the text is in view."""
        top, total = self.scroll_offset.y, len(self.rows)
        if total <= self._rows_in_view():
            return []
        passed = bisect_right(self.files, top)
        file = self.rows[self.files[passed - 1]].subject if passed and len(self.files) > 1 else None
        return [
            (f"file {file.number:,} of {file.total:,}", "dim") if file else None,
            (f"{100 * min(top + self._rows_in_view(), total) // total}%", "dim"),
        ]

    def part_in_view(self) -> str | None:
        """What the title adds: here, the name of the file at the top of the view."""
        passed = bisect_right(self.files, self.scroll_offset.y)
        return self.rows[self.files[passed - 1]].subject.name if passed else None

    def search(self, words: str) -> None:
        """With no words, the search ends."""
        self.job.cancel()
        self.words, self._pattern = words, pattern_of(words) if words else None
        self._matches = self._found = self.outcome = None
        self.to_match(self._first_step())
        self.tick()

    def _first_step(self) -> int:
        return 1

    def _say(self, outcome: str, found: bool = True) -> None:
        self.outcome = f"“{cell(self.words, 24).rstrip()}”: {outcome}", "" if found else "warn"

    def to_match(self, step: int) -> None:
        """Goes down or up to the nearest match, and around at the end."""
        if self._pattern is None:
            return
        if self._matches is None:
            work = partial(_matching_rows, self.rows, self._pattern, self.job.report)
            self.job.ask(object(), work, partial(self._take_matches, self.rows, step), label="searching")
        elif not self._matches:
            self._say("no match", found=False)
        else:
            if self._found is not None and self._in_view(self._found):
                start = self._found + step
            elif step > 0:
                start = self.scroll_offset.y
            else:
                start = self.scroll_offset.y + self._rows_in_view() - 1
            nearest = bisect_left(self._matches, start) if step > 0 else bisect_right(self._matches, start) - 1
            nearest %= len(self._matches)
            self._found = self._matches[nearest]
            self._say(f"{nearest + 1:,} of {len(self._matches):,}")
            self._reveal(self._found)

    def _take_matches(self, rows: Sequence[Row], step: int, matches: list[int]) -> None:
        self._matches = matches if rows is self.rows else None
        self.to_match(step)

    def _reveal(self, index: int) -> None:
        if not (self._in_view(index) and self._in_view(index + 1)):
            self._scroll(index - min(_CONTEXT, self._rows_in_view() // 2))
        self.tick()

    def _is_found(self, index: int) -> bool:
        return index == self._found

    def _line_at(self, index: int, now: float) -> Line:
        line = super()._line_at(index, now)
        if self._pattern is None:
            return line
        return with_matches(self.rows[index], line, self._pattern, "found" if self._is_found(index) else "match")
