"""What the clock makes of a run, the order of the list, and the filter."""

import pytest
from runhud.core.domain.attention import board, condition_of
from runhud.core.domain.query import QueryError, highest_first, parse_query
from runhud.core.domain.spend.forecast import Outlook
from runhud.core.formats import flag_names, names
from runhud.core.times import iso
from synthetic import (
    NOW,
    aisa,
    asking,
    cohorte,
    own,
    progress,
    summary_of,
)

HOUR = 3_600


def spending(used, id="loop", at=NOW):
    return own(id, at=at, budgets=[{"name": "cost", "used": used, "limit": 10}])


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (own(at=NOW - 119), ("running", (), None)),
        (own(at=NOW - 121), ("running", ("stale",), "stale")),
        (progress(at=NOW - 121), ("idle", (), None)),
        (own(status="failed", at=NOW - 23 * HOUR), ("failed", (), "failed")),
        (own(status="failed", at=NOW - 25 * HOUR), ("failed", (), None)),
        (asking(at=NOW - 99 * HOUR), ("waiting", (), "gate")),
        (asking(at=NOW, expires=iso(NOW - 1)), ("waiting", (), "blocked")),
        (spending(8), ("running", (), "budget")),
        (own(at=NOW, budgets=[{"name": "cost", "used": 2.4, "limit": 3}]), ("running", (), "budget")),
        (spending(7.9), ("running", (), None)),
        (
            cohorte(host={"alive": False}) | {"inDoubtEffects": ["e"]},
            ("running", ("host-dead", "in-doubt"), "in-doubt"),
        ),
    ],
)
def test_a_runs_condition(document, expected):
    condition = condition_of(summary_of(document), NOW, 120)
    assert (condition.status, tuple(condition.flag_names), condition.attention) == expected


def test_a_time_in_the_future_does_not_keep_a_silent_run_fresh():
    ahead = summary_of(own(at=NOW + 9 * HOUR))
    assert [condition_of(ahead, NOW + seconds, 120).flag_names for seconds in (100, 200)] == [[], ["stale"]]


def test_the_order_of_the_list():
    documents = [
        asking("last minute", at=NOW - 3, since=iso(NOW - 1), expires=iso(NOW + 30)),
        asking("ten minutes", at=NOW, since=iso(NOW - 900), expires=iso(NOW + 600)),
        asking("long wait", at=NOW, since=iso(NOW - 500)),
        asking("short wait", at=NOW - 9, since=iso(NOW - 50), expires=iso(NOW + 601)),
        own("blocked", "blocked", NOW - 8),
        spending(10, "spent", NOW - 9),
        own("new failure", "error", NOW - 1),
        own("old failure", "failed", NOW - 7),
        own("stale", at=NOW - 600),
        spending(9, "budget", NOW - 6),
        own("running", at=NOW - 5),
        own("queued", "queued", NOW - 99 * HOUR),
        own("done", "completed", NOW),
        own("forgotten", at=NOW - 25 * HOUR),
    ]
    newest = sorted(map(summary_of, documents), key=lambda summary: -summary.updated)
    assert [summary.key.id for summary in board(newest, newest, NOW, 120).ranked] == [d["id"] for d in documents]


def test_a_board_says_when_the_clock_will_change_it():
    summaries = [summary_of(own(at=NOW - 20)), summary_of(asking("b", at=NOW, expires=iso(NOW + 900)))]
    assert board(summaries, summaries, NOW, 120).valid_until == NOW + 100
    later = [board(summaries, summaries, NOW + seconds, 120).valid_until - NOW for seconds in (101, 301, 781)]
    assert later == [300, 780, 900]


def test_forecasts_order_the_running_runs_and_no_others():
    documents = [own("failed", "failed", NOW), spending(9, "near", NOW), spending(9, "nearer", NOW - 1)]
    documents += [own("none", at=NOW), own("late", at=NOW - 1), own("soon", at=NOW - 2), own("done", "completed", NOW)]
    summaries = list(map(summary_of, documents))
    left = {"nearer": 500, "late": 900, "soon": 60}
    outlooks = {s.key: Outlook("cost", NOW + left[s.key.id]) for s in summaries if s.key.id in left}
    ranked = board(summaries, summaries, NOW, 120).ranked_with(outlooks)
    assert [summary.key.id for summary in ranked] == ["failed", "nearer", "near", "soon", "late", "none", "done"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("STRASSE fix", ["a"]),
        ("claim", ["claim-1"]),
        ("status:failed", ["a", "b"]),
        ("status:failed since:1h", ["a"]),
        ("format:aisa", ["claim-1"]),
        ("[.*", []),
        ("status:failed,running", ["a", "b", "claim-1"]),
        ("-status:failed", ["claim-1"]),
        ("-format:aisa,cohorte -since:1h", ["b"]),
        ('project:"my Shop"', ["a"]),
        ('project:other,"my shop"', ["a", "b"]),
        ("project:oth", []),
        ("-1", ["claim-1"]),
        ("fix,claim", []),
    ],
)
def test_the_filter(text, expected):
    documents = [own("a", "failed", NOW, title="Fix Straße"), own("b", "failed", NOW - 2 * HOUR), aisa()]
    projects = ["My shop", "other", "claims"]
    summaries = [summary_of(one).replace(project=name) for one, name in zip(documents, projects, strict=True)]
    assert [s.key.id for s in parse_query(text, names(), flag_names()).select(summaries, NOW, 120)] == expected


@pytest.mark.parametrize("text", ["status:broken", "format:", "since:soon", "has:", "-project:,", "status:failed,x"])
def test_a_bad_filter_says_what_it_takes(text):
    with pytest.raises(QueryError, match="takes"):
        parse_query(text, names(), flag_names())


def test_sorting_by_budget_puts_unknown_last():
    summaries = map(summary_of, [own("unknown"), spending(0, "none"), spending(9, "most")])
    ordered = highest_first(list(summaries), lambda summary: summary.budget_used)
    assert [summary.key.id for summary in ordered] == ["most", "none", "unknown"]
