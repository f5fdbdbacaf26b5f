"""Half an hour of churn with navigation, in a real pty: `make soak`. Linux only.

It fails if memory, widgets, threads or open files grow in its last half, if keys go unanswered, or if the screen
disagrees with `list`. In those two cases it prints where each of the dashboard's threads and tasks is.
"""

import argparse
import itertools
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import get_args

import corpus
import pyte
from bench import meanwhile
from driver import RUNHUD, Program, environment
from measuring import LOADED
from runhud.core.domain.query import Sort
from runhud.core.formats.conversations.state import MOST_TURNS
from runhud.core.store.history.database import Database
from runhud.core.store.history.remembered import note_change
from runhud.demo.transcripts import ClaudeTranscript, CodexRollout, conversation_id
from runhud.view.runs.run_list import GROUPS
from runhud.view.text.marks import of_status

# runhud as installed, with a thread that writes down how many widgets are in memory, mounted or not, and how
# many keys wait for their turn. On request it writes down its stacks too.
COUNTING_WIDGETS = """
import asyncio, faulthandler, pathlib, threading, time, weakref
from textual.widget import Widget
from runhud.cli.main import main
from runhud.tui.keys import keyboard

alive, construct = weakref.WeakSet(), Widget.__init__
Widget.__init__ = lambda widget, *args, **options: (alive.add(widget), construct(widget, *args, **options))[1]
construct_keyboard = keyboard.Keyboard.__init__

def write_stacks(app, file):
    print(app.screen_stack, "focus:", app.focused, file=file, flush=True)
    faulthandler.dump_traceback(file)
    for task in asyncio.all_tasks(app._loop):
        awaited, places = task.get_coro(), []
        while frame := getattr(awaited, "cr_frame", None):
            awaited, places = awaited.cr_await, [*places, frame.f_code.co_qualname]
        print(task.get_name(), *places, file=file)

def count(app, keys):
    while not time.sleep(0.5):
        if (stacks := pathlib.Path.home() / "stacks").exists() and not stacks.stat().st_size:
            with open(stacks, "a") as file:
                write_stacks(app, file)
        with open(pathlib.Path.home() / "widgets", "a") as log:
            log.write(f"{len(keys)} {len(alive)}\\n")

def start_counting(board, *args):  # no sooner, or the thread would get a heap of its own
    construct_keyboard(board, *args)
    threading.Thread(target=count, args=[board._app, board._queue], daemon=True).start()

keyboard.Keyboard.__init__ = start_counting
main()
"""
ESC, CONFIRM = "\x1b", "\x19"
JOURNEYS = [
    "jjjjjk", "nn", "G", "g", "sss", "zz", "2jj1", "3jlf1", "4jj1", "51", "6bbj1", f"4w{ESC}1", f"2 j {ESC}1",
    f"\r{ESC}", f"v{ESC}", f"?{ESC}", f"nay{CONFIRM}{ESC}", f"nc{ESC}", f"[[{ESC}", f"/busy\r{ESC}",
    f"\tjj\r{ESC}{ESC}", f"nx{ESC}", f"b{ESC}", f"p{ESC}", f"lkk{ESC}", f"v/run\rnn{ESC}{ESC}",
    f"/talk\rjl/step\rn{ESC}{ESC}{ESC}", f"/loop\rlgG{ESC}{ESC}", f"/talk\rjv{ESC}{ESC}",
]  # fmt: skip
MOST_TYPED_AHEAD = 10  # keys
FROZEN_AFTER = 120  # seconds
ALLOWED_GROWTH = {"memory, MB": 1.02, "widgets": 1.25, "threads": 1.25, "open files": 1.25}


def churn(folder: Path) -> None:
    """Fifty changes a second. Runs spend, ask, end, are half written and are deleted; new ones take their place."""
    chance, numbers = random.Random(0), itertools.count(10**7)
    running, finished = corpus.snapshot(finished=False), corpus.snapshot()
    present = [next(numbers) for _ in range(100)]
    folder.mkdir()
    for sequence in itertools.count():
        place = chance.randrange(len(present))
        number, luck = present[place], chance.random()
        path = folder / f"{number}.json"
        if luck < 0.05:
            path.unlink(missing_ok=True)
            present[place] = next(numbers)
        elif luck < 0.1:
            path.write_text('{"documentVersion": 1, "run": {')
        else:
            base = finished if luck > 0.9 else running
            corpus.put(path, corpus.version(base, number, f"Busy {number}", time.time(), sequence, gates=luck < 0.2))
        time.sleep(0.02)


def forget(home: Path, kept: int) -> None:
    """Erases all but the latest past runs, as `runhud forget` would one by one.

    A deleted run stays in the list as a past one. So without this the runs would grow by 9,000 an hour.
    """
    database = Database(home / ".local/state/runhud", patience=FROZEN_AFTER)
    earlier = "select id from runs where digest is null order by id desc limit -1 offset ?"
    while True:
        time.sleep(10)
        with database.writing() as connection:
            connection.execute(f"delete from versions where remembered in ({earlier})", [kept])
            if connection.execute(f"delete from runs where id in ({earlier})", [kept]).rowcount:
                note_change(connection)


def append(runs: Path, agents: Path, turns: int) -> None:
    """Twenty steps a second, to five logs of an own loop and ten conversations. Now and then a log is rotated."""
    chance = random.Random(0)
    talks = [ClaudeTranscript(agents / "claude", conversation_id(n), time.time()) for n in range(5)]
    rollouts = [CodexRollout(agents / "codex", conversation_id(n), time.time()) for n in range(5, 10)]
    for talk, rollout in list(zip(talks, rollouts, strict=True)) * turns:  # as after weeks
        talk.prompt("Talk on")
        talk.reply("Done.")
        rollout.prompt("Talk on")
        rollout.spend()
    for step in itertools.count():
        number = step % 5
        talk, rollout, log = talks[number], rollouts[number], runs / f"loop-{number}.jsonl"
        talk.now = rollout.now = time.time()
        if step % 100 < 5:
            talk.prompt(f"Talk {number}")
            rollout.prompt(f"Talk {number + 5}", f"turn{step}")
        talk.result(talk.reply(f"Step {step}.", "Bash", {"command": f"cat {step}.py"}), "a line of output\n" * 50)
        rollout.result(rollout.run(f"cat {step}.py"), f"step {step}")
        rollout.spend()
        state = {"runhud": 1, "id": f"soak-{number}", "title": f"Loop {number}", "status": "running"}
        phases = [{"name": "build", "agents": [{"name": "coder", "summary": f"step {step}"}]}]
        with log.open("w" if chance.random() < 0.002 else "a") as file:
            print(json.dumps(state | {"phases": phases}), file=file)
        time.sleep(0.05)


def with_agents(home: Path, agents: Path) -> dict[str, str]:
    return environment(home) | {"CLAUDE_CONFIG_DIR": str(agents / "claude"), "CODEX_HOME": str(agents / "codex")}


def navigate(program: Program, keys: str) -> None:
    for key in keys:
        program.type(key)
        program.idle(0.3 if key == ESC else 0.12)  # a key soon after Esc would read as an Alt chord
    program.output.clear()


def counts(home: Path) -> tuple[int, int]:
    """The keys that wait, and the widgets."""
    keys, widgets = (home / "widgets").read_text().split()[-2:]
    return int(keys), int(widgets)


def sample(program: Program, home: Path) -> list[float]:
    deadline = time.monotonic() + FROZEN_AFTER
    while counts(home)[0] > MOST_TYPED_AHEAD:  # on a busy machine they would pile up, and count as growth
        if time.monotonic() > deadline:
            print_stacks(program, home)
            sys.exit(f"The dashboard has not caught up with its keys in {FROZEN_AFTER} s.")
        program.idle(0.5)
    _, widgets = counts(home)
    files = len(os.listdir(f"/proc/{program.process.pid}/fd"))
    return [program.proc("VmRSS") / 1_024, widgets, program.proc("Threads"), files]


def levels_off(samples: list[list[float]]) -> bool:
    """Compares the end of the last half with its beginning: the last sixth of the samples with the fourth."""
    print(f"{'median, by sixth':<18}" + "".join(f"{sixth:>8}" for sixth in range(1, 7)))
    level, size = True, len(samples) // 6
    for (name, allowed), series in zip(ALLOWED_GROWTH.items(), zip(*samples, strict=True), strict=True):
        sixths = [statistics.median(series[part * size : (part + 1) * size]) for part in range(6)]
        growing = sixths[5] > allowed * sixths[3]
        print(f"{name:<18}" + "".join(f"{median:>8.1f}" for median in sixths) + ("  still growing" if growing else ""))
        level &= not growing
    return level


def shows(line: str, run: corpus.Json) -> bool:
    """Whether a row of the list has this run's title, after the glyph of its status, of a gate or of a stale run."""
    return bool(re.match(f"...[{of_status(run['status']).glyph}◆◌] {re.escape(run['title'])}  ", line))


def screen_after(program: Program, keys: str) -> list[str]:
    """Leaves the tab and comes back, so that all of it is painted anew."""
    navigate(program, keys + "2")
    program.idle(1)
    program.type("1g")
    program.idle(2)
    screen = pyte.Screen(*program.size)
    pyte.ByteStream(screen).feed(bytes(program.output))
    return screen.display


def usual_screen(program: Program) -> list[str]:
    """On a slow machine, a journey may have left a dialog or a filter open, or chosen a project or another sort."""
    screen = screen_after(program, ESC * 4 + "1pg\r")
    for _ in get_args(Sort):
        if not any("sorted by attention" in line for line in screen):
            screen = screen_after(program, "s")
    return screen


def agrees_with_list(program: Program, runs: Path, user: dict[str, str]) -> bool:
    listed = json.loads(subprocess.check_output([RUNHUD, "list", runs, "--agents", "--json"], env=user))
    for problem in listed["problems"]:  # the dashboard keeps a broken file's last good version, and `list` has none
        os.unlink(problem["path"])
    program.idle(20)  # until the last toast has gone
    screen = usual_screen(program)
    fresh = json.loads(subprocess.check_output([RUNHUD, "list", runs, "--agents", "--json"], env=user))["runs"]
    in_list = itertools.takewhile(lambda line: line.startswith("│"), screen[4:-2])
    lines = [line for line in in_list if not line[3:].startswith(tuple(group.name for group in GROUPS))]
    rows = list(zip(lines, fresh, strict=False))
    wrong = [line for line, run in rows if not shows(line, run)]
    print("".join(f"{line}\n" for line in wrong[:5]), end="")
    counted = f"Runs {len(fresh):,} " in screen[2]
    print(f"{len(rows) - len(wrong)} of the {len(rows)} rows on screen agree with list; its total agrees: {counted}")
    agrees = counted and bool(rows) and not wrong
    if not agrees:
        print("\n".join(screen))
    return agrees


def print_stacks(program: Program, home: Path) -> None:
    (home / "stacks").touch()
    program.idle(5)
    print((home / "stacks").read_text())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--past", type=int, default=1_000, help="how many past runs are kept")
    parser.add_argument("--turns", type=int, default=MOST_TURNS, help="how many each conversation has had before")
    parser.add_argument("--unattended", action="store_true", help="press no key until the end")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="runhud-soak-") as scratch:
        runs, home, agents = Path(scratch, "runs"), Path(scratch, "home"), Path(scratch, "agents")
        corpus.fill(runs, options.files)
        chance, samples = random.Random(0), []
        command = [sys.executable, "-c", COUNTING_WIDGETS, runs, "--agents"]
        with Program(command, with_agents(home, agents)) as program:
            program.await_output(LOADED, timeout=600)
            with (
                meanwhile(churn, runs / "churn"),
                meanwhile(forget, home, options.past),
                meanwhile(append, runs, agents, options.turns),
            ):
                end = time.monotonic() + 60 * options.minutes
                while time.monotonic() < end:
                    if options.unattended:
                        program.idle(1)
                        program.output.clear()
                    else:
                        navigate(program, chance.choice(JOURNEYS))
                    samples.append(sample(program, home))
            newcomer = with_agents(Path(scratch, "other"), agents)
            is_level, agrees = levels_off(samples), agrees_with_list(program, runs, newcomer)
            if not agrees:
                print_stacks(program, home)
    return 0 if is_level and agrees else 1


if __name__ == "__main__":
    sys.exit(main())
