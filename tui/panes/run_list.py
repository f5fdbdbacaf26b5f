"""The list of runs: filtered, sorted, folded, and marked where they changed."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import get_args

from ...core.domain.folding import Folds
from ...core.domain.query import Query, QueryError, Sort, by_budget
from ...core.domain.run import RunKey
from ...core.domain.summary import Summary
from ...core.ingest.monitor import Snapshot
from ...core.session.live import Session
from ...view.folders import waiting_rows
from ...view.lines import Canvas, LazyRows, Line, Row, paragraph
from ...view.runs import run_line, run_note
from ..rows import Rows

_REFILTER_EVERY = 30  # seconds, for a filter that depends on the time


class RunList(Rows):
    PLACES = ("list", "run_list")

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Runs", id="runs", leads=True)
        self.listed: Sequence[Summary] = ()
        self.folds = Folds()
        self.filter_text = ""
        self._sort: Sort = "attention"
        self._filter = Query()
        self._fault: str | None = None
        self._snapshot = Snapshot()
        self._seen: dict[RunKey, int] = {}
        self._arranged_at = 0.0
        self._outlooks, self._searched = session.forecaster.outlooks, 0
        session.forecaster.follow()

    def update(self, snapshot: Snapshot) -> None:
        before, self._snapshot = self._snapshot, snapshot
        session = self._session
        learnt = session.forecaster.outlooks is not self._outlooks or session.searcher.batches != self._searched
        if snapshot.board is not before.board or not snapshot.runs or learnt:
            self._arrange()
        if snapshot.loaded:
            self.follows_first = False
        if len(self._seen) > len(snapshot.changed):
            self._seen = {key: serial for key, serial in self._seen.items() if key in snapshot.changed}

    def set_filter(self, text: str) -> None:
        """A filter that does not parse, as one half typed, leaves the list as it was."""
        self.filter_text = text
        try:
            self._filter, self._fault = self._session.setup.query(text), None
        except QueryError as error:
            self._fault = str(error)
        if not self._filter.looks_inside:
            self._session.searcher.forget()
        if self.subject and not text:
            self.unfold_to(self.subject)  # what the filter found stays selected
        self._arrange()
        self.select(self.key)

    def next_sort(self) -> None:
        sorts = get_args(Sort)
        self._sort = sorts[(sorts.index(self._sort) + 1) % len(sorts)]
        self._arrange()
        self.action_end(-1)

    def action_fold(self) -> None:
        """On one of a folder's executions, it folds that folder."""
        key = self.subject and not self.filter_text and (self.folds.folder_of(self.subject) or self.key)
        if isinstance(key, RunKey) and key in self.folds.campaigns:
            self.folds.unfolded ^= {key}
            self.select(key)
            self._arrange()

    def unfold_to(self, summary: Summary) -> None:
        if (key := self.folds.folder_of(summary)) and key not in self.folds.unfolded:
            self.folds.unfolded.add(key)
            self._arrange()

    def mark_seen(self) -> None:
        if isinstance(self.key, RunKey) and self.key in self._snapshot.changed:
            self._seen[self.key] = self._snapshot.changed[self.key]

    def tick(self) -> None:
        if self._filter.depends_on_time and self._now() - self._arranged_at > _REFILTER_EVERY:
            self._arrange()
        super().tick()

    def _arrange(self) -> None:
        snapshot, self._arranged_at = self._snapshot, self._now()
        searcher, stale_after = self._session.searcher, self._session.setup.config.stale_after
        self._outlooks, self._searched = self._session.forecaster.outlooks, searcher.batches
        ordered = snapshot.board.ranked_with(self._outlooks) if self._sort == "attention" else snapshot.newest
        matching = self._filter.select(ordered, self._arranged_at, stale_after, searcher.contents_of)
        self.listed = by_budget(matching) if self._sort == "budget" else matching
        if (
            not self.filter_text
        ):  # a filter lists the executions that match, and a folder's score would count only those
            self.listed = self.folds.arrange(self.listed)
        shown = f"{len(self.listed):,} of " * bool(self.filter_text) + f"{len(snapshot.runs):,}"
        sorting = f"{self._session.setup.key_map.key_of('sort')}: sorted by {self._sort}"
        state = f"looking inside {searcher.left:,} more" if searcher.left else sorting
        note: Line = [(self._fault, "bad")] if self._fault else [(state, "dim")]
        self.entitle([("Runs", ""), (f" {shown}", "dim")], note if snapshot.runs else ())
        self.show(self._rows)

    def _rows(self, canvas: Canvas) -> Sequence[Row]:
        runs = self._snapshot.runs
        if not runs:
            return waiting_rows(self._snapshot, self._session.setup, canvas)
        if not self.listed:
            hint = f"No run matches the filter. {canvas.key_of('back')} clears it.{self._filter.advice}"
            return list(paragraph([], "Searching…" if self._session.searcher.left else hint, canvas.width, "dim"))

        def row(summary: Summary) -> Row:
            return Row(partial(self._line, summary, canvas), summary.key, summary)

        def find(key: Hashable) -> Summary | None:
            return runs.get(key) or self.folds.rows.get(key) if isinstance(key, RunKey) else None

        return LazyRows(self.listed, row, find)

    def _line(self, summary: Summary, canvas: Canvas, now: float) -> Line:
        changed = summary.key != self.key and self._snapshot.changed.get(summary.key, 0) > self._seen.get(
            summary.key, 0
        )
        note = run_note(summary, canvas, now, self._outlooks.get(summary.key))
        if summary.key in self.folds.rows:
            summary = summary._replace(title=f"{'▾' if summary.key in self.folds.unfolded else '▸'} {summary.title}")
        elif not self.filter_text and self.folds.folder_of(summary):
            summary = summary._replace(title=f"  {summary.title}")
        return [("•" if changed else " ", "busy"), *run_line(summary, canvas.width - 1, now, canvas.stale_after, note)]
