"""The events of a run or of one of its agents, on the whole screen."""

from collections.abc import Iterator

from ...core.domain.run import Agent
from ...core.session.event_window import EventReader
from ...core.session.inspection import Inspection
from ...core.store.store import Store
from ...core.text import visible
from ...view.logs.events import event_lines
from ..jobs import ReportShare
from ..terminal.editor import Original
from ..widgets.event_pager import EventPager
from ..widgets.kit import WidgetKit
from .paged import PagedDialog

_NOTHING = "No events yet. They appear here as the run writes them."
_NOTHING_OF_AGENT = "No event names this agent yet. Go back and select the run, for all of its events."


class ActivityDialog(PagedDialog):
    def __init__(self, kit: WidgetKit, store: Store, inspection: Inspection, agent: Agent | None) -> None:
        name = visible(agent.name_in_events or agent.name) if agent else None
        match = None if agent else kit.snapshot().matches.get(inspection.summary.key)
        reader = EventReader(store, inspection, name, match.phrase if match else "")

        def lines(report: ReportShare) -> Iterator[str]:
            now = kit.clock()
            drawn = (line for event in reader.everything(report) for line in event_lines(event, now))
            return ("".join(text for text, _ in line) for line in drawn)

        pager = EventPager(
            kit, reader, _NOTHING_OF_AGENT if agent else _NOTHING, visible(match.parts[1]) if match else ""
        )
        names = ("Activity", agent.name if agent else "", inspection.summary.title)
        title = " · ".join(name for name in names if name)
        super().__init__(pager, title, None, Original("activity.log", lines))
