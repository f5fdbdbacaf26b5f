"""The Approvals tab: one inbox for every run's gates."""

import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal

from ...core.domain.attention import GateKey, Pending
from ...core.domain.decisions import Decision
from ...core.domain.summary import GateSummary, Summary
from ...core.gates.commands import Action
from ...core.gates.decision_log import DecisionLog
from ...core.session.inspection import Inspect, Inspection
from ...core.session.scope import Scope
from ...core.store.history.database import DatabaseError
from ...core.store.snapshot import Snapshot
from ...core.store.store import Store
from ...view.gates.decisions import decision_rows
from ...view.gates.inbox import decided_table, inbox_table
from ...view.gates.requests import glance_rows, own_terminal_rows, setting_rows
from ...view.runs.sheets import Sheet
from ...view.screen.empty import NO_GATES, lack_rows
from ...view.screen.scope import nothing_matches
from ...view.text.lines import Canvas, Row, Span, fixed
from ..flows.deciding import Deciding
from ..jobs import Job
from ..keys.bindings import bindings_at
from ..panes.activity import ActivityPane
from ..widgets.kit import WidgetKit
from ..widgets.rows import Rows
from .gates import GatesTab

_RECENT = 100
_FRAME, _LEAST_ACTIVITY = 2, 6  # rows
_SETTLED_AFTER = 3  # seconds. Claude Code says that it waits a moment before its hook asks, and after it has an answer


class _RunReader:
    """Reads the run of a list's selected row in the background, and calls `then` when it has."""

    def __init__(self, tab: GatesTab, inspect: Inspect, then: Callable[[], object]) -> None:
        self._inspect, self._job, self._then = inspect, Job(tab), then
        self._asked: Summary | None = None
        self._read: Inspection | None = None

    def follow(self, summary: Summary | None) -> None:
        if summary and summary is not self._asked:
            self.read_again(summary, lambda _: None)

    def read_again(self, summary: Summary, use: Callable[[Inspection], object]) -> None:
        def arrive(inspection: Inspection) -> None:
            self._read = inspection
            self._then()
            use(inspection)

        self._asked = summary
        self._job.ask(summary.key, partial(self._inspect, summary), arrive)

    def inspection_of(self, summary: Summary | None) -> Inspection | None:
        """None until that run has been read."""
        return self._read if summary and self._read and self._read.run.key == summary.key else None


class ApprovalsTab(GatesTab):
    BINDINGS = bindings_at("tab", "approvals")

    def __init__(
        self, kit: WidgetKit, scope: Scope, store: Store, inspect: Inspect, deciding: Deciding, log: DecisionLog
    ) -> None:
        super().__init__(kit, scope, store, deciding)
        self._decision_log, self._reading_decision = log, Job(self)
        self._inbox = self.leader = Rows(kit, "Waiting", id="inbox", leads=True)
        self._decided = Rows(kit, "Decided", id="decided")
        self._request = Rows(kit, "Request", id="preview")
        self._setting = Rows(kit, "How to answer", id="context")
        self._selected = Horizontal(self._request, self._setting, id="selected")
        self._activity = ActivityPane(kit, store)
        self._activity.can_focus = self._activity.display = False  # the log's own key opens it whole
        self._activity.entitle([("What led to it", "")])
        self._gate_run = _RunReader(self, inspect, self._describe)
        self._decided_run = _RunReader(self, inspect, self.refresh_bindings)
        self._marked: dict[GateKey, GateSummary] = {}  # each as it was when it was marked
        self._listed: list[Pending | Summary] = []
        self._elsewhere: list[Summary] = []
        self._left_on: object = None  # the key of the decided gate that has the cursor, for want of one that waits
        self._described_gate: object = None  # the key of the one in the two panes
        self._described_from: object = None  # all else that they were made from

    def compose(self) -> ComposeResult:
        yield self._inbox
        yield self._selected
        yield self._activity
        yield self._decided

    def update(self, snapshot: Snapshot) -> None:
        board, decisions = snapshot.board, self.kit.snapshot().decisions
        self.snapshot = snapshot
        risks = {pending.key: pending.gate.risks for pending in board.gates}  # a late preview may bring one
        self._marked = {key: gate for key, gate in self._marked.items() if risks.get(key) == gate.risks}
        self._elsewhere = self._settled_elsewhere()
        listed = self._to_list()
        if listed != self._listed or not listed:
            self._listed = listed
            self._inbox.show(self._inbox_rows)
        if (pending := self._selected_gate) and pending.key == self._left_on:
            self._move_on([pending])
        if snapshot.loaded:
            self._inbox.follows_first = False
        self._show_marks()
        narrowed = self.scope.is_narrowed
        decided = [made for made in decisions.all if snapshot.find(made.key)] if narrowed else decisions.all
        self._decided.follows_first = not self._decided.has_focus
        self._decided.entitle([("Decided", ""), (f" {len(decided):,}", "dim")])
        self._decided.show(partial(decided_table, decided[-_RECENT:]))
        self.set_class(not listed, "empty")
        self.set_class(not decided, "undecided")
        if not listed and (self._request.has_focus or self._setting.has_focus):
            self.enter()
        self.on_rows_moved()

    def tick(self) -> None:
        super().tick()
        if self._activity.display:
            self._activity.look_for_more()
        if self._inbox_summary and not self._gate_run.inspection_of(self._inbox_summary):  # a huge run takes seconds
            self._request.show(lambda _: [fixed(("Reading its run…", "dim"))])
            self._share_room()
        if self._settled_elsewhere() != self._elsewhere:
            self.update(self.snapshot)

    def _settled_elsewhere(self) -> list[Summary]:
        """The runs that wait in their own terminals, apart from those whose gate may be just coming or going."""
        snapshot, settled = self.snapshot, self.kit.clock() - _SETTLED_AFTER
        just_decided = {made.key for made in snapshot.decisions.all[-_RECENT:] if made.at > settled}
        return [run for run in snapshot.in_own_terminals if run.updated_here < settled and run.key not in just_decided]

    def _to_list(self) -> list[Pending | Summary]:
        """The gates that wait, the runs that wait in their own terminals, and then the gates that need nobody."""
        waiting = self.snapshot.waiting_gates
        keys = {pending.key for pending in waiting}
        others = (pending for pending in self.snapshot.board.gates if pending.key not in keys)
        return [*waiting, *self._elsewhere, *others]

    def _inbox_rows(self, canvas: Canvas) -> Sequence[Row]:
        scope = self.scope
        rows = inbox_table(self._listed, canvas, lambda key: key in self._marked)
        if rows or scope.whole.board.gates:
            return rows or nothing_matches(scope, "gate", canvas)
        return lack_rows(NO_GATES._replace(ways=()) if self.kit.snapshot().decisions.all else NO_GATES, canvas)

    def _show_marks(self) -> None:
        board, marked = self.snapshot.board, len(self._marked)
        now, unheard = self.kit.clock(), self.kit.snapshot().unheard
        expired = {pending.key for pending in board.gates if pending.expired(now)}
        open_keys = {pending.key for pending in board.gates} - expired
        answered = open_keys & self.snapshot.answered
        abandoned = (open_keys & unheard) - answered
        title: list[Span] = [("Waiting", ""), (f" {len(open_keys - answered - abandoned):,}", "dim")]
        if elsewhere := sum(isinstance(item, Summary) for item in self._listed):
            title.append((f" · {elsewhere:,} in another terminal", "warn"))
        for word, keys in (("answered", answered), ("expired", expired), ("abandoned", abandoned)):
            if keys:
                title.append((f" · {len(keys):,} {word}", "dim"))
        if marked:
            title.append((f" · {marked:,} marked", "busy"))
        self._inbox.entitle(title)
        self._inbox.tick()
        self.refresh_bindings()

    def action_mark(self) -> None:
        if (pending := self.gate) and not self._marked.pop(pending.key, None):
            self._marked[pending.key] = pending.gate
        self._inbox.action_move_down()
        self._show_marks()

    @property
    def _without_risk(self) -> list[Pending]:
        return [pending for pending in self.snapshot.waiting_gates if not pending.gate.risks]

    def action_mark_all(self) -> None:
        self._marked = {pending.key: pending.gate for pending in self._without_risk} | self._marked
        self._show_marks()

    @property
    def can_go_back(self) -> bool:
        return bool(self._marked)

    def go_back(self) -> None:
        self._marked = {}
        self._show_marks()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "mark":
            return self.gate is not None and (self.gate.key in self._marked or self.has_live_gate)
        if action == "mark_all":
            return not self._decided.has_focus and bool(self._without_risk)
        if action == "approve_always" and self._marked:
            return False
        if action in ("approve", "deny") and self._marked:
            return not self._decided.has_focus
        return super().check_action(action, parameters)

    def decide(self, action: Action) -> None:
        """Decides the marked gates, or with none the selected one. Only that one is ever handed back."""
        gates = [Pending(p.summary, self._marked[p.key]) for p in self.snapshot.board.gates if p.key in self._marked]
        if gates and action != "hand_back":
            self.deciding.ask_to_decide(self, gates, action, then=partial(self._after_marked, gates))
        else:
            super().decide(action)

    def decide_gate(self, pending: Pending, action: Action) -> None:
        self.deciding.ask_to_decide(self, [pending], action, then=partial(self._move_on, [pending]))

    def _after_marked(self, decided: Sequence[Pending]) -> None:
        self.go_back()
        self._move_on(decided)

    def _move_on(self, decided: Sequence[Pending]) -> None:
        """Takes the cursor to the next gate that waits, or round to the first. With none, it goes when one comes."""
        done, keys = {pending.key for pending in decided}, [pending.key for pending in self.snapshot.waiting_gates]
        here = next((index for index, key in enumerate(keys) if key == self._inbox.key), 0)
        following = next((key for key in [*keys[here:], *keys[:here]] if key not in done), None)
        self._left_on = self._inbox.key if following is None else None
        if following:
            self._inbox.select(following)

    def on_rows_moved(self) -> None:
        self._gate_run.follow(self._inbox_summary)
        self._decided_run.follow(self._decided_summary)
        self._describe()

    on_descendant_focus = on_rows_moved

    def _describe(self) -> None:
        pending, snapshot = self._selected_gate, self.kit.snapshot()
        inspection = self._gate_run.inspection_of(self._inbox_summary)
        gate = inspection.run.gate(pending.gate.id) if inspection and pending else None
        made_from = (id(inspection), snapshot.decisions, snapshot.unheard)
        anew = self._inbox.key != self._described_gate
        if anew or made_from != self._described_from:
            self._described_gate, self._described_from = self._inbox.key, made_from
            for pane, rows in ((self._request, glance_rows), (self._setting, setting_rows)):
                pane.clock_ahead = inspection.summary.clock_ahead if inspection else 0
                pane.show(partial(rows, inspection, gate) if inspection and gate else lambda _: (), anew=anew)
            if inspection and not pending:
                self._request.show(partial(own_terminal_rows, inspection), anew=anew)
        self._activity.follow(inspection if inspection and inspection.loaded and self._is_roomy else None)
        self._share_room()
        self.refresh_bindings()

    @property
    def _is_roomy(self) -> bool:
        return not (self.screen.has_class("short") or self.screen.has_class("narrow"))

    def _share_room(self) -> None:
        """The run's latest events get the rows that a short request leaves blank."""
        needed = max(len(self._request.rows), len(self._setting.rows)) + _FRAME
        room = self.size.height - sum(pane.outer_size.height for pane in (self._inbox, self._decided) if pane.display)
        has_events = bool(self._listed and self._activity.rows)
        self._activity.display = has_events and room - needed >= _LEAST_ACTIVITY
        self._activity.styles.max_height = self._activity.wanted_rows + _FRAME
        is_half_empty = self._is_roomy and 2 * needed <= room
        self._selected.styles.height = needed if self._activity.display or is_half_empty else "1fr"

    def on_rows_rebuilt(self) -> None:
        self.call_after_refresh(self._share_room)

    def on_resize(self) -> None:
        self._describe()

    @property
    def _selected_gate(self) -> Pending | None:
        return item if isinstance(item := self._inbox.subject, Pending) else None

    @property
    def _inbox_summary(self) -> Summary | None:
        item = self._inbox.subject
        return item.summary if isinstance(item, Pending) else item

    @property
    def _decided_summary(self) -> Summary | None:
        """The run of the decision that has the focus, unless that run has gone."""
        decision = self._decided.subject if self._decided.has_focus else None
        return self.snapshot.runs.get(decision.key) if decision else None

    @property
    def inspection(self) -> Inspection | None:
        if self._decided.has_focus:
            return self._decided_run.inspection_of(self._decided_summary)
        return self._gate_run.inspection_of(self._inbox_summary)

    @property
    def is_reading_run(self) -> bool:
        summary = self._decided_summary if self._decided.has_focus else self._inbox_summary
        return summary is not None and self.inspection is None

    @property
    def gate(self) -> Pending | None:
        return None if self._decided.has_focus else self._selected_gate

    def to_copy(self) -> str | None:
        if isinstance(decision := self.subject, Decision):
            return decision.command.to_paste
        if not self.gate or not self.inspection:
            return None
        command = self.inspection.approve_command(self.gate.gate.id)
        return command.to_paste if command else shlex.quote(self.gate.gate.id)

    def can_inspect(self) -> bool:
        return self.gate is not None or not isinstance(self.subject, Summary | None)

    def action_inspect(self) -> None:
        if pending := self.gate:
            self._gate_run.read_again(pending.summary, partial(self._open, pending))
        elif isinstance(decision := self.subject, Decision):
            self._reading_decision.ask(decision.id, partial(self._sheet_of, decision), self._open_decision)
        else:
            super().action_inspect()

    def _sheet_of(self, decision: Decision) -> Sheet:
        with suppress(DatabaseError):  # Problems says what is wrong with history
            (decision,) = self._decision_log.whole([decision])
        return Sheet("Decision", partial(decision_rows, decision))

    def _open_decision(self, sheet: Sheet) -> None:
        if self.screen.is_active and self.display:
            self.open_sheet(sheet)

    def _open(self, pending: Pending, inspection: Inspection) -> None:
        if self.screen.is_active and self.display:
            self.inspect_gate(inspection, pending.gate.id)
