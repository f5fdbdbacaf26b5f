"""All the simulated producers, writing their files into one folder as time passes."""

import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from . import aisa, devthink, eval_tools, paperclip, rulebase, typing_sweep
from .cohorte_scripts import features
from .conversations import Conversations
from .documents import Json

_PAYOUT = "payout-over-limit"
_HOUR = 3_600
_LATECOMERS = ("Search index", "Loyalty points", "Image resizer")  # they would crowd the story out
# Hours ago, the spec's version and its flaw. It broke in version 6, and has not passed since.
_REFUNDS = (
    (168, 1, "identity"), (144, 2, None), (120, 3, None), (96, 4, "policy"), (95, 4, None), (72, 5, None),
    (48, 6, "rule"), (30, 7, "error"), (26, 7, "rule"), (0.42, 8, "rule"),
)  # fmt: skip


class World:
    def __init__(
        self,
        folder: Path,
        busiest: float,
        answer_to: Callable[[str], str | None] = lambda _: None,
        opened: float | None = None,
    ) -> None:
        """Its times count from `busiest`, when most gates are open. The dashboard may be `opened` before that.

        `answer_to` takes the id of a gate or a run, and returns what the user has told it, if anything.
        """
        self.folder, self._busiest, self._answer_to = folder, busiest, answer_to
        self._opened = opened or busiest
        self._latecomers_arrive = self._opened + 80 if self._opened < busiest else 0
        self._features = features(busiest)
        self._payout: tuple[str, float] | None = None  # the answer, and when it came
        self._reports = [paperclip.report(night, busiest) for night in range(paperclip.NIGHTS)]
        self._smoke_tests = list(paperclip.smoke_tests())
        self._conversations: Conversations | None = None
        self._support_evals = list(eval_tools.support_evals(busiest))
        self._written: dict[str, Json] = {}
        self._logged = 0  # seconds of the loop's log

    def advance(self, now: float) -> None:
        """Writes what has changed by this time."""
        if now >= self._opened:  # conversations have no recorded versions, so they need not be written earlier
            self._conversations = self._conversations or Conversations(self.folder / "agents", self._opened)
            self._conversations.advance(now)
        for name, document, at in self._documents(now):
            if at <= now and self._written.get(name) != document:
                self._written[name] = document
                path = self.folder / name
                path.parent.mkdir(parents=True, exist_ok=True)
                draft = path.with_suffix(".tmp")
                draft.write_text(msgspec.json.format(json.dumps(document), indent=1))  # json's own indent is slow
                os.utime(draft, (at, at))
                draft.replace(path)
        self._extend_log(self._busiest - 420, now)

    def _extend_log(self, started: float, now: float) -> None:
        if seconds := range(self._logged, int(now - started)):
            with (self.folder / "shop/loops/typing-sweep.log").open(
                "a" if self._logged else "w", encoding="utf-8"
            ) as log:
                log.writelines(typing_sweep.log_lines(started, second) for second in seconds)
            self._logged = seconds.stop

    def _documents(self, now: float) -> Iterator[tuple[str, Json, float]]:
        """Yields each file's name, its document and its time."""
        busiest = self._busiest
        for feature in (feature for feature in self._features if feature.started < now):
            if feature.title in _LATECOMERS and now < self._latecomers_arrive:
                continue
            if action := self._answer_to(feature.run_id):
                feature.obey(action, now)
            feature.advance(now, self._answer_to(feature.gate_id))
            name = f"shop/{feature.title.lower().replace(' ', '-')}"
            if request := feature.request():
                yield f"{name}.approval.json", request, feature.updated
            yield f"{name}.json", feature.snapshot(), feature.updated
        for night, report in enumerate(self._reports):
            yield f"support/evals/history/night-{night}.json", report, busiest - 7_500 - night * 86_400
        for name, observation, days_ago in self._smoke_tests:
            yield f"support/evals/{name}.json", observation, busiest - days_ago * 86_400
        yield from ((f"support/{name}", document, at) for name, document, at in self._support_evals)
        yield from self._insurance_claims(now)
        progress, plan = devthink.browser_plan(self._opened - 130, now)
        yield "claims/browser/plan.json", plan, progress["updatedat"] / 1000
        yield "claims/browser/progress.json", progress, progress["updatedat"] / 1000
        if now >= busiest - 420:
            yield "shop/loops/typing-sweep.json", typing_sweep.own_loop(busiest - 420, now), now
        yield from self._dry_runs(now)

    def _insurance_claims(self, now: float) -> Iterator[tuple[str, Json, float]]:
        """Two insurance claims, as AISA tasks. One waits at a gate until its payout is answered."""
        yield "claims/claim-2288.json", aisa.claim("claim-2288", 7, complete=True), self._busiest - 3 * _HOUR
        if not self._payout and (answer := self._answer_to(_PAYOUT)):
            self._payout = answer, now
        if self._payout:
            answer, at = self._payout
            over = answer == "deny" or now > at + 8
            steps_once_approved = 7 if over else 6
            claim = aisa.claim("claim-2291", 5 if answer == "deny" else steps_once_approved, complete=over)
            yield "claims/claim-2291.json", claim, now
        else:
            yield (
                "claims/claim-2291.json",
                aisa.claim("claim-2291", 5, _PAYOUT),
                min(self._busiest - 75, self._opened + 70),
            )

    def _dry_runs(self, now: float) -> Iterator[tuple[str, Json, float]]:
        """Refunds keeps a file for each dry run. The others overwrite one, so their past survives only in history."""
        simulations = {
            "refunds": [(-hours * _HOUR, spec, flaw) for hours, spec, flaw in _REFUNDS],
            "returns": [(-7 * _HOUR, 1, "error"), (-4 * _HOUR, 1, None)],
            "address-change": [(-30 * _HOUR, 1, None)],
            "warranty": [(-26 * _HOUR, 1, "policy"), (25, 2, None)],
        }
        for number, (simulation, history) in enumerate(simulations.items(), 1):
            begun = [
                (self._busiest + offset, spec, flaw) for offset, spec, flaw in history if self._busiest + offset <= now
            ]
            for count, (started, spec, flaw) in enumerate(begun, 1):
                name, stale = f"dry-{number}{count:02}", simulation == "address-change" or spec < begun[-1][1]
                if simulation == "refunds" or count == len(begun):
                    file = f"support/{simulation}/{name if simulation == 'refunds' else 'latest'}.json"
                    document = rulebase.dry_run(name, started, now, spec, flaw, stale)
                    yield file, document, min(now, started + rulebase.SECONDS)
