"""The built-in feed that follows the Cohorte engine: list its runs, then export those that may have changed."""

import hashlib
import json
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from ..formats import cohorte_engine as engine
from ..formats.cohorte_replies import explanation
from ..system.faults import explain
from ..system.json_values import UnreadableError, read_text
from ..system.placeholders import UnsafeValueError, fill
from .feeds import Feed, FeedError, call, keep

_EVERY = 10  # each call costs the engine about 2 s


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


class EngineFeed(Feed):
    def __init__(self, program: Sequence[str], timeout: float, state: Path) -> None:
        # Another command may mean another data folder, whose runs must not mix with these.
        command = _digest(repr(list(program)))
        super().__init__(engine.FORMAT.name, command, state / "engine" / command, _EVERY)
        self._program, self._timeout = program, timeout

    def _file(self, run_id: str) -> Path:
        return self.folder / f"{_digest(run_id)}.json"

    def _is_current(self, run: engine.Listed) -> bool:
        file = self._file(run.id)
        try:
            return engine.is_current(json.loads(file.read_bytes()), run, time.time() - file.stat().st_mtime)
        except (OSError, ValueError):
            return False

    def fetch(self, run_id: str | None) -> None:
        if run_id is not None:
            self._export(run_id)
            return
        reply = call([*self._program, *engine.LIST_RUNS], self._timeout, explanation)
        try:
            runs = engine.listed_runs(json.loads(reply))
        except (ValueError, RecursionError) as error:
            raise FeedError(f"its list of runs is not the engine's: {explain(error)}") from error
        for file in set(self.folder.glob("*.json")) - {self._file(run.id) for run in runs}:
            file.unlink(missing_ok=True)
        failures = []
        for run in sorted(runs, key=lambda run: not run.active):
            try:
                if not self.closed and not self._is_current(run):
                    self._export(run.id)
            except FeedError as error:
                failures.append(f"{run.id}: {error}")
        if failures:
            raise FeedError("; ".join(failures[:3]))

    def _export(self, run_id: str) -> None:
        with tempfile.TemporaryDirectory(prefix="runhud-") as scratch:
            file = str(Path(scratch, "export.json"))
            try:
                call(
                    [*self._program, *fill(engine.EXPORT_RUN, {"run": run_id, "file": file})],
                    self._timeout,
                    explanation,
                )
                if flaw := keep(read_text(file)[0], self._file(run_id)):
                    raise FeedError(flaw)
            except (UnsafeValueError, UnreadableError) as error:
                raise FeedError(f"its export failed: {error}") from error
