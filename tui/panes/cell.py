"""The pane under the matrix: one cell's executions, with their inputs and outputs once those have been read."""

from collections.abc import Callable, Sequence
from functools import partial

from ...core.domain.checks import Exchange, Execution
from ...core.domain.evals.campaigns import is_one_cell
from ...core.store.store import Store
from ...view.evals.campaigns import MOST_EXECUTIONS, cell_rows
from ...view.runs.sheets import Sheet
from ..jobs import Job
from ..widgets.kit import WidgetKit
from ..widgets.rows import Rows

_Contents = tuple[Sequence[Execution], Exchange | None]


def _read(store: Store, executions: Sequence[Execution], baseline: Exchange | None) -> _Contents:
    """Those that failed are listed first, so they are read first."""
    listed = sorted(range(len(executions)), key=lambda index: executions[index].status != "failed")[:MOST_EXECUTIONS]
    whole = list(executions)
    for index in listed:
        if excerpt := whole[index].exchange:
            whole[index] = whole[index].replace(exchange=store.exchange(excerpt))
    return whole, store.exchange(baseline) if baseline else None


class CellPane(Rows):
    def __init__(self, kit: WidgetKit, store: Store) -> None:
        super().__init__(kit, "Cell", id="cell")
        self._store = store
        self._reader = Job(self)
        self._heading = ""
        self._contents: _Contents = (), None
        self._unread = False
        self._open_when_read: Callable[[Sheet], None] | None = None

    def fill(self, title: str, executions: Sequence[Execution], baseline: Exchange | None) -> None:
        """`baseline` is what the cell's candidate answered before it regressed. A total reads nothing."""
        if title != self._heading:
            self._heading, self._open_when_read = title, None
        self.entitle([(title, "")])
        self._reader.cancel()
        self._draw((executions, baseline), anew=True)
        self._unread = is_one_cell(executions) and executions[0].exchange is not None
        if self._unread:
            self._reader.ask(object(), partial(_read, self._store, executions, baseline), self._arrive)

    def _arrive(self, contents: _Contents) -> None:
        self._draw(contents)
        self._unread = False
        if open_sheet := self._open_when_read:
            self._open_when_read = None
            self.open_in_full(open_sheet)

    def _draw(self, contents: _Contents, anew: bool = False) -> None:
        self._contents = executions, baseline = contents
        self.show(partial(cell_rows, executions, whole=len(executions) == 1, baseline=baseline), anew=anew)

    def open_in_full(self, open_sheet: Callable[[Sheet], None]) -> None:
        """Waits for the texts if they are still being read."""
        executions, baseline = self._contents
        if self._unread:
            self._open_when_read = open_sheet
        elif self.screen.is_active:  # never over a dialog that was opened meanwhile
            open_sheet(Sheet(self._heading, partial(cell_rows, executions, whole=True, baseline=baseline)))
