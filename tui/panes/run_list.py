"""The list of runs: sorted, folded, and marked where they changed."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import pairwise
from operator import attrgetter
from typing import get_args

from textual.message import Message

from ...core.agents.installed import unfollowed_agents
from ...core.domain.attention import condition_of, is_at_rest
from ...core.domain.folder_rows import FolderRows
from ...core.domain.past import ALL_PAST
from ...core.domain.query import Sort, highest_first
from ...core.domain.run import RunKey
from ...core.domain.summary import Summary
from ...core.domain.usual import seconds_of, seconds_so_far
from ...core.session.scope import Scope
from ...core.session.setup import Setup
from ...core.store.searching import Searcher
from ...core.store.snapshot import Snapshot
from ...view.runs.run_list import GROUPS, PAST, Group, RunTable, budget_title, group_heading, past_heading
from ...view.screen.empty import waiting_rows
from ...view.screen.scope import nothing_matches
from ...view.text.columns import Headed
from ...view.text.lines import Canvas, LazyRows, Line, Row, paragraph
from ..keys.bindings import bindings_at
from ..widgets.kit import WidgetKit
from ..widgets.rows import Rows


class RunList(Rows):
    BINDINGS = bindings_at("list", "run_list")

    class PastFolded(Message):
        """The past runs have been folded or unfolded."""

    def __init__(self, kit: WidgetKit, scope: Scope, setup: Setup, searcher: Searcher) -> None:
        super().__init__(kit, "Runs", id="runs", leads=True)
        self.listed: Sequence[Summary] = ()
        self.folder_rows = FolderRows()
        self.is_past_unfolded = False
        self._past_start = self._past_count = 0  # their first row, and how many there are
        self._scope, self._setup, self._searcher = scope, setup, searcher
        self._was_filtered = False
        self._shown_for = scope.shown_for
        self._sort: Sort = "attention"
        self._snapshot = Snapshot()
        self._groups: list[tuple[int, Group, int]] = []  # each one's first row, and how many runs it has
        self._seen: dict[RunKey, int] = {}
        self._outlooks = kit.snapshot().outlooks

    def update(self, snapshot: Snapshot) -> None:
        before, self._snapshot = self._snapshot, snapshot
        is_filtered = bool(self._scope.filter_text)
        if self.subject and self._was_filtered and not is_filtered:
            self.folder_rows.arrange(snapshot.newest)
            self.unfold_to(self.subject)  # what the filter found stays selected
        has_new_outlooks = self.kit.snapshot().outlooks is not self._outlooks
        has_new_runs = snapshot.board is not before.board or not snapshot.runs
        has_new_runs |= snapshot.past.runs is not before.past.runs or (snapshot.past.total, snapshot.past.included) != (
            before.past.total,
            before.past.included,
        )
        selected, selected_runs = self.key, self.selected_runs
        if has_new_runs or has_new_outlooks or is_filtered != self._was_filtered:
            self._arrange()
        elif snapshot.sending != before.sending or snapshot.decisions is not before.decisions:
            self.show(self._rows)  # or a gate that was just confirmed would go on looking undecided
        if self._shown_for != self._scope.shown_for and self.key != selected:
            self.action_end(-1)  # the first match, and not whichever has come to be on the same line
        elif self.key != selected and not (self.follows_first or is_filtered):
            self._select_row_of(selected_runs)
        self._shown_for = self._scope.shown_for
        if is_filtered or self._was_filtered:
            self.follows_first = False
        self._was_filtered = is_filtered
        if snapshot.loaded and all(host.is_answering or host.trouble for host in snapshot.health.hosts.values()):
            self.follows_first = False
        if len(self._seen) > len(snapshot.changed):
            self._seen = {key: serial for key, serial in self._seen.items() if key in snapshot.changed}

    def _select_row_of(self, runs: Sequence[Summary]) -> None:
        """The cursor stays with a run that is folded into its folder's row, or is the last one left of a folder."""
        for run in runs:
            if present := self._snapshot.runs.get(run.key):
                self.select(self.folder_rows.folder_of(present) or present.key)
                return

    @property
    def selected_runs(self) -> Sequence[Summary]:
        """The selected run, or the executions that a folder's row stands for."""
        if self.subject is None:
            return ()
        folder = self.folder_rows.campaigns.get(self.subject.key)
        return folder.members if folder else [self.subject]

    def next_sort(self) -> None:
        sorts = get_args(Sort)
        self._sort = sorts[(sorts.index(self._sort) + 1) % len(sorts)]
        self._arrange()
        self.action_end(-1)

    @property
    def is_on_fold(self) -> bool:
        """Whether the cursor is on a row that stands for others."""
        return self.key == PAST or self.key in self.folder_rows.campaigns

    def _fold_past(self, is_unfolded: bool) -> None:
        self.is_past_unfolded = is_unfolded
        self._arrange()
        self.post_message(self.PastFolded())

    def action_fold(self) -> None:
        """On one of a folder's executions, it folds that folder, and on a past run the past."""
        if self._scope.filter_text:
            return
        if self.key == PAST or (self.subject and self._is_among_past(self.subject)):
            self.select(PAST)
            self._fold_past(not self.is_past_unfolded)
            return
        if self.subject is None:
            return
        key = self.folder_rows.folder_of(self.subject) or self.key
        if isinstance(key, RunKey) and key in self.folder_rows.campaigns:
            self.folder_rows.unfolded ^= {key}
            self.select(key)
            self._arrange()

    def _is_among_past(self, summary: Summary) -> bool:
        """A past failure that needs the user is listed with the others that do."""
        return summary.is_past and not (self._sort == "attention" and self.kit.attention_of(summary))

    def unfold_to(self, summary: Summary) -> None:
        if self._is_among_past(summary) and not self.is_past_unfolded:
            self._fold_past(True)
        if (key := self.folder_rows.folder_of(summary)) and key not in self.folder_rows.unfolded:
            self.folder_rows.unfolded.add(key)
            self._arrange()

    def mark_seen(self) -> None:
        if isinstance(self.key, RunKey) and self.key in self._snapshot.changed:
            self._seen[self.key] = self._snapshot.changed[self.key]

    def _arrange(self) -> None:
        snapshot, scope, searcher = self._snapshot, self._scope, self._searcher
        self._outlooks = self.kit.snapshot().outlooks
        ordered = snapshot.board.ranked_with(self._outlooks) if self._sort == "attention" else snapshot.newest
        self.listed = self._sorted(ordered)
        # A filter lists the executions that match, and a folder's score would count only those.
        if not scope.filter_text:
            self.listed = self.folder_rows.arrange(self.listed)
        self._groups = list(self._find_groups(ordered)) if self._sort == "attention" else []
        self._add_past()
        shown = f"{len(scope.of_project.runs):,}"
        if scope.filter_text:
            shown = f"{len(self.listed):,} of {len(scope.of_project.runs) + scope.of_project.past.total:,}"
        order = budget_title(self.listed) if self._sort == "budget" else self._sort
        sorting = f"{self.kit.key_map.key_of('sort')}: sorted by {order}"
        state = f"looking inside {searcher.left:,} more" if searcher.left else sorting
        self.entitle([("Runs", ""), (f" {shown}", "dim")], [(state, "dim")] if scope.whole.has_runs else ())
        self.show(self._rows)

    def _sorted(self, runs: Sequence[Summary]) -> Sequence[Summary]:
        now = self.kit.clock()

        def duration(run: Summary) -> float | None:
            if is_at_rest(run):
                return seconds_of(run)
            own_time = run.own_time(now)
            return seconds_so_far(run, condition_of(run, own_time, self.kit.stale_after), own_time)

        figures = {"budget": attrgetter("budget_used"), "cost": attrgetter("cost"), "duration": duration}
        return highest_first(runs, figures[self._sort]) if self._sort in figures else runs

    def _add_past(self) -> None:
        past, urgent = self._snapshot.past, self._snapshot.board.urgent if self._sort == "attention" else ()
        listed_above = {summary.key for summary, _ in urgent if summary.is_past}
        self._past_start, self._past_count = len(self.listed), past.total - len(listed_above)
        if (self.is_past_unfolded or self._scope.filter_text) and past.includes(ALL_PAST):
            runs = past.newest
            if listed_above:
                runs = [summary for summary in runs if summary.key not in listed_above]
            self.listed = [*self.listed, *self._sorted(runs)]

    def _past_heading(self, canvas: Canvas) -> Row:
        is_unfolded, note = self.is_past_unfolded or bool(self._scope.filter_text), ""
        if not self._scope.filter_text:
            note = f"{canvas.key_of('fold')} {'folds' if is_unfolded else 'unfolds'} them"
            if is_unfolded and not self._snapshot.past.includes(ALL_PAST):
                note = "reading…"
        return past_heading(self._past_count, is_unfolded, note, canvas.width)

    def _find_groups(self, ranked: Sequence[Summary]) -> Iterator[tuple[int, Group, int]]:
        """The board ranks the runs that need attention first and the active ones next, so its counts are the bounds."""
        board = self._snapshot.board
        bounds = [0, len(board.urgent), len(board.urgencies)]
        starts = bounds if self._scope.filter_text else [self.folder_rows.rows_taken_by(ranked[:end]) for end in bounds]
        spans = zip(GROUPS, pairwise([*starts, len(self.listed)]), pairwise([*bounds, len(ranked)]), strict=True)
        return ((start, group, last - first) for group, (start, end), (first, last) in spans if end > start)

    @cached_property
    def _unfollowed_agents(self) -> Mapping[str, str]:
        return unfollowed_agents(self._setup.homes)

    @property
    def agents_on_offer(self) -> Mapping[str, str]:
        """The coding agents that the empty screen offers to follow."""
        whole = self._scope.whole
        return self._unfollowed_agents if whole.loaded and not whole.has_runs else {}

    def _rows(self, canvas: Canvas) -> Sequence[Row]:
        snapshot, scope = self._snapshot, self._scope
        if not scope.whole.has_runs:
            return waiting_rows(snapshot, self._setup, self.agents_on_offer, canvas)
        is_past_coming = scope.is_narrowed and scope.whole.past.total and not snapshot.past.includes(ALL_PAST)
        if not self.listed and (self._searcher.left or is_past_coming):
            return list(paragraph([], "Searching…", canvas.width, "dim"))
        if not self.listed and not self._past_count:
            return nothing_matches(scope, "run", canvas)

        table = RunTable(self.listed, canvas, self.kit.attention_of, self._sort)

        def row(summary: Summary) -> Row:
            return Row(partial(self._line, summary, table), summary.key, summary)

        def find(key: Hashable) -> Summary | None:
            if not isinstance(key, RunKey):
                return None
            return snapshot.find(key) or self.folder_rows.rows.get(key)

        headings = [(start, group_heading(group, size, canvas.width)) for start, group, size in self._groups]
        if self._past_count:
            headings.append((self._past_start, self._past_heading(canvas)))
        return Headed([table.header], LazyRows(self.listed, row, find), headings)

    def _line(self, summary: Summary, table: RunTable, now: float) -> Line:
        key = summary.key
        changed = key != self.key and self._snapshot.changed.get(key, 0) > self._seen.get(key, 0)
        if key in self.folder_rows.rows:
            arrow = "▾" if key in self.folder_rows.unfolded else "▸"
            members = self.folder_rows.campaigns[key].members
            summary = summary.replace(title=f"{arrow} {summary.title} ({len(members):,} runs)")
        elif not self._scope.filter_text and self.folder_rows.folder_of(summary):
            summary = summary.replace(title=f"  {summary.title}")
        return table.line(summary, now, self._outlooks.get(summary.key), changed)
