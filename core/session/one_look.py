"""One look at everything, for the commands that print and exit."""

import os
from collections.abc import Sequence

from ..actions.claims import Decisions
from ..actions.commands import FeedRefusal
from ..domain.attention import board
from ..domain.damage import Damage
from ..domain.run import RunKey
from ..domain.summary import Problem, Summary
from ..history.database import StoreError
from .setup import Setup


class Survey:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        setup.run_feeds()
        self._library = library = setup.library()
        library.load()
        library.catalog.commit()
        self.now = setup.clock()
        self.runs = library.catalog.runs
        self.board = board(library.catalog.newest, library.catalog.lively.values(), self.now, setup.config.stale_after)
        self.ignored = len(library.ignored)
        self.problems = [Problem(feed.label, feed.trouble) for feed in setup.feeds if feed.trouble]
        self.problems += [
            Problem(p, "it does not exist") for p in setup.paths if p in setup.config.paths and not os.path.exists(p)
        ]
        self.problems += library.problems()
        self._damage = library.damage()
        self.warnings: list[Problem] = []  # about runhud's own files
        if cache := library.cache:
            cache.close()
            self.warnings += [Problem(str(cache.path), cache.trouble)] if cache.trouble else []
        self.decisions = self._settle_decisions()

    def _settle_decisions(self) -> Decisions:
        """Every look counts: a gate seen to be gone may later come back under the same id, as a new question."""
        ledger, made = self.setup.ledger, []
        try:
            made = ledger.all()
            made = ledger.settle(made, self.runs, self._damage, self.now)
        except StoreError as error:
            self.warnings.append(Problem(str(ledger.store.path), f"decisions cannot be followed: {error}"))
        return Decisions.matched(made, self.board.gates, ledger.places)

    def look_afresh(self, key: RunKey, rerun_feeds: bool) -> tuple[Summary | None, Sequence[Damage]]:
        for feed in self.setup.feeds_behind(self.runs[key]):
            if (trouble := feed.refresh(key.id) if rerun_feeds else feed.trouble) and feed.failed:
                raise FeedRefusal(feed.label, trouble)
        self._library.read_afresh(key)
        self._library.catalog.commit()
        return self.runs.get(key), self._library.damage()
