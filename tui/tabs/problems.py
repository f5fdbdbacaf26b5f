"""The Problems tab: what cannot be read and why, and what was ignored."""

import shlex
from functools import partial

from textual.app import ComposeResult

from ...core.domain.summary import Problem
from ...core.session.scope import Scope
from ...core.store.snapshot import Snapshot
from ...view.screen.problems import ignored_rows, problem_rows
from ...view.screen.scope import nothing_matches
from ..keys.bindings import bindings_at
from ..widgets.kit import WidgetKit
from ..widgets.rows import Rows
from .base import Tab


class ProblemsTab(Tab):
    BINDINGS = bindings_at("tab", "problems")

    def __init__(self, kit: WidgetKit, scope: Scope) -> None:
        super().__init__(kit, scope)
        self._problems = Rows(kit, "Problems", id="problems")
        self._ignored = Rows(kit, "Ignored", id="ignored")

    def compose(self) -> ComposeResult:
        yield self._problems
        yield self._ignored

    def update(self, snapshot: Snapshot) -> None:
        before, self.snapshot = self.snapshot, snapshot
        health = snapshot.health
        has_changed = snapshot.problems != before.problems or health.watch_trouble != before.health.watch_trouble
        if self.scope.whole.problems and not snapshot.problems:
            self._problems.show(partial(nothing_matches, self.scope, "problem"))
        elif has_changed or not snapshot.problems:
            self._problems.show(partial(problem_rows, snapshot.problems, health))
        if health.ignored is not before.health.ignored:
            self._ignored.show(partial(ignored_rows, health.ignored))
            remark = f" {len(health.ignored):,} · JSON in a format that runhud does not know"
            self._ignored.entitle([("Ignored", ""), (remark, "dim")])
        self._ignored.display = bool(health.ignored)
        self.set_class(bool(health.ignored), "with-ignored")
        self.refresh_bindings()

    def to_copy(self) -> str | None:
        return shlex.quote(problem.path) if isinstance(problem := self.subject, Problem) else None
