import random

from runhud.core.store import runs_by_key
from runhud.core.store.runs_by_key import RunsByKey
from synthetic import own, summary_of


def test_each_version_stays_as_a_dict_with_the_same_edits_would_be(monkeypatch):
    monkeypatch.setattr(runs_by_key, "_MOST_EDITS", 6)
    chance, pool = random.Random(7), [summary_of(own(f"run{number}")) for number in range(12)]
    versions = [(RunsByKey({}, {}, 0), {})]
    for step in range(200):
        runs, expected = versions[-1]
        touched = chance.sample(pool, chance.randrange(9))
        edits = {run.key: chance.choice([None, run.replace(title=str(step))]) for run in touched}
        versions.append((runs.edited(edits), {key: run for key, run in (expected | edits).items() if run}))
    for runs, expected in versions:
        assert (dict(runs), len(runs), set(runs.values())) == (expected, len(expected), set(expected.values()))
        assert [(run.key in runs, runs.get(run.key)) for run in pool] == [
            (run.key in expected, expected.get(run.key)) for run in pool
        ]
