"""Lists and filters the decisions that history holds, for which no source is read."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ..domain.contents import first_hit
from ..domain.decisions import Decision, with_outside_decisions
from ..domain.details import labelled
from ..domain.query import Query
from ..domain.run import RunKey
from ..domain.summary import Location, Summary
from ..sources.files.projects import with_project
from ..store.history.remembered import decided_outside, last_seen
from ..store.history.versions import RecordedRun
from .session import Session


def all_decisions(session: Session) -> Sequence[Decision]:
    """runhud's own, and those that the remembered runs tell of. The oldest are first. Raises DatabaseError."""
    runs = [with_project(summary, ()) for summary in decided_outside(session.history.database)]
    return with_outside_decisions(session.ledger.decision_log.all(), runs)


def _run_of(decision: Decision) -> Summary:
    """As much of a run as a decision tells."""
    return Summary(
        key=decision.key, title=decision.title, status="unknown", updated=decision.at, location=Location("", 0)
    )


def _summaries(session: Session, runs: Sequence[RecordedRun], decisions: Sequence[Decision]) -> dict[RunKey, Summary]:
    """Each run as it was last seen. One that is not remembered is as its last decision tells."""
    remembered = last_seen(session.history.database, {recorded.key for recorded in (*runs, *decisions)})
    summaries = {key: with_project(summary, ()) for key, summary in remembered.items()}
    for decision in decisions:
        summary = summaries[decision.key] if decision.key in remembered else _run_of(decision)
        # A project that is named after a folder depends on what was watched, which only the decision knows.
        summaries[decision.key] = summary.replace(project=decision.project or summary.project)
    for run in runs:
        if run.key in summaries:
            summaries[run.key] = summaries[run.key].replace(version=run.latest.id)
    return summaries


def _texts_of(decision: Decision) -> list[str | None]:
    texts = [decision.what, decision.answer, decision.reason, decision.title]
    if shown := decision.shown:
        texts += [shown.preview.text if shown.preview else None, *(detail.text for detail in labelled(shown.facts))]
    return texts


def _hits(
    session: Session, phrases: Sequence[str], summaries: Sequence[Summary], decisions: Sequence[Decision]
) -> Mapping[RunKey, dict[str, str]]:
    """In each run's last version, and in its decisions, whose requests that version may no longer have."""
    hits: dict[RunKey, dict[str, str]] = defaultdict(dict)
    for summary, found in session.store.search(phrases, [summary for summary in summaries if summary.version]):
        hits[summary.key] |= found
    for decision in session.ledger.decision_log.whole(decisions):
        texts = _texts_of(decision)
        hits[decision.key] |= {phrase: hit for phrase in phrases if (hit := first_hit(phrase, texts))}
    return hits


def matching_keys(
    session: Session, query: Query, runs: Sequence[RecordedRun], decisions: Sequence[Decision]
) -> set[RunKey]:
    """The keys of those runs, and of those decisions' runs, that match. Raises DatabaseError."""
    summaries, setup = list(_summaries(session, runs, decisions).values()), session.setup
    hits = _hits(session, query.phrases, summaries, decisions) if query.phrases else {}
    matching = query.select(summaries, setup.clock(), setup.config.stale_after, lambda _, summary: hits[summary.key])
    return {summary.key for summary in matching}
