"""All that is known at one moment: every run's summary, the decisions and the dismissals."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .. import formats
from ..domain.attention import Attention, AttentionRules, Board, GateKey, Pending
from ..domain.contents import Match
from ..domain.damage import doubt
from ..domain.decisions import Decision, Decisions, GateState, Subject
from ..domain.past import Past
from ..domain.run import UNREACHABLE, RunKey
from ..domain.spend.daily import DailyBudget
from ..domain.spend.forecast import Outlook
from ..domain.summary import Problem, Summary
from ..domain.usual import Usual
from ..sources.base import Health
from ..system.files import is_within
from .usual_runs import Groups, usual_among


class Snapshot(NamedTuple):
    """Nothing in it changes once it is published, so any thread may read it."""

    runs: Mapping[RunKey, Summary] = {}
    newest: Sequence[Summary] = ()
    board: Board = Board()  # of the present runs, and of the few past ones that need attention
    past: Past = Past()  # no key is both here and in `runs`
    changed: Mapping[RunKey, int] = {}  # since the first reading; the number grows with each change
    decided_outside: Sequence[Summary] = ()  # the runs that have `outside_decisions`
    health: Health = Health()
    problems: Sequence[Problem] = ()  # the sources' problems, and while runs are watched runhud's own too
    warnings: Sequence[Problem] = ()  # runhud's own problems, which a one-off command prints apart
    decisions: Decisions = Decisions()
    sending: frozenset[Subject] = frozenset()
    unheard: frozenset[GateKey] = frozenset()  # gates whose program was killed, which its file cannot say
    answered: frozenset[GateKey] = frozenset()  # gates that are still listed, while their producer applies a decision
    outlooks: Mapping[RunKey, Outlook] = {}  # of running runs, once a screen has asked for them
    paces: Mapping[RunKey, float] = {}  # what those have lately cost a minute, once they have been watched for a while
    daily_budget: DailyBudget | None = None  # if the config sets one
    runs_by_job: Groups = {}
    searched: int = 0  # grows whenever the search has read more runs
    matches: Mapping[RunKey, Match] = {}  # what it has found so far
    attention_lasts: float = AttentionRules().lasts

    @property
    def loaded(self) -> bool:
        """Whether the first reading has ended."""
        return self.health.loaded

    @property
    def attention_rules(self) -> AttentionRules:
        dismissed = self.board.dismissed
        return AttentionRules(self.attention_lasts, lambda summary, _: summary.key in dismissed, self.health.missed)

    @property
    def silent_hosts(self) -> list[str]:
        """The hosts that have not answered, and may have runs that are not known here."""
        return [name for name, host in self.health.hosts.items() if not host.is_answering]

    @property
    def has_runs(self) -> bool:
        """Present or past."""
        return bool(self.runs or self.past.total)

    def has_runs_of(self, other: "Snapshot") -> bool:
        """Whether no run, present or past, has changed between the two."""
        return self.runs is other.runs and self.past.runs is other.past.runs

    def find(self, key: RunKey) -> Summary | None:
        """A run, present or past."""
        return self.runs.get(key) or self.past.runs.get(key)

    @property
    def every_run(self) -> Sequence[Summary]:
        """The present runs, and then the past ones that were asked for."""
        return [*self.newest, *self.past.newest] if self.past.newest else self.newest

    @property
    def comparable(self) -> Sequence[Summary]:
        """The runs that can be read whole. An execution that was removed from a folder is no part of that."""
        past = [summary for summary in self.past.newest if not summary.figures_only]
        if not past:
            return self.newest
        folders = {summary.series for summary in self.newest if summary.kind == "execution"}
        return [*self.newest, *(one for one in past if one.kind != "execution" or one.series not in folders)]

    def state_of(self, summary: Summary, gate_id: str | None) -> GateState:
        """What has been done about a gate, or with None about its run."""
        subject = summary.key, gate_id
        if subject in self.sending:
            return "sending"
        made = self.decisions.latest(summary, gate_id)
        if gate_id is not None and UNREACHABLE in summary.flags and not (made and made.claims):
            return "unreachable"
        if subject in self.unheard and not (made and made.claims):
            return "unheard"
        return made

    def usual(self, summary: Summary) -> Usual | None:
        """What the earlier runs of the same job have cost and taken."""
        return usual_among(self.runs_by_job, summary)

    @property
    def waiting_gates(self) -> list[Pending]:
        """The live gates that have not been answered, the most pressing first."""
        return [pending for pending in self.board.gates[: self.board.live_gates] if pending.key not in self.answered]

    @property
    def reasons(self) -> Counter[Attention]:
        """How many runs need attention, by reason. One whose gates have all been answered does not."""
        reasons = self.board.reasons.copy()
        if self.answered:
            reasons["gate"] = len({pending.summary.key for pending in self.waiting_gates})
        return reasons

    @property
    def in_own_terminals(self) -> list[Summary]:
        """The conversations that wait for the user, with nothing that runhud can answer."""
        blocked = (summary for summary, reason in self.board.urgent if reason == "blocked")
        return [one for one in blocked if one.status == "waiting" and one.key.format in formats.own_folders()]

    def is_claimed(self, pending: Pending) -> bool:
        state = self.state_of(pending.summary, pending.gate.id)
        return state.claims if isinstance(state, Decision) else state == "sending"

    def doubt_about(self, summary: Summary) -> Problem | None:
        """What cannot be read, if anything, that may hold a later version of the run."""
        return doubt(summary, self.health.damage)

    def awaits_its_feed(self, summary: Summary) -> bool:
        """Whether the run is from a feed whose first call has not ended."""
        return is_within(summary.location.path, self.health.unanswered)

    def is_left_over(self, summary: Summary) -> bool:
        """Whether the run is what a feed printed for an earlier runhud, and has not printed since."""
        return is_within(summary.location.path, self.health.left_over)
