"""Asks which run to compare with, and shows the comparison, from any tab."""

from collections.abc import Callable, Sequence
from functools import partial

from textual.widget import Widget

from ...core.domain.evals.series import RunGroup
from ...core.domain.past import ALL_PAST, PAST_EVALS
from ...core.domain.summary import Summary
from ...core.session.comparing import Compared, earlier_in_series, groups_of_kind, read_and_compare
from ...core.store.store import Store
from ...core.system.files import UnreadableError
from ...view.evals.comparisons import choice_rows, compared_rows, name_of
from ...view.runs.sheets import Sheet
from ...view.text.ids import short_ids
from ..dialogs.pick import PickDialog
from ..dialogs.sheet import SheetDialog
from ..jobs import Job
from ..toasts import tell
from ..widgets.kit import WidgetKit


class Comparing:
    def __init__(self, tab: Widget, kit: WidgetKit, store: Store) -> None:
        self._tab, self._kit, self._store = tab, kit, store
        self._job = Job(tab)

    @property
    def _may_open_dialog(self) -> bool:
        """Not over another tab, nor over a dialog that was opened while the runs were being read."""
        return self._tab.display and self._tab.screen.is_active

    def pick_base(self, run: RunGroup, choices: Sequence[RunGroup], then: Callable[[RunGroup], None]) -> None:
        def closed(base: RunGroup | None) -> None:
            if base:
                then(base)

        if not choices:
            tell(self._tab, f"There is no other run of its kind to compare {name_of(run)} with.")
        elif self._may_open_dialog:
            sheet = Sheet(f"Compare {short_ids(name_of(run))} with", partial(choice_rows, choices))
            self._tab.app.push_screen(PickDialog(self._kit, sheet), closed)

    def open_comparison(self, run: RunGroup, base: RunGroup, title: str = "Changes") -> None:
        def read() -> Compared | str:
            try:
                return read_and_compare(run, base, self._store)
            except UnreadableError as error:
                return str(error)

        def show(compared: Compared | str) -> None:
            if isinstance(compared, str):
                tell(self._tab, compared, "Nothing was compared", trouble=True)
            elif self._may_open_dialog:
                self._tab.app.push_screen(SheetDialog(self._kit, Sheet(title, partial(compared_rows, compared))))

        self._job.ask((run.key, base.key), read, show)

    def compare_with_another(self, summary: Summary, select: Callable[[Sequence[Summary]], Sequence[Summary]]) -> None:
        """Offers the runs of its kind that `select` keeps, past ones too, and those before it in its series first.

        An execution stands for its folder.
        """

        def gather() -> tuple[RunGroup, list[RunGroup]]:
            run = RunGroup.of(summary)
            self._store.include_past("comparison", ALL_PAST if run.kind == "run" else PAST_EVALS, wait=True)
            unread = self._store.unread_files() if run.kind == "campaign" else ()  # no other can lack a part
            groups = groups_of_kind(run.kind, self._store.snapshot(), unread)
            self._store.include_past("comparison", None)
            groups = [group for group in groups if select(group.members)]
            run = next((group for group in groups if group.key == summary.key or summary in group.members), run)
            choices = {group.key: group for group in (*earlier_in_series(run, groups), *groups)}
            return run, [group for group in choices.values() if group.key != run.key]

        def offer(gathered: tuple[RunGroup, list[RunGroup]]) -> None:
            run, choices = gathered
            self.pick_base(run, choices, partial(self.open_comparison, run))

        self._job.ask(summary.key, gather, offer)
