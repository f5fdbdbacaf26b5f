"""The case × candidate matrix."""

from rich.text import Text
from textual.coordinate import Coordinate
from textual.widgets import DataTable

from ...core.domain.evals import Matrix, score
from ...view.campaigns import effort_table, score_span
from ...view.lines import Span
from ..bindings import Places, bind_keys
from ..tones import palette

_WIDEST = 28
_MOST_CASES, _MOST_CANDIDATES = 300, 60  # a DataTable builds every cell


class MatrixTable(DataTable[Text], inherit_bindings=False):
    PLACES: Places = ("matrix",)

    action_move_down, action_move_up = DataTable.action_cursor_down, DataTable.action_cursor_up
    action_move_left, action_move_right = DataTable.action_cursor_left, DataTable.action_cursor_right
    action_first_row, action_last_row = DataTable.action_scroll_top, DataTable.action_scroll_bottom

    def __init__(self) -> None:
        super().__init__(fixed_columns=1, cursor_foreground_priority="css")
        bind_keys(self, self.PLACES)
        self._cases: list[str] = []
        self._candidates: list[str] = []

    @property
    def place(self) -> tuple[str | None, str | None]:
        """The case and the candidate under the cursor. None is a total, which stands for all of them."""
        row, column = self.cursor_row, self.cursor_column - 1
        case = self._cases[row] if row < len(self._cases) else None
        return case, self._candidates[column] if 0 <= column < len(self._candidates) else None

    def go_to(self, case: str | None, candidate: str | None) -> None:
        if case in self._cases and candidate in self._candidates:
            self.cursor_coordinate = Coordinate(self._cases.index(case), self._candidates.index(candidate) + 1)

    def _cell(self, span: Span) -> Text:
        return palette(self.app).text([span], _WIDEST)

    def fill(self, title: str, matrix: Matrix, failures_only: bool, keep_place: bool) -> None:
        """Unless it keeps its place, the cursor goes to the first failure."""
        self.border_title = palette(self.app).text([("Matrix", ""), (" · ", "dim"), (title, "bold")])
        place = self.place
        failing = [cell for cell, executions in matrix.cells.items() if any(e.passed is False for e in executions)]
        cases = list(dict.fromkeys(case for case, _ in failing) if failures_only else matrix.by_case)
        self._cases, self._candidates = cases[:_MOST_CASES], matrix.candidates[:_MOST_CANDIDATES]
        self.clear(columns=True)
        self.add_columns(*(self._cell((name, "bold")) for name in ("case", *self._candidates, "all")))
        for case in self._cases:
            cells = [matrix.cells.get((case, candidate)) for candidate in self._candidates]
            spans = [
                *(score_span(score(cell) if cell else None) for cell in cells),
                score_span(score(matrix.by_case[case]), True),
            ]
            self.add_row(*map(self._cell, [(case, ""), *spans]))
        totals = [score(matrix.by_candidate[candidate]) for candidate in matrix.candidates]
        shown = [*totals[:_MOST_CANDIDATES], score(matrix.executions)]
        self.add_row(self._cell(("all", "bold")), *(self._cell(score_span(total, True)) for total in shown))
        for label, figures in effort_table(matrix, totals).items():
            self.add_row(*(self._cell((text, "dim")) for text in (label, *figures[:_MOST_CANDIDATES], "")))
        left_out = len(cases) > _MOST_CASES or len(matrix.candidates) > _MOST_CANDIDATES
        notes = ["failures only"] * failures_only + [f"first {_MOST_CASES} × {_MOST_CANDIDATES} only"] * left_out
        self.border_subtitle = " · ".join([*notes, "passed/scored, +n? unscored"])
        self.go_to(*(failing[0] if failing else next(iter(matrix.cells), (None, None))))
        if keep_place:
            self.go_to(*place)
