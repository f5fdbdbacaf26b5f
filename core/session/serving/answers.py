"""Answers the near side's calls, from this machine's own store and dispatcher."""

import secrets
import time
from collections.abc import Callable, Mapping
from typing import Any

from ...domain.checks import Exchange
from ...domain.run import Run, RunKey
from ...domain.summary import Summary
from ...gates.commands import Refusal
from ...gates.proposal import RUN_CHANGED, RUN_GONE, Proposal
from ...sources.base import Loaded
from ...sources.logs.event_log import EventLog
from ...store.hosts import messages
from ...store.hosts.adoption import in_brief
from ...store.hosts.messages import Log, LogPage, Proposed, Ref, Request, WholeRun
from ...store.hosts.wire import encode
from ..session import Session
from ..validating import validate_setup
from .news import for_sending

_LARGEST_DOCUMENT = 4 << 20  # bytes
_SEARCH_SLICE, _LOG_POLL = 0.5, 0.25  # seconds
_LOG_SHARE = 0.02  # of a core, for looking at one quiet log
_KEPT_PROPOSALS, _KEPT_LOGS = 2_000, 4


def _keep(kept: dict[Any, Any], key: object, value: object, most: int) -> None:
    """Adds a value, and drops the oldest beyond so many."""
    kept.pop(key, None)
    kept[key] = value
    for oldest in list(kept)[:-most]:
        kept.pop(oldest, None)


def _for_sending(run: Run) -> Run:
    return run.replace(silence_allowed=0)  # only a summary needs it, and JSON cannot say that it is infinite


def _whole(loaded: Loaded) -> WholeRun:
    document, additions = loaded.document, loaded.additions
    if len(encode([document, additions])) > _LARGEST_DOCUMENT:
        document, additions = f"This document is too large to send. It is in {loaded.location.path}", []
    return WholeRun(_for_sending(loaded.run), loaded.location._replace(folded=None), document, additions)


def _read(log: EventLog, reading: messages.ReadLog) -> LogPage:
    page = (log.after if reading.step > 0 else log.before)(reading.position, reading.most)
    return LogPage(page.events, dict(page.start), dict(page.end), page.troubles)


class Answers:
    """Any thread may use it."""

    def __init__(self, session: Session, past_told: Mapping[RunKey, Summary]) -> None:
        self._session, self._store, self._past_told = session, session.store, past_told
        self._proposals: dict[int, Proposal] = {}  # as they were shown, by their handles
        self._logs: dict[tuple[Ref, bool], EventLog] = {}
        self._log_waiters: dict[object, None] = {}  # the oldest first

    def answer(self, request: Request[Any]) -> object:
        """Raises whatever the store or the dispatcher does."""
        store, commands, find = self._store, self._session.commands, self._find
        match request:
            case messages.Rescan():
                store.rescan()
            case messages.Refresh(key, ask_again):
                store.refresh(key, ask_again)
            case messages.LoadRun(run):
                return _whole(store.load(find(run)))
            case messages.LastGood(run):
                return _whole(loaded) if (loaded := store.last_good(find(run))) else None
            case messages.Versions(run):
                return store.versions(find(run))
            case messages.Forecasts(run):
                return self._with_run(run, store.forecasts)
            case messages.Waits(run):
                return store.waits(find(run))
            case messages.ReadWork(run, patience):
                return store.work(summary := find(run), store.load(summary), patience)
            case messages.ReadExchange(whole_at):
                return store.exchange(Exchange(whole_at=whole_at))
            case messages.Search():
                return self._search(request)
            case messages.OpenLog(log):
                self._logs.pop(log[:2], None)  # the run may name other logs by now
                return self._log(log).from_history
            case messages.ReadLog(log):
                return _read(self._log(log), request)
            case messages.AwaitLog():
                self._await_log(request)
            case messages.FindPhrase(log):
                return self._log(log).position_of_phrase()
            case messages.PassOver(log, position, step, sought):
                return self._log(log).past(position, step, sought)
            case messages.Validate():
                return validate_setup(self._session.setup)
            case messages.CheckOffer(run, gate, action):
                if isinstance(offer := commands.offered(find(run), gate, action), Refusal):
                    raise offer
            case messages.NextCommand(run):
                return command[:3] if (command := self._with_run(run, commands.next_step)) else None
            case messages.Actions(run):
                return commands.actions_for(find(run))
            case messages.Propose():
                return self._propose(request)
            case messages.Decide():
                return self._decide(request)
            case messages.ShownOf(id):
                made = [made for made in self._session.snapshot.decisions.all if made.id == id]
                return next((whole.shown for whole in self._session.ledger.decision_log.whole(made)), None)
            case messages.Dismiss(runs):
                if any(find(run).shape != shape for run, shape, _ in runs):
                    raise Refusal(RUN_CHANGED)
                self._session.dispatcher.dismiss([(find(run), reason) for run, _, reason in runs])
            case messages.Undismiss(runs):
                self._session.dispatcher.undismiss(list(map(find, runs)))
        return None

    def _known(self, ref: Ref) -> Summary | None:
        summary = self._store.snapshot().find(ref.key) or self._past_told.get(ref.key)
        return summary.replace(version=ref.version) if summary and ref.version is not None else summary

    def _find(self, ref: Ref) -> Summary:
        if summary := self._known(ref):
            return summary
        raise Refusal(RUN_GONE)

    def _with_run(self, ref: Ref, work: Callable[[Summary, Run], Any]) -> Any:
        summary = self._find(ref)
        return work(summary, self._store.load(summary).run)

    def _log(self, log: Log) -> EventLog:
        if (opened := self._logs.get(log[:2])) is None:
            summary = self._find(log.run)
            opened = self._store.events(summary, self._store.load(summary), log.following)
        _keep(self._logs, log[:2], opened, _KEPT_LOGS)
        opened.phrase = log.phrase
        return opened

    def _await_log(self, request: messages.AwaitLog) -> None:
        """It also ends once the log is opened anew, or later requests take its place."""
        name, waiter = request.reading.log[:2], object()
        log = self._logs.get(name)
        _keep(self._log_waiters, waiter, None, _KEPT_LOGS)
        while log and self._logs.get(name) is log and waiter in self._log_waiters:
            began = time.monotonic()
            if _read(log, request.reading) != request.page:
                break
            time.sleep(max(_LOG_POLL, (time.monotonic() - began) / _LOG_SHARE))
        self._log_waiters.pop(waiter, None)

    def _search(self, request: messages.Search) -> dict[int, Mapping[str, str]]:
        runs = list(map(self._known, request.among))
        places = {id(run): index for index, run in enumerate(runs)}
        found: dict[int, Mapping[str, str]] = {index: {} for index, run in enumerate(runs) if run is None}
        deadline = time.monotonic() + _SEARCH_SLICE
        for run, hits in self._store.search(request.phrases, list(filter(None, runs))):
            found[places[id(run)]] = hits
            if time.monotonic() > deadline:
                break
        return found

    def _propose(self, request: messages.Propose) -> Proposed:
        dispatcher, summary = self._session.dispatcher, self._find(request.run)
        if request.forgets:
            proposal = dispatcher.propose_forgetting(summary)
        elif request.gate:
            proposal = dispatcher.propose(summary, request.gate, request.action, request.answer, request.reason)
        else:
            proposal = dispatcher.propose_action(summary, request.action)
        handle = secrets.randbits(62)  # so that a later link cannot take it for one of its own
        _keep(self._proposals, handle, proposal, _KEPT_PROPOSALS)
        return Proposed(
            handle,
            for_sending(proposal.summary),
            _for_sending(proposal.run),
            self._session.setup.config.of(summary.key.format).timeout,
            proposal.delivers_reason,
            proposal.destroys,
            proposal.erases,
            in_brief(proposal.earlier) if proposal.earlier else None,
            list(proposal.revokes),
            proposal.command.process is not None,
        )

    def _decide(self, request: messages.Decide) -> tuple[str, str]:
        dispatcher, proposal = self._session.dispatcher, self._proposals.pop(request.handle, None)
        if proposal is None:
            return "refused", "the link dropped since this was shown: look at it again"
        try:
            if proposal.gate:
                proposal = dispatcher.reworded(proposal, request.answer, request.reason)
            if request.scope:
                proposal = dispatcher.for_always(proposal, request.scope)
            return dispatcher.decide(proposal._replace(origin=request.origin), request.again)
        except Refusal as refusal:
            return "refused", str(refusal)
