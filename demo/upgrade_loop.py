"""A real `runhud.report` loop with pretended work, so that the demo has a gate that is answered by a reply."""

import itertools
import threading
from pathlib import Path

from .. import report

_UPGRADES = (("httpx", "0.27.2", "0.28.1"), ("rich", "13.9.4", "14.0.0"), ("click", "8.1.8", "8.2.1"))
_PATCH = "--- a/requirements.txt\n+++ b/requirements.txt\n@@ -1 +1 @@\n-{0}=={1}\n+{0}=={2}"
_STEPS = ("reading the changelog of {0}", "changing the pin of {0}", "running the tests")


class UpgradeLoop:
    """It asks before each upgrade, and goes on until the operator stops it or the demo ends."""

    def __init__(self, runs: Path, replies: Path, delay: float = 0) -> None:
        """It begins `delay` seconds after it is started."""
        self._delay = delay
        self._run = report.Run("Dependency upgrades", id="upgrades", project="shop", folder=runs, max_cost_usd=5)
        self._reporter = self._run._reporter
        self._reporter.replies_folder = str(replies)  # the demo has a state folder of its own
        self._thread = threading.Thread(target=self._work, name="runhud-demo-loop", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._reporter.stopped.set()
        self._thread.join(2)

    def _work(self) -> None:
        if self._reporter.stopped.wait(self._delay):
            return
        with self._run as run:
            for lap, upgrade in enumerate(itertools.cycle(_UPGRADES)):
                if run.stop_requested:
                    return
                self._upgrade(*upgrade, seconds_a_step=5 if lap else 0)

    def _upgrade(self, name: str, old: str, new: str, seconds_a_step: float) -> None:
        with self._run.phase(f"Upgrade {name}") as phase, phase.agent("upgrader", model="coder-s") as agent:
            for step in _STEPS:
                agent.log(step.format(name))
                agent.spend(input=6_000, output=450, cost_usd=0.025)
                self._reporter.stopped.wait(seconds_a_step)
            self._run.check(f"tests with {name} {new}", passed=True)
            answer = self._run.ask(f"commit the upgrade to {name} {new}", preview=_PATCH.format(name, old, new))
            agent.log("committed" if answer else f"left at {old}: {answer.reason or 'no reason was given'}")
