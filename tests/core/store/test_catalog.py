"""The list by recency, which shares its long end from one snapshot to the next."""

import random

import pytest
from runhud.core.domain import spliced
from runhud.core.domain.attention import board
from runhud.core.domain.spliced import shared_ending, with_start
from runhud.core.sources.base import Change
from runhud.core.store.catalog import Catalog
from synthetic import NOW, own, summary_of


@pytest.mark.parametrize("seed", range(5))
def test_a_list_with_another_start_acts_as_a_plain_one_and_leaves_the_earlier_ones_as_they_were(monkeypatch, seed):
    monkeypatch.setattr(spliced, "_LONGEST_START", 8)
    chance, versions = random.Random(seed), [(list(range(30)), list(range(30)))]
    for _ in range(100):
        before, plain = versions[-1]
        replaced, start = min(chance.randrange(5), len(plain)), [chance.random() for _ in range(chance.randrange(5))]
        after, expected = with_start(before, replaced, start), start + plain[replaced:]
        shared = shared_ending(before, after)
        assert plain[len(plain) - shared :] == expected[len(expected) - shared :]
        versions.append((after, expected))
    for items, expected in versions:
        assert (list(items), list(reversed(items)), len(items)) == (expected, expected[::-1], len(expected))
        assert [items[index] for index in range(-len(items), len(items))] == expected * 2
        assert [items.index(item) for item in expected] == list(range(len(expected)))
        for _ in range(20):
            part = slice(chance.randint(-40, 40), chance.randint(-40, 40), chance.choice([None, None, 2, -1]))
            assert items[part] == expected[part]
        with pytest.raises(IndexError):
            items[len(expected)]


def run(id, age, status="completed"):
    return summary_of(own(str(id), status)).replace(updated=NOW - age)


@pytest.mark.parametrize("seed", range(5))
def test_after_random_changes_the_runs_are_listed_newest_first(monkeypatch, seed):
    monkeypatch.setattr(spliced, "_LONGEST_START", 8)
    chance, catalog, present = random.Random(seed), Catalog(), {}
    for _ in range(200):
        changes = []
        for id in chance.sample(range(40), chance.randint(1, 3)):
            before, after = present.pop(id, None), run(id, chance.randrange(20)) if chance.random() < 0.8 else None
            if after:
                present[id] = after
            if before or after:
                changes.append(Change(before, after))
        catalog.apply(changes, are_news=True)
        assert list(catalog.newest) == sorted(present.values(), key=lambda one: (-one.updated, one.key))


def test_a_change_to_a_recent_run_copies_none_of_the_old_ones():
    catalog, old, before = Catalog(), run("old", 10**6), run("live", 5, "running")
    runs = [before, *(old.replace(key=old.key._replace(id=str(number))) for number in range(3_000))]
    catalog.apply([Change(None, one) for one in runs], are_news=False)
    first = board(catalog.newest, catalog.lively.values(), NOW, 120)
    catalog.apply([Change(before, run("live", 0, "running"))], are_news=True)
    second = board(catalog.newest, catalog.lively.values(), NOW, 120)
    assert shared_ending(first.ranked, second.ranked) == 3_000
    assert (first.ranked[0].updated, second.ranked[0].updated) == (NOW - 5, NOW)
