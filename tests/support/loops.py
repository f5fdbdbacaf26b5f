"""Real programs that report to runhud, for the tests of the library, `exec` and `ask`."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

from waiting import PATIENCE, until

ASKING = """
with report.Run("Release", id="release") as run:
    answer = run.ask("push to main", preview="git push origin main", %s)
    print(answer.approved, answer.choice, answer.reason)
"""


class Loops:
    def __init__(self, runs):
        self._runs, self.started = runs, []

    def start(self, *argv, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        program = subprocess.Popen(argv, start_new_session=True, **pipes | options)
        program.finish = lambda given=None: (*program.communicate(given, PATIENCE), program.returncode)
        self.started.append(program)
        return program

    def python(self, code):
        return self.start(sys.executable, "-uc", f"import os, sys, time\nfrom runhud import report\n{code}")

    def runhud(self, *arguments, **options):
        return self.start(sys.executable, "-m", "runhud", *map(str, arguments), **options)

    def asking(self, arguments=""):
        """Starts a loop, and gives it with the id of its gate."""
        return self.python(ASKING % arguments), self.gates()[0]["id"]

    def document(self):
        return json.loads(until(lambda: next(self._runs.glob("*.json"), None)).read_text())

    def gates(self, number=1):
        return until(lambda: len(gates := self.document().get("gates", [])) == number and gates)

    def end(self):
        for program in self.started:
            with suppress(ProcessLookupError):
                os.killpg(program.pid, signal.SIGKILL)
            program.wait()
