"""What is announced, and when."""

import os
from types import SimpleNamespace

import pytest
from driver import RUNHUD, Program
from runhud.core.domain.attention import board
from runhud.core.domain.decisions import Decisions
from runhud.core.domain.risks import Risk
from runhud.core.session.notices import Announcer
from runhud.core.sources.base import Change, Health
from runhud.core.store.snapshot import Snapshot
from runhud.core.times import iso
from synthetic import NOW, asking, cohorte, own, summary_of, write


class Listener:
    def __init__(self, first_look=True):
        self.now, self.decided, self.unanswered, self._news = NOW, False, [], []
        self.action = None  # the last decision on the run, which was made at NOW
        self.announcer = Announcer((), print, lambda: self.now)
        self.announcer.listeners.append(self._news.extend)
        if first_look:
            self.announcer.hear(Snapshot(health=Health(loaded=True)), ())

    def hears(self, document, after=0, format=None):
        self.now, summary = NOW + after, summary_of(document)
        if format:
            summary = summary.replace(key=summary.key._replace(format=format))
        self._news.clear()
        ranking = board([summary], [summary], self.now, 120)
        health = Health(loaded=True, unanswered=self.unanswered)
        sending = frozenset((summary.key, gate.id) for gate in summary.gate_summaries if self.decided)
        decisions = Decisions([SimpleNamespace(key=summary.key, action=self.action, claims=True, at=NOW)])
        runs = {summary.key: summary}
        self.announcer.hear(Snapshot(runs, [summary], ranking, health=health, sending=sending, decisions=decisions), ())
        return [(news.reason, news.what) for news in self._news]

    def waits(self, until):
        """The reasons of what is announced with no change to any run."""
        self.now = NOW + until
        self._news.clear()
        self.announcer.step()
        return [news.reason for news in self._news]


@pytest.fixture
def user():
    return Listener()


def spending(**used):
    return own(at=NOW, budgets=[{"name": name, "used": number, "limit": 100} for name, number in used.items()])


def expiring(seconds):
    return asking(at=NOW, expires=iso(NOW + seconds))


def test_each_budget_is_announced_when_near_and_when_spent(user):
    steps = [(79, 1), (85, 1), (90, 1), (90, 95), (96, 95), (105, 95), (110, 95), (85, 95)]
    told = [news for tokens, cost in steps for news in user.hears(spending(tokens=tokens, cost=cost))]
    assert told == [("budget", "tokens at 85%"), ("budget", "cost at 95%"), ("budget", "tokens at 105%")]


def test_a_budget_that_only_dips_is_not_announced_again(user):
    told = [what for used in (81, 79, 82, 101, 99, 102, 40, 83) for _, what in user.hears(spending(tokens=used))]
    assert told == ["tokens at 81%", "tokens at 101%", "tokens at 83%"]


def test_a_budget_is_announced_while_its_run_waits_at_a_gate_and_not_again_after(user):
    waiting = [asking(at=NOW) | {"budgets": spending(tokens=used)["budgets"]} for used in (10, 85, 100)]
    told = [what for document in (*waiting, spending(tokens=100)) for _, what in user.hears(document)]
    assert told == ["push to main", "tokens at 85%", "tokens at 100%"]


def test_budgets_that_are_news_together_make_one_notice(user):
    assert user.hears(spending(cost=81, tokens=120)) == [("budget", "tokens at 120%")]


def test_a_flag_is_announced_in_words(user):
    assert user.hears(cohorte(host={"alive": False})) == [("host-dead", "its host is gone")]


def test_a_gate_is_announced_when_asked_near_its_end_and_expired(user):
    told = [user.hears(expiring(300), after) for after in (0, 179, 180.4, 250, 300, 400)]
    assert [[what for _, what in news] for news in told] == [
        ["push to main"], [], ["expires in 2m: push to main"], [], ["expired unanswered: push to main"], [],
    ]  # fmt: skip


def test_a_gate_that_is_asked_with_little_time_is_announced_once(user):
    assert [user.hears(expiring(60), after) for after in (0, 5)] == [[("gate", "push to main")], []]


def test_a_decided_gate_does_not_expire_unanswered(user):
    user.hears(expiring(300))
    user.decided = True
    assert [reason for after in (200, 301) for reason, _ in user.hears(expiring(300), after)] == ["blocked"]


@pytest.mark.parametrize(("after", "told"), [(60, [("gate", "expired unanswered: push to main")]), (40, [])])
def test_a_withdrawn_gate_has_expired_only_if_its_time_was_up(user, after, told):
    user.hears(expiring(60))
    assert user.hears(own(at=NOW + after), 61) == told


def test_an_agents_request_is_one_notice_although_it_waits_before_and_after(user):
    waiting, running = own(at=NOW, status="waiting"), own(at=NOW)
    told = []
    for second, document in ((0, waiting), (2.9, asking(at=NOW)), (10, waiting), (12.9, running), (20, running)):
        told += user.waits(until=second) + [reason for reason, _ in user.hears(document, second, "claude-code")]
    assert told == ["gate"]


@pytest.mark.parametrize(
    ("action", "after", "told"), [("hand_back", 1, []), ("hand_back", 60, ["blocked"]), ("approve", 1, ["blocked"])]
)
def test_the_prompt_of_a_request_that_was_handed_back_is_no_news(user, action, after, told):
    user.action = action
    user.hears(own(at=NOW, status="waiting"), after, "claude-code")
    assert user.waits(until=after + 3) == told


def test_an_agent_that_goes_on_waiting_is_announced_once_and_any_other_run_at_once(user):
    waiting = own(at=NOW, status="waiting")
    assert user.hears(waiting, format="codex") == user.hears(waiting, 2, format="codex") == []
    assert [user.waits(until=second) for second in (2.9, 3, 9)] == [[], ["blocked"], []]
    assert [reason for reason, _ in user.hears(waiting, 10)] == ["blocked"]


@pytest.mark.parametrize(("wanted", "decided", "told"), [(True, False, ["gate"]), (True, True, []), (False, False, [])])
def test_a_gate_from_before_the_start_is_announced_if_that_is_wanted_and_it_is_undecided(wanted, decided, told):
    user = Listener(first_look=False)
    user.announcer.announces_waiting_gates = wanted
    assert user.hears(asking(at=NOW)) == []
    user.decided = decided
    user.hears(asking(at=NOW))
    assert (user.waits(until=1), user.hears(asking(at=NOW), 2), user.waits(until=9)) == (told, [], [])


@pytest.mark.parametrize(
    ("first_read", "asked_after", "told"),
    [(own(at=NOW), -60, 1), (asking(at=NOW), -60, 0), (None, 5, 1), (None, -60, 0)],
    ids=["rewritten with a gate", "rewritten with the same gate", "read late", "asked earlier"],
)
def test_a_gate_that_is_asked_during_the_first_reading_is_announced_once(first_read, asked_after, told):
    user, document = Listener(first_look=False), asking(at=NOW + 5, since=iso(NOW + asked_after))
    if first_read:
        before, after = summary_of(first_read), summary_of(document)
        after = after.replace(location=after.location._replace(mtime_ns=before.location.mtime_ns + 1))
        user.announcer.hear(Snapshot(), [Change(before, after)])
    assert (user.hears(document, 10), user.hears(document, 11)) == ([("gate", "push to main")] * told, [])


def test_a_feeds_waiting_gate_is_announced_once_the_feed_has_run(user):
    user.announcer.announces_waiting_gates = True
    user.unanswered = [summary_of(asking()).location.path]
    assert user.hears(asking(at=NOW)) == user.waits(until=5) == []
    user.unanswered = []
    user.hears(asking(at=NOW), 5)
    assert user.waits(until=6) == ["gate"]


def test_record_announces_a_gate_that_was_already_waiting(runs):
    write(runs / "a.json", asking())
    with Program([RUNHUD, "record"], os.environ) as recorder:
        recorder.await_output("push to main")


def test_a_notice_leads_with_the_requests_risk(user):
    what = "Bash: make clean && rm -rf src"
    summary = summary_of(asking())
    risky = summary.gate_summaries[0]._replace(what=what, risks=(Risk("deletes", "rm -rf src"),))
    summary = summary.replace(gate_summaries=(risky,))
    ranking = board([summary], [summary], NOW, 120)
    user.announcer.hear(Snapshot({summary.key: summary}, [summary], ranking, health=Health(loaded=True)), ())
    assert [news.what for news in user._news] == ["deletes: rm -rf src · Bash: make clean && rm -rf src"]
