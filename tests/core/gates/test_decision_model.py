"""Random lives of two projects that use the same ids, against a small model of what may be sent."""

import json
import os
import random
import shutil
import time

import pytest
from runhud.core.config import user_folders
from runhud.core.system import process
from runhud.core.times import iso

REQUESTS = ("push to staging", "push to production")


class Project:
    """A producer of the run `job`, and the truth about its gate."""

    def __init__(self, folder, layout, dated):
        self.runs, self.link, self.config = folder / "runs", folder / "link", folder / "config.toml"
        self.runs.mkdir(parents=True)
        self.link.symlink_to(self.runs)
        self.config.write_text('[formats.runhud]\napprove = ["yes", "{gate}"]\ndeny = ["no", "{gate}"]\ncwd = "."\n')
        self.layout, self.dated = layout, dated
        self.now, self.files = time.time() - 5_000, 0
        self.request = None  # what the latest whole version asks
        self.status = "running"
        self.sent = False  # this asking
        self.twin_sent = None  # an earlier request that no runhud or file can tell from this one, if it has these words
        self.asked_since_drop = set()  # in different files, these make the gate ambiguous
        self.rest_of_line = None
        self.write(None)

    @property
    def file(self):
        return self.runs / (f"{self.files}.json" if self.layout == "series" else "job.jsonl")

    def stamp(self, file):
        self.now += 1
        os.utime(file, (self.now, self.now))

    def add(self, text, mode="a"):
        with self.file.open(mode) as file:
            file.write(text)
        self.stamp(self.file)

    def write(self, request, status="running", cut=False):
        gates = [{"id": "g", "what": request}] if request else []
        document = {"runhud": 1, "id": "job", "status": status, "gates": gates}
        if self.layout == "series":  # or nearly every file would repeat another
            document["tokens"] = self.files // 3
        line = json.dumps(document | ({"updated": iso(self.now)} if self.dated else {})) + "\n"
        self.files += self.layout == "series"
        self.add(line[:30] if cut else line, "w" if self.layout == "overwritten" else "a")
        self.rest_of_line = line[30:] if cut else None
        if request != self.request:
            self.twin_sent = self.request if self.sent and self.layout == "overwritten" else self.twin_sent
            self.sent = False
        self.asked_since_drop = {*self.asked_since_drop, request} if request else set()
        self.request, self.status = request, status

    def finish_line(self):
        self.add(self.rest_of_line)
        self.rest_of_line = None

    def rotate(self):
        self.files += 1
        self.file.rename(self.runs / f"old-{self.files}.jsonl")

    def was_looked_at(self):
        if not self.rest_of_line and self.request != self.twin_sent:
            self.twin_sent = None

    @property
    def looks_like_a_copy(self):
        """With no dates, a new file that repeats an earlier one's version cannot be told from a copy of it."""

        def version_in(file):
            lines = [line for line in file.read_text().splitlines() if '"job"' in line]
            return len(lines), lines[-1:]

        return not self.dated and list(map(version_in, self.runs.iterdir())).count(version_in(self.file)) > 1

    @property
    def must_refuse(self):
        return not self.request or self.sent or self.rest_of_line is not None

    @property
    def plainly_open(self):
        ambiguous = (len(self.asked_since_drop) > 1 and self.files) or self.looks_like_a_copy
        return not self.must_refuse and not ambiguous and self.request != self.twin_sent


def produce(project, chance):
    move = chance.choice(["ask", "ask", "drop", "end", "heartbeat", "heartbeat", "cut", "other", "touch", "rotate"])
    if project.rest_of_line:
        project.finish_line()
    elif move in ("ask", "cut"):
        project.write(chance.choice([*REQUESTS, REQUESTS[0]]), cut=move == "cut")
    elif move in ("drop", "end"):
        project.write(None, "completed" if move == "end" else "running")
    elif move == "other":
        project.add(json.dumps({"runhud": 1, "id": "other", "status": "running"}) + "\n")
    elif move == "touch":  # with no dates, the newer file is the later version
        project.stamp(chance.choice(sorted(project.runs.iterdir())) if project.dated else project.file)
    else:
        if move == "rotate" and project.layout == "log":
            project.rotate()
        project.write(project.request, project.status)


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize("layout", ["log", "overwritten", "series"])
@pytest.mark.parametrize("seed", [0])
def test_each_asking_is_sent_at_most_once_and_an_open_one_is_never_refused(
    tmp_path, cli, monkeypatch, seed, layout, dated
):
    calls = []
    monkeypatch.setattr(process, "run", lambda _, cwd, *__: calls.append(cwd) or process.Finished(0, b"", b"", None))
    chance, sendings = random.Random(f"{seed} {layout} {dated}"), 0
    projects = [Project(tmp_path / name, layout, dated) for name in "ab"]
    for _ in range(45):
        project = chance.choice(projects)
        for _ in range(chance.randrange(4)):
            produce(project, chance)
        view = (chance.choice([project.runs, project.link]), "--config", project.config)
        if chance.random() < 0.1:
            shutil.rmtree(user_folders().cache, ignore_errors=True)
        if chance.random() < 0.06 and not project.looks_like_a_copy:
            verdict = 3 if project.request else 0 if project.status == "completed" else 124
            assert cli("wait", "runhud:job", *view, "--timeout", 0).code == (124 if project.rest_of_line else verdict)
            continue
        calls.clear()
        result = cli(chance.choice(["approve", "deny"]), "g", *view, "--yes")
        assert calls == ([str(project.config.parent)] if result.code == 0 else [])
        assert result.code == 1 if project.must_refuse else result.code == 0 or not project.plainly_open, result.err
        project.was_looked_at()
        project.sent |= result.code == 0
        sendings += result.code == 0
    assert sendings >= 3


def test_a_request_is_refused_if_what_looks_like_a_copy_of_an_earlier_one_may_be_the_latest(tmp_path, cli):
    project = Project(tmp_path / "a", "series", dated=False)
    for request in (REQUESTS[0], None, REQUESTS[1]):
        project.write(request)
    (project.runs / "copy.json").write_text((project.runs / "2.json").read_text())
    project.stamp(project.runs / "copy.json")
    result = cli("approve", "g", project.runs, "--config", project.config, "--yes")
    assert result.code == 1 and "copy.json" in result.err
