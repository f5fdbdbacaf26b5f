"""Makes what a host sent fit to hold here. Each key gets the host's name, and each path becomes `HOST:PATH`.

Whatever could lead to a file, a process or a terminal of this machine is left behind.
"""

import math
import sys

from ...domain.command import Command
from ...domain.damage import Damage
from ...domain.decisions import Decision, Site
from ...domain.evals.unread_files import UnreadFile
from ...domain.gate_identity import Bookmark
from ...domain.run import Run, RunKey
from ...domain.summary import Location, Problem, Summary
from ...sources.base import Loaded
from ...text import cut
from .messages import Unread, WholeRun
from .wire import WireError

_LONGEST_MESSAGE = 2_000  # characters


def in_brief(decision: Decision) -> Decision:
    """Without its command and its claim, which mean something only on the host. It still says if it was a reply."""
    site = Site("", (), ["asker:"]) if decision.site and decision.site.is_asker else None
    return decision._replace(command=Command((), None), site=site, decided_on=Bookmark(()), dropped=None)


class Adoption:
    def __init__(self, host: str) -> None:
        self._host = host
        self.clock_ahead: float = 0  # seconds, as of its last greeting

    def key(self, key: RunKey) -> RunKey:
        return RunKey(sys.intern(key.format), sys.intern(key.scope), key.id, self._host)

    def path(self, path: str) -> str:
        return f"{self._host}:{path}"

    def _location(self, location: Location) -> Location:
        return location._replace(path=self.path(location.path), folded=None)

    def _series(self, series: str) -> str:
        """A folder is the host's own. A name, such as an eval's, means the same on every machine."""
        return sys.intern(self.path(series) if series.startswith("/") else series)

    def summary(self, summary: Summary) -> Summary:
        """Raises WireError if its fields contradict each other."""
        if any(flag.name in ("gate", "budget") for flag in summary.flags):
            raise WireError("it has a flag that is named like a gate or a budget")
        if summary.costs and len(summary.costs) != max(len(summary.spent), 1):
            raise WireError("its costs do not match its usage")
        return summary.replace(
            key=self.key(summary.key),
            location=self._location(summary.location),
            additions=tuple(map(self._location, summary.additions)),
            losers=tuple(map(self.summary, summary.losers)),
            series=self._series(summary.series),
            project=sys.intern(summary.project),
            clock_ahead=self.clock_ahead,
            version=None,
            process=None,
            signs=(),
            topics=(),
            related=(),
            skipped=(),
        )

    def run(self, run: Run, key: RunKey) -> Run:
        """`key` is that of the run that was asked for."""
        for execution in run.executions:
            if (exchange := execution.exchange) and exchange.whole_at:
                execution.exchange = exchange._replace(whole_at=exchange.whole_at._replace(host=self._host))
        return run.replace(key=key, series=self._series(run.series), process=None, signs=(), tmux_pane=None)

    def loaded(self, whole: WholeRun, key: RunKey) -> Loaded:
        return Loaded(self.run(whole.run, key), self._location(whole.location), whole.document, whole.additions)

    def decision(self, decision: Decision) -> Decision:
        return in_brief(decision)._replace(key=self.key(decision.key))

    def problem(self, problem: Problem) -> Problem:
        return Problem(self.path(cut(problem.path, _LONGEST_MESSAGE)), cut(problem.message, _LONGEST_MESSAGE))

    def unread(self, file: Unread) -> UnreadFile:
        damage = Damage(
            self.problem(file.problem),
            math.inf if file.mtime_ns is None else file.mtime_ns,
            file.mentioned,
            list(map(self.key, file.runs)),
            file.unknown,
            math.inf if file.dated is None else file.dated,
            self._host,
        )
        return UnreadFile(damage, frozenset(file.formats))
