"""The Spend tab: the totals, and for the selected one its days, its costliest runs and what has no price."""

from functools import partial
from typing import get_args

from textual.app import ComposeResult
from textual.containers import Container, Vertical

from ...core.domain.past import ALL_PAST, PastSelection
from ...core.domain.query import term_for
from ...core.domain.spend.totals import Breakdown, Grouping, Spend, Total, break_down
from ...core.domain.summary import Summary
from ...core.session.scope import Scope
from ...core.store.snapshot import Snapshot
from ...view.screen.empty import NO_SPEND, lack_rows
from ...view.screen.scope import nothing_matches
from ...view.spend import totals as view
from ...view.spend.chart import chart_rows
from ...view.text.lines import Span, separated
from ..jobs import Job
from ..keys.bindings import bindings_at
from ..widgets.kit import WidgetKit
from ..widgets.rows import Rows
from .base import ShowRuns, Tab

_RUNS_A_SECOND = 5_000  # with more runs than this, the sums follow changes less often, to leave the CPU free


class SpendTab(Tab):
    BINDINGS = bindings_at("tab", "spend")

    def __init__(self, kit: WidgetKit, scope: Scope) -> None:
        super().__init__(kit, scope)
        self._chart = Rows(kit, id="days")
        self._totals = Rows(kit, "Spend", id="totals", leads=True)
        self._costliest = Rows(kit, "Costliest runs", id="costliest")
        self._unpriced = Rows(kit, id="unpriced")
        self._unpriced.display = False
        self._chart.can_focus = False
        self._adding, self._breaking_down = Job(self), Job(self)
        self._by: Grouping = "day"
        self._spend: Spend | None = None
        self._added: Snapshot | None = None  # the last one whose sums were asked for
        self._counted = Snapshot()  # the one that `_spend` was made from
        self._seconds_to_rest = 0
        self._narrowed_by: object = None
        self.add_class("empty")

    def compose(self) -> ComposeResult:
        yield self._chart
        yield Container(self._totals, Vertical(self._costliest, self._unpriced, id="beside"), id="sums")

    @property
    def past_wanted(self) -> PastSelection:
        return ALL_PAST

    def enter(self) -> None:
        self.screen.set_focus(self._totals)

    def let_go(self) -> None:
        """The figures stay, to be shown until they have been added up again."""
        super().let_go()
        self._adding.cancel()
        self._breaking_down.cancel()
        self._seconds_to_rest, self._counted = 0, Snapshot()
        self._added = Snapshot() if self._spend else None
        if self._spend:
            self._spend = self._spend.without_members()
            self._show_totals()

    def update(self, snapshot: Snapshot) -> None:
        scope = self.scope
        if scope.shown_for != self._narrowed_by:
            self._narrowed_by, self._seconds_to_rest = scope.shown_for, 0
        self.snapshot = snapshot
        self._add_up_if_due()
        self._entitle()
        if not scope.of_project.has_runs:
            self._show_totals()

    def tick(self) -> None:
        self._seconds_to_rest = max(self._seconds_to_rest - 1, 0)
        self._add_up_if_due()
        super().tick()

    def _add_up_if_due(self) -> None:
        if self._added and self.snapshot.loaded and not self.snapshot.past.includes(ALL_PAST):
            return  # the last sums stay until the past has come again
        if self._added is None or (not self.snapshot.has_runs_of(self._added) and not self._seconds_to_rest):
            scope = self.scope
            snapshot = self._added = self.snapshot
            self._seconds_to_rest = (len(scope.of_project.runs) + len(scope.of_project.past.runs)) // _RUNS_A_SECOND
            self._adding.ask(self._by, scope.spending(self._by), partial(self._arrive, snapshot))

    def _arrive(self, snapshot: Snapshot, spend: Spend) -> None:
        regrouped = self._spend is None or self._spend.by != spend.by
        self._spend, self._counted = spend, snapshot
        self._show_totals(anew=regrouped)
        self._entitle()
        self._follow_selection()

    def _show_totals(self, anew: bool = False) -> None:
        """A run that the filter hides in other tabs may still have spending that it names."""
        spend, runs = self._spend, self.scope.of_project.has_runs
        self.set_class(not (spend and spend.rows and runs), "empty")
        if not runs and self.scope.whole.has_runs:
            self._totals.show(partial(nothing_matches, self.scope, "run"))
        elif not runs:
            self._totals.show(partial(lack_rows, NO_SPEND))
        elif spend and spend.rows:
            self._totals.show(partial(view.total_rows, spend), anew=anew)
        elif spend and self.scope.is_narrowed:
            lacking = "run with tokens or cost" if self.snapshot.has_runs else "run"
            self._totals.show(partial(nothing_matches, self.scope, lacking))
        elif spend:
            self._totals.show(partial(lack_rows, NO_SPEND, remark=view.silent_runs_found(spend)))

    def _caveat(self) -> str:
        """Why the sums on screen may be wrong."""
        snapshot, counted = self.snapshot, self._counted
        is_behind = _is_reading(counted) and not counted.has_runs_of(snapshot)
        if _is_reading(snapshot) or is_behind:
            return "Incomplete: still reading"
        problems = self.scope.of_project.problems  # a file that cannot be read may hold a run that matches
        if problems:
            return view.incomplete(problems)
        return view.undated(self._spend) if self._spend else ""

    def _entitle(self) -> None:
        by, caveat = self._spend.by if self._spend else self._by, self._caveat()
        title: list[Span] = [(f"By {by}", "")]
        if self.has_class("empty"):
            title[0] = ("Spend", "")
        elif self._spend and self._spend.since:
            title.append((f" · {view.counted_from(self._spend)}", "dim"))
        elif not caveat:
            title.append((f" · press {self.kit.key_map.key_of('group_by')} to group by {_after(by)}", "dim"))
        if caveat:
            title.extend([(" · ", "dim"), (caveat, "warn")])
        self._totals.entitle(title)

    def on_rows_moved(self, event: Rows.Moved) -> None:
        if event.rows is self._totals:
            self._follow_selection()

    def _follow_selection(self) -> None:
        key, total = self._totals.key, self._totals.subject
        if self._spend and total and total.members:
            name = key if isinstance(key, str) else None
            show = partial(self._describe, self._spend.without_members(), name, total.without_members())
            self._breaking_down.ask(key, partial(break_down, self._spend, name), show)
        self.refresh_bindings()

    def _describe(self, spend: Spend, name: str | None, total: Total, parts: Breakdown) -> None:
        day = name if spend.by == "day" else None
        legend = view.legend(total)
        self._chart.entitle(
            [(f"{name[:40] if name else 'All'}  ", ""), *view.headline(total)], separated([(legend, "dim")])
        )
        self._chart.show(partial(chart_rows, spend.rows if day else parts.days, day))
        self._costliest.entitle([("Costliest runs", ""), (f" · {name}" if name else "", "dim")])
        self._costliest.show(partial(view.costliest_rows, parts.costliest), anew=not self._costliest.has_focus)
        self._unpriced.entitle([("Unpriced", ""), (" · left out of the cost", "dim")])
        self._unpriced.show(partial(view.unpriced_rows, parts, 0 if name else spend.silent_runs))
        self._unpriced.display = bool(self._unpriced.rows)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "group_by":
            return not self.has_class("empty")
        return super().check_action(action, parameters)

    def action_group_by(self) -> None:
        self._by, self._added = _after(self._by), None
        self._add_up_if_due()

    def action_inspect(self) -> None:
        subject, name = self.subject, self._totals.key
        if isinstance(subject, Summary):
            self.post_message(ShowRuns(selected=subject))
        elif subject and self._spend:
            self.post_message(ShowRuns(term_for(self._spend.by, name) if isinstance(name, str) else ""))


def _after(grouping: Grouping) -> Grouping:
    groupings = get_args(Grouping)
    return groupings[(groupings.index(grouping) + 1) % len(groupings)]


def _is_reading(snapshot: Snapshot) -> bool:
    return not snapshot.loaded or bool(snapshot.health.bytes_left) or not snapshot.past.includes(ALL_PAST)
