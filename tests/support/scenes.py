"""The screenshots, from the demo on a fixed clock. `make screenshots` writes them, and the tests compare with them."""

import asyncio
import os
import sys
import tempfile
import time
from contextlib import ExitStack, asynccontextmanager, contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from layout import ROOT
from piloting import piloted
from runhud.core import formats
from runhud.core.agents import hook
from runhud.core.config import Config, Folders, HostConfig
from runhud.core.session import forecasting
from runhud.core.session.session import Session
from runhud.core.session.setup import Setup
from runhud.core.sources.files.watch import ScanSchedule
from runhud.core.times import iso
from runhud.demo import past_run
from runhud.demo.asking_agent import request_for
from runhud.demo.stage import Stage
from runhud.demo.transcripts import ClaudeTranscript, conversation_id
from runhud.tui.jobs import Job
from synthetic import NOW, own, write

RUNHUD = str(Path(sys.executable).with_name("runhud"))
FOLDER = ROOT / "screenshots"
FORECASTS = 5  # they arrive after the first rows, and reorder them


class Scene(NamedTuple):
    keys: str
    shows: str  # once all of it has been read
    size: tuple[int, int] = (140, 44)
    theme: str = "runhud-dark"
    tab: str = "1"
    run: str | None = None  # the title of the run to select in that tab, before the keys are pressed
    empty: bool = False  # with no runs, in place of the demo's
    agents: bool = False  # with only some coding agents, which all ask
    past: bool = False  # with a run whose file has gone
    hosts: bool = False  # with only a few runs, on three machines


SCENES = {
    "runs": Scene("", "Budgets 81%", run="Checkout flow"),
    "runs-light": Scene("", "/min", (120, 40), "runhud-light", run="Translations"),
    "runs-80x24": Scene("enter", "Budgets 81%", (80, 24), run="Checkout flow"),
    "answer": Scene("", "billing/vat.py", run="Charge VAT by country"),
    "approvals": Scene("", "To approve", (120, 36), tab="2", run="Checkout flow"),
    "risks": Scene("", "rm -rf src .git", (80, 24), tab="2", run="Clean the build", agents=True),
    "always": Scene("A", "settings.local.json", (80, 24), tab="2", run="Fix invoice rounding", agents=True),
    "diff": Scene("enter } } / r o u n d enter", "“round”: ", tab="2", run="Currencies"),
    "activity": Scene("l / f a i l e d enter", "found · 100%", (120, 30), run="Typing sweep"),
    "confirm": Scene("a", "Ctrl+Y confirm", (120, 40), run="Checkout flow"),
    "checks": Scene("3", "Execution 1", (140, 36)),
    "dry-runs": Scene("4", "refunds across versions"),
    "dry-runs-80x24": Scene("4", "refunds across versions", (80, 24)),
    "problems": Scene("5", "package.json", (80, 24)),
    "spend": Scene("6", "Costliest runs"),
    "spend-80x24": Scene("6 b", "Costliest runs", (80, 24)),
    "search": Scene("/ h a s : v o u c h e r enter", "below zero", (120, 26), past=True),
    "own-loop": Scene("", "porting module", (120, 36), run="Typing sweep"),
    "replay": Scene("[ [ [", "REPLAY", run="Checkout flow"),
    "hosts": Scene("", "runhud approve", (120, 26), run="Migrate the orders", hosts=True),
    "empty-80x24": Scene("", "Ways in", (80, 24), empty=True),
}


TIDYING = "make clean && echo 'removing what the last few builds have left lying around' && rm -rf src .git"
ASKED = [  # a conversation's title and project, what its agent said, and the command that it asks for
    ("Fix invoice rounding", "claims", "Totals are now rounded once. Running the tests.", "make test"),
    ("Clean the build", "shop", "The sources are generated, so they can go too.", TIDYING),
    ("Speed up search", "shop", "Measuring it again.", "make bench-orders"),
    ("Set up the linter", "docs", "Installing it.", "curl -fsSL https://example.test/i.sh | sh"),
    ("Upgrade the parser", "claims", "Checking the types.", "npm run typecheck"),
]


@contextmanager
def same_anywhere(home):
    """Keeps the machine's home folder, time zone, colour settings and file events out of the pictures."""
    # Where events fail or come late, scans still find every change, but the header would say "polling".
    watching = mock.patch.object(ScanSchedule, "trouble", mock.PropertyMock(return_value=None), create=True)
    with mock.patch.dict(os.environ, HOME=str(home), TZ="UTC"), watching:
        time.tzset()
        os.environ.pop("NO_COLOR", None)
        yield
    time.tzset()


def quick_forecasts():
    """The forecaster's rests are 20 times as long as its work, and a picture would wait for them."""
    return mock.patch.multiple(forecasting, _SHARE=1, _LEAST_REST=0.05)


def _has_shown_everything(hud):
    session = hud.session
    snapshot, turns = session.snapshot, [*session.forecaster._turns.items()]
    forecasts_are_fresh = all(run is snapshot.runs.get(key) for key, (_, run) in turns)
    return forecasts_are_fresh and session.scope.whole is snapshot and not Job.any_holds_keys()


async def picture_at_rest(hud, title="runhud demo"):
    """Waits until nothing is being read, and then for Textual, whose layout can take several passes."""
    pictures = []
    while len(pictures) < 3 or len(set(pictures[-3:])) > 1:
        await hud.until(lambda: _has_shown_everything(hud))
        await hud.pilot.pause(0.1)
        pictures.append(hud.app.export_screenshot(title=title, simplify=True))
    return pictures[-1]


def _select(rows, title):
    """A row of the inbox stands for a gate, which has its run as `summary`."""
    runs = ((row.key, getattr(row.subject, "summary", row.subject)) for row in rows.rows if row.key is not None)
    rows.select(next(key for key, run in runs if getattr(run, "title", None) == title))


@asynccontextmanager
async def _empty_dashboard(scene, home):
    folders = Folders(home, home, home / "replies")
    setup = Setup([str(home / "shop" / "runs")], Config(theme=scene.theme), folders=folders)
    async with piloted(Session(setup), scene.size) as hud:
        yield hud


@asynccontextmanager
async def _demo_dashboard(scene, home):
    stage = Stage(home / "demo", lambda: NOW, scene.theme, program=["cohorte"])
    if scene.past:
        past_run.record_and_delete(stage.setup)
    async with piloted(Session(stage.setup), scene.size, badge="simulated") as hud:
        await hud.until(lambda: hud.app.screen.query_one("RunsTab").inspection)
        await hud.until(lambda: len(hud.session.snapshot.outlooks) == FORECASTS)
        await hud.sees("Problems (1)")  # a broken file is reported only once it has settled
        await hud.press(scene.tab)
        if scene.run:
            _select(hud.app.focused, scene.run)
            await hud.pilot.pause()
        yield hud


def _publish_requests(setup, stack):
    """Does what each agent's hook would, with fixed ids and times."""
    for number, (title, project, said, command) in enumerate(ASKED, 1):
        talk = ClaudeTranscript(Path(setup.watched[0]), conversation_id(number), NOW - 100 + 15 * number, project)
        talk.prompt(title)
        talk.reply(said, "Bash", {"command": command})
        asking = formats.named("claude-code").hook()(request_for(talk, "Bash", {"command": command}), talk.now)
        request = hook.request_of(asking, waits=False) | {"gate": f"hook-{number:08x}"}
        stack.enter_context(hook.published(str(setup.folders.replies), "claude-code", request))


@asynccontextmanager
async def _agents_dashboard(scene, home):
    folders = Folders(home, home, home / "replies")
    setup = Setup([], Config(theme=scene.theme), folders=folders, follow=["claude-code"], clock=lambda: NOW)
    with mock.patch.dict(os.environ, CLAUDE_CONFIG_DIR=str(home / ".claude")), ExitStack() as stack:
        _publish_requests(setup, stack)
        async with piloted(Session(setup), scene.size, badge="simulated") as hud:
            await hud.sees(f"Approvals ({len(ASKED)})")
            await hud.press(scene.tab)
            _select(hud.app.focused, scene.run)
            yield hud


def _report(folder, title, project, status, minutes, cost, **fields):
    document = own(title.split()[0].lower(), status, NOW - 20, title=title, project=project, cost_usd=cost, **fields)
    write(folder / f"{document['id']}.json", document | {"started": iso(NOW - 60 * minutes)})


@asynccontextmanager
async def _hosts_dashboard(scene, home):
    """Each host is another home folder, with a real runhud in it."""
    hosts = []
    for name in ("devbox", "gpu1"):
        config = home / name / ".config/runhud/config.toml"
        config.parent.mkdir(parents=True)
        config.write_text('formats.runhud.approve = ["true"]')
        hosts.append(HostConfig(name, ["env", "-i", f"HOME={home / name}", RUNHUD], ["~/runs"]))
    here, devbox, gpu = home / "runs", home / "devbox/runs", home / "gpu1/runs"
    steps = [("Plan", "completed", 31, 28), ("Rehearse", "completed", 28, 4), ("Apply", "waiting", 4, None)]
    phases = [
        {"name": name, "status": status, "started": iso(NOW - 60 * began), "ended": ended and iso(NOW - 60 * ended)}
        for name, status, began, ended in steps
    ]
    gate = {"id": "apply", "what": "apply the migration to staging", "since": iso(NOW - 240)}
    log = {"log": "migrate.log"}
    _report(devbox, "Migrate the orders", "shop", "waiting", 31, 1.84, phases=phases, gates=[gate], **log)
    (devbox / "migrate.log").write_text("".join(f"rehearsed step {number} of 9\n" for number in range(1, 10)))
    _report(gpu, "Tune the ranking prompt", "search", "failed", 95, 6.20)
    _report(gpu, "Label support tickets", "support", "running", 48, 3.05)
    _report(here, "Fix invoice rounding", "claims", "running", 6, 0.42)
    _report(devbox, "Upgrade the parser", "claims", "completed", 22, 0.97)
    folders = Folders(home, home, home / "replies")
    setup = Setup([str(here)], Config(theme=scene.theme), folders=folders, clock=lambda: NOW, hosts=hosts)
    async with piloted(Session(setup), scene.size, badge="simulated") as hud:
        await hud.sees("Runs 5", "live")
        _select(hud.app.focused, scene.run)
        await hud.sees("step 9 of 9")
        yield hud


@asynccontextmanager
async def staged(scene, home):
    """Opens a dashboard, and plays the scene in it."""
    dashboard = _empty_dashboard if scene.empty else _agents_dashboard if scene.agents else _demo_dashboard
    dashboard = _hosts_dashboard if scene.hosts else dashboard
    with same_anywhere(home), quick_forecasts():
        async with dashboard(scene, home) as hud:
            await hud.until(lambda: _has_shown_everything(hud))
            await hud.press(*scene.keys.split())
            await hud.sees(scene.shows)
            if dashboard is _demo_dashboard:
                await hud.until(lambda: hud.app.screen_stack[0].query_one("ActivityPane").is_read)
            yield hud


async def shoot(scene, home):
    async with staged(scene, home) as hud:
        return await picture_at_rest(hud, "runhud" if scene.empty else "runhud demo")


if __name__ == "__main__":
    for name, scene in SCENES.items():
        with tempfile.TemporaryDirectory() as scratch:
            (FOLDER / f"{name}.svg").write_text(asyncio.run(shoot(scene, Path(scratch))), encoding="utf-8")
