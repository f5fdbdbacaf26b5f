"""The Runs tab: the list, and the panes of the selected run."""

import shlex
from functools import partial, partialmethod
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Vertical

from ...core.domain.attention import Pending, last_heard, pending_gates
from ...core.domain.folder_rows import folder_run
from ...core.domain.gate import Gate
from ...core.domain.past import ALL_PAST, PastSelection
from ...core.domain.summary import Summary
from ...core.gates.dispatch import Dispatcher
from ...core.session.inspection import Inspect, Inspection
from ...core.session.review import Review
from ...core.session.scope import Scope
from ...core.store.snapshot import Snapshot
from ...core.store.store import Store
from ...view.screen.empty import past_rows
from ..flows.deciding import Deciding
from ..flows.dismissing import Dismissing
from ..jobs import Job
from ..keys.bindings import bindings_at
from ..panes.run_list import RunList
from ..widgets.kit import WidgetKit
from ..widgets.rows import Rows
from .gates import GatesTab

if TYPE_CHECKING:
    from ...view.runs.sheets import Sheet
    from ..flows.comparing import Comparing
    from ..panes.replay import ReplayBanner
    from ..panes.run_panes import RunPanes

REOPEN_WITH_AGENTS = 100  # the app's return code, which asks that of the command that opened it
_AROUND_THE_RUNS = 6  # rows of the list: its frame, its header and its groups' headings
_WIDE, _SIDE_BY_SIDE = 110, 200  # cells: for the panes under a long list, and beside it
_LARGE = 100_000  # bytes of a run's document, beyond which reading it would hold up the next key
# Seconds for which the cursor rests on a run before it is read. It is painted first, and moving past costs nothing.
_REST, _REST_ON_LARGE = 0.035, 0.15
_PATIENCE = 0.1  # seconds for which the panes wait for transcripts. Longer ones are read on in such slices


def _rest_before_reading(summary: Summary) -> float:
    return _REST_ON_LARGE if summary.size > _LARGE else _REST


class RunsTab(GatesTab):
    BINDINGS = bindings_at("tab", "runs")

    def __init__(
        self,
        kit: WidgetKit,
        scope: Scope,
        store: Store,
        inspect: Inspect,
        review: Review,
        deciding: Deciding,
        dispatcher: Dispatcher,
        run_list: RunList,
        *,
        is_recording: bool,
    ) -> None:
        super().__init__(kit, scope, store, deciding)
        self._inspect, self._review, self._is_recording = inspect, review, is_recording
        self.list = self.leader = run_list
        self._left = Vertical(self.list, id="left")
        self._panes: RunPanes | None = None
        self._banner: ReplayBanner | None = None
        self._job, self._reading_on = Job(self), Job(self, holds_keys=False)
        self._dismissing = Dismissing(self, kit, dispatcher)
        self._comparing: Comparing | None = None
        self._asked: Summary | None = None
        self._live: Inspection | None = None
        self._minutes_stale: float | None = None  # the silence that the panes show. None unless the run is stale
        self._pressing: Pending | None = None
        self._pressing_in: Snapshot | None = None

    def compose(self) -> ComposeResult:
        yield self._left

    async def mount_panes(self) -> None:
        """They can wait until the list has been painted."""
        from ..panes.replay import ReplayBanner
        from ..panes.run_panes import RunPanes

        if self._panes:
            return
        panes = RunPanes(self.kit, self.store)
        banner = ReplayBanner(self.kit.clock, self.store, self._is_recording, self._show)
        await self.mount(banner, panes)
        self._panes, self._banner = panes, banner
        self.follow_selection()

    def update(self, snapshot: Snapshot) -> None:
        self.snapshot, self._pressing_in = snapshot, None
        self.set_class(not self.scope.whole.has_runs, "empty")
        self.list.update(snapshot)
        self._choose_layout()
        self.follow_selection()

    def _choose_layout(self) -> None:
        """The list goes above the panes, unless it is long and has room for its columns beside them, or for no panes.

        A filter that leaves few runs gives the rest of the list's room to the panes, unless they are beside it.
        """
        of_project, (width, height) = self.scope.of_project, self.app.size
        runs = len(of_project.runs) + (of_project.past.total if self.list.is_past_unfolded else 0)
        if self.scope.filter_text and width < _SIDE_BY_SIDE:
            runs = len(self.list.listed)
        is_long = runs + _AROUND_THE_RUNS > (height - 3) // 2
        is_above = not is_long or _WIDE <= width < _SIDE_BY_SIDE
        self.set_class(is_long, "long")
        self.set_class(is_above and not self.has_class("empty"), "stacked")

    @property
    def past_wanted(self) -> PastSelection | None:
        return ALL_PAST if self.list.is_past_unfolded else None

    def on_resize(self) -> None:
        self._choose_layout()

    def enter(self) -> None:
        self.remove_class("opened")
        self.screen.set_focus(self.list)

    def let_go(self) -> None:
        super().let_go()
        self._end_replay()

    def _end_replay(self) -> None:
        if self._banner:
            self._banner.end()

    @property
    def _replaying(self) -> bool:
        return bool(self._banner and self._banner.active)

    @property
    def inspection(self) -> Inspection | None:
        shown = self._panes.inspection if self._panes else None
        return shown if shown and shown.run.key == self.list.key else None

    def on_rows_moved(self, event: Rows.Moved) -> None:
        if event.rows is self.list:
            self._end_replay()
            self.follow_selection()

    def follow_selection(self) -> None:
        summary = self.list.subject
        self.list.mark_seen()
        if summary is None:
            self._job.cancel()
            self._asked = None
            self._arrive(None)
            if self._panes and self.list.is_on_fold:
                self._panes.explain("Past", past_rows)
            if self.has_class("opened"):
                self.enter()
        elif self._asked and self._asked.key == summary.key and not self.screen.is_active:
            pass  # a dialog covers the panes, and may be reading the same run
        elif summary is not self._asked and self._panes:
            rest = _rest_before_reading(summary) if self._asked and self._asked.key != summary.key else 0
            self._asked = summary
            folder = self.list.folder_rows.campaigns.get(summary.key)
            read = partial(self._read, summary)
            work = (lambda: Inspection(summary, folder_run(folder))) if folder else read
            self._job.ask(summary.key, work, self._arrive, after=rest)
        elif self._live and (self._live.run.gates or self._live.actions) and not self._replaying:
            self._show(None)  # a decision or an action may have moved on
        self.refresh_bindings()

    def _read(self, summary: Summary) -> Inspection:
        return self._review(self._inspect(summary), _PATIENCE)

    def _read_on(self, inspection: Inspection) -> None:
        """Reads the rest of long transcripts, for as long as the panes show this inspection."""

        def read() -> Inspection:
            reviewed = inspection
            while self._live is inspection and self.is_running and reviewed.work and not reviewed.work.is_read:
                reviewed = self._review(inspection, _PATIENCE)
            return reviewed

        self._reading_on.ask(object(), read, lambda read: self._arrive(read) if self._live is inspection else None)

    def _arrive(self, inspection: Inspection | None) -> None:
        before, self._live = self._live, inspection
        if inspection and not inspection.loaded and before and before.loaded and before.run.key == inspection.run.key:
            # Its file is mid-write. Only one that stays broken is worth a notice.
            self._live = before._replace(trouble=inspection.trouble if inspection.summary.held else None)
        elif inspection and inspection.work and not inspection.work.is_read:
            self._read_on(inspection)
        if not self._replaying:
            self._show(None)

    def _show(self, version: Inspection | None) -> None:
        """Fills the panes with a recorded version, or with None the live run."""
        if self._panes:
            self.set_class(version is not None, "replaying")
            self._panes.describe(version or self._live)
            if version and self.screen.has_class("narrow"):
                self._open_panes()
        self.refresh_bindings()

    def tick(self) -> None:
        super().tick()
        if self._panes and self._panes.display:
            self._panes.activity.look_for_more()
        # What the panes say of a running run depends on the time: it may have gone stale.
        if self._live and self._live.run.status == "running" and not self._replaying:
            now = self._live.summary.own_time(self.kit.clock())
            silent_for = now - last_heard(self._live.summary, now)
            minutes = silent_for // 60 if silent_for > self.kit.stale_after else None
            if minutes != self._minutes_stale:
                self._minutes_stale = minutes
                self._show(None)

    @property
    def gate(self) -> Pending | None:
        """A row may show a gate before the panes do, since reading a run on another machine takes a while."""
        in_panes = self.inspection.summary if self.inspection else None
        summary = in_panes if in_panes and in_panes.gate_summaries else self.list.subject
        if summary is None or self._replaying:
            return None
        if isinstance(subject := self.subject, Gate):
            pending = summary.gate(subject.id)
            return Pending(summary, pending) if pending else None
        return self._most_pressing_gate(summary)

    def _most_pressing_gate(self, summary: Summary) -> Pending | None:
        """It is kept, since the footer asks for each of its keys. A gate's expiry brings a new snapshot."""
        snapshot, now = self.kit.snapshot(), self.kit.clock()
        if self._pressing is None or self._pressing.summary is not summary or self._pressing_in is not snapshot:
            gates = pending_gates([summary], now)
            self._pressing = min(gates, key=lambda one: (one.expired(now), snapshot.is_claimed(one)), default=None)
            self._pressing_in = snapshot
        return self._pressing

    def to_copy(self) -> str | None:
        inspection, gate = self.inspection, self.gate
        if inspection is None:
            return None
        command = inspection.approve_command(gate.gate.id) if gate else None
        if inspection.next_command and (not command or (self._panes and self._panes.phases.has_focus)):
            command = inspection.next_command
        return command.to_paste if command else shlex.quote(gate.gate.id if gate else inspection.run.key.id)

    def action_copy(self) -> None:
        """In the panes it copies the run's report, unless the pane shows a command."""
        from ..dialogs.copied import copy_report

        inspection, panes = self.inspection, self._panes
        if inspection and panes and panes.has_focus_within and not panes.approvals.has_focus:
            shows_command = panes.phases.has_focus and (inspection.next_command or self.gate)
            if not shows_command:
                copy_report(self, self.kit, inspection)
                return
        super().action_copy()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "dismiss":
            return not self._replaying and self._dismissing.is_possible(self.list.selected_runs)
        if action == "baseline":
            return self.list.subject is not None and not self._replaying
        if action == "activity" and self._replaying:  # its events are today's
            return False
        if action == "replay_older":
            return self.list.subject is not None
        if action == "replay_newer":
            return self._replaying
        if action == "sort":
            return self.snapshot.has_runs and not (self._replaying or self.has_class("opened"))
        return super().check_action(action, parameters)

    def sheet(self) -> "Sheet | None":
        from ...view.runs.sheets import sheet_of

        return sheet_of(self.inspection if self.list.has_focus else self.subject)

    def _open_panes(self) -> None:
        if self._panes and not self._panes.has_focus_within:
            self.screen.minimize()
            self.add_class("opened")
            self.screen.set_focus(self._panes.first)

    def can_inspect(self) -> bool:
        if self.list.agents_on_offer:
            return True
        return super().can_inspect() or (self.list.has_focus and self.list.is_on_fold)

    def action_inspect(self) -> None:
        from ...view.runs.work import Answer, Diffs, Failures
        from ..dialogs.work import WorkDialog

        if self.list.agents_on_offer:
            self.app.exit(return_code=REOPEN_WITH_AGENTS)
        elif self.list.has_focus and self.list.is_on_fold:
            self.list.action_fold()
        elif self.list.has_focus and self.screen.has_class("narrow"):
            self._open_panes()
        elif isinstance(subject := self.subject, Gate) and self.inspection:
            self.inspect_gate(self.inspection, subject.id)
        elif isinstance(subject, Answer | Diffs | Failures) and self.inspection:
            self.app.push_screen(WorkDialog(self.kit, subject, self.inspection.summary.title))
        else:
            super().action_inspect()

    @property
    def can_filter(self) -> bool:
        return not self._replaying

    @property
    def can_go_back(self) -> bool:
        return self._replaying or not self.list.has_focus

    def go_back(self) -> None:
        if self._replaying:
            self._end_replay()
        else:
            self.enter()

    def action_dismiss(self) -> None:
        self._dismissing.toggle(self.list.subject.title, self.list.selected_runs)

    def select(self, summary: Summary) -> None:
        self.list.unfold_to(summary)
        self.list.select(summary.key)

    def action_sort(self) -> None:
        self.list.next_sort()

    def action_baseline(self) -> None:
        from ..flows.comparing import Comparing

        if summary := self.list.subject:
            self._comparing = self._comparing or Comparing(self, self.kit, self.store)
            self._comparing.compare_with_another(summary, self.scope.select)

    def _replay(self, back: int) -> None:
        if self._banner and self.list.subject:
            self.screen.minimize()
            self._banner.step(self.list.subject, back)

    action_replay_older = partialmethod(_replay, 1)
    action_replay_newer = partialmethod(_replay, -1)
