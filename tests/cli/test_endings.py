"""How the installed program ends: by quitting, a signal, a hang-up or a crash, and with nowhere to write."""

import os
import signal
import subprocess
import sys
import termios
import threading
from contextlib import contextmanager, suppress

import pytest
from driver import RUNHUD, Program, environment
from synthetic import asking, write
from waiting import PATIENCE, is_running, until

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full or /proc")

# The dashboard, in which F9 stands for a confirmed approval, F8 for a failure in Textual's input thread, F7 for a bug.
RIGGED = """
import threading
from runhud.cli.commands import dashboard
from runhud.cli.main import main
from runhud.tui.app import RunhudApp

def approve(session):
    session.dispatcher.decide(session.dispatcher.propose(*session.snapshot.board.gates[0], "approve"), False)

def open_dashboard(session, opening=dashboard.open_dashboard, **options):
    RunhudApp.key_f9 = lambda app: threading.Thread(target=approve, args=[session], daemon=True).start()
    RunhudApp.key_f8 = lambda app: app.panic("it broke")
    RunhudApp.key_f7 = lambda app: 1 / 0
    return opening(session, **options)

dashboard.open_dashboard = open_dashboard
main()
"""
CLOSED, FULL, BROKEN = ">&- 2>&-", ">/dev/full 2>/dev/full", ""  # where stdout and stderr go
F7, F8, F9 = "\x1b[18~", "\x1b[19~", "\x1b[20~"


def pid_in(file):
    return int(until(lambda: file.exists() and file.read_text()).split()[0])


def outcomes(cli):
    return [decision["outcome"] for decision in cli("history", "--json").json["decisions"]]


def end(program, how):
    if how == "hang up":
        program.hang_up()
    elif isinstance(how, str):
        program.type(how)
    else:
        program.process.send_signal(how)


@pytest.fixture
def feed_child(configure, tmp_path):
    """Configures a feed that exits at once and leaves a child. Returns a function that gives the child's id."""
    configure(f"""
        [[feed]]
        name = "api"
        command = ["sh", "-c", "sleep 60 >/dev/null 2>&1 & echo $! >> '{tmp_path}/child'; echo null"]
    """)
    return lambda: pid_in(tmp_path / "child")


@pytest.fixture
def release(decider, runs, tmp_path):
    """A gate whose command runs until the returned function is called."""
    write(runs / "a.json", asking())
    decider.then(f"while [ ! -e '{tmp_path}/go' ]; do sleep 0.05; done")
    yield (tmp_path / "go").touch
    (tmp_path / "go").touch()


@pytest.mark.parametrize("how", ["q", signal.SIGTERM, "hang up"], ids=repr)
def test_the_dashboard_waits_for_a_confirmed_command_and_not_for_feeds(release, decider, feed_child, cli, how):
    with Program([sys.executable, "-c", RIGGED], os.environ | {"TERM": "xterm"}) as program:
        program.await_output(r"\(1\) runhud")
        child = feed_child()
        program.type(F9)
        until(lambda: program.idle(0.02) or decider.calls)
        end(program, how)
        if how != "hang up":
            program.await_output("waiting up to 30 s")
        until(lambda: not is_running(child))
        program.process.send_signal(signal.SIGINT)
        release()
        assert program.await_exit(PATIENCE) == 0
    assert outcomes(cli) == ["sent"]
    assert how == "hang up" or b"sent: producer approve" in program.output


@pytest.mark.parametrize("how", ["\x03", signal.SIGTERM, "hang up"], ids=repr)
def test_the_shell_waits_for_a_confirmed_command(release, decider, cli, how):
    with Program([RUNHUD, "approve", "push", "--yes"], os.environ) as program:
        until(lambda: decider.calls)
        end(program, how)
        if how != "hang up":
            program.await_output("waiting up to 30 s")
        release()
        assert program.await_exit(PATIENCE) == 0
    assert outcomes(cli) == ["sent"]


def test_a_decision_that_is_still_checking_its_feed_is_seen_through(decider, configure, watch, tmp_path):
    write(tmp_path / "output", asking())
    slow, checking = tmp_path / "slow", tmp_path / "checking"
    script = f"while [ -e '{slow}' ]; do touch '{checking}'; sleep 0.05; done; cat '{tmp_path}/output'"
    configure(f'[[feed]]\nname = "api"\ncommand = ["sh", "-c", "{script}"]\nevery = 600')
    session = watch()
    (pending,) = until(lambda: session.snapshot.board.gates)
    proposal = session.dispatcher.propose(*pending, "approve")
    slow.touch()
    threading.Thread(target=session.dispatcher.decide, args=[proposal, False], daemon=True).start()
    until(checking.exists)
    session.stop(lambda _: slow.unlink(missing_ok=True))
    assert len(decider.calls) == 1


def test_a_command_leaves_a_deciders_daemon_and_ends_a_feeds(runs, decider, feed_child, tmp_path):
    write(runs / "a.json", asking())
    decider.then(f"sleep 60 >/dev/null 2>&1 & echo $! > '{tmp_path}/daemon'")
    subprocess.run([RUNHUD, "approve", "push", "--yes"], check=True)
    until(lambda: not is_running(feed_child()))
    assert is_running(pid_in(tmp_path / "daemon"))
    os.kill(pid_in(tmp_path / "daemon"), signal.SIGKILL)


@contextmanager
def stalled(program):
    """Stops the terminal's output, as a dead link does."""
    device = os.open(os.readlink(f"/proc/{program.process.pid}/fd/0"), os.O_RDWR | os.O_NOCTTY)
    try:
        termios.tcflow(device, termios.TCOOFF)
        yield device
    finally:
        os.close(device)


@on_linux
@pytest.mark.parametrize("how", [signal.SIGTERM, "hang up"], ids=repr)
def test_a_stalled_terminal_holds_up_neither_the_end_nor_that_of_feeds(runs, home, feed_child, how):
    with Program([RUNHUD, runs], environment(home)) as program:
        program.await_output("Waiting for runs")
        child = feed_child()
        with stalled(program) as device:
            program.type("12345" * 40)  # more repaints than Textual can queue
            end(program, how)
            assert program.process.wait(PATIENCE) == 0
            assert how == "hang up" or termios.tcgetattr(device)[3] & termios.ECHO
    until(lambda: not is_running(child))


def test_a_hang_up_that_brings_no_signal_ends_the_dashboard(runs, home):
    """The signal goes to the session's leader, and this shell does not pass it on."""
    with Program(["sh", "-c", 'trap "" HUP; "$0"; exit $?', RUNHUD], environment(home)) as program:
        program.await_output("Waiting for runs")
        program.hang_up()
        try:
            assert program.await_exit(PATIENCE) == 0
        finally:
            with suppress(ProcessLookupError):
                os.killpg(program.process.pid, signal.SIGKILL)


@pytest.mark.parametrize("key", [F7, F8], ids=["a bug", "a panic"])
def test_a_crash_exits_70(runs, home, key):
    with Program([sys.executable, "-c", RIGGED], environment(home)) as program:
        program.await_output("Waiting for runs")
        program.type(key)
        assert program.await_exit(PATIENCE) == 70


def test_keys_may_come_from_dev_tty_and_need_not_be_utf8(runs, home):
    with Program(["sh", "-c", 'exec "$0" </dev/tty', RUNHUD], environment(home)) as program:
        program.await_output("Waiting for runs")
        os.write(program.terminal, b"\xe9\xffr")
        assert program.await_output("Rescanning")


@pytest.mark.parametrize(
    ("shell", "why"),
    [
        ('"$0" 2>log', "draws on stderr"),
        ('"$0" demo 2>&-', "draws on stderr"),
        ('"$0" 2</dev/tty', "draws on stderr"),
        ('"$0" approve push 1</dev/tty', "there is no terminal"),
        ('"$0" >log 2>&1', "needs a terminal"),
        ('TERM=dumb "$0"', "TERM=dumb"),
    ],
)
def test_what_cannot_draw_says_why_on_the_terminal(home, shell, why):
    with Program(["sh", "-c", shell, RUNHUD], environment(home)) as program:
        assert program.await_exit(PATIENCE) == 2
        assert program.output.count(why.encode()) == 1


@on_linux
@pytest.mark.parametrize(
    ("words", "redirection", "code"),
    [
        ("list --json", CLOSED, 74),
        ("list --json", FULL, 74),
        ("list --json", BROKEN, 0),
        ("help", CLOSED, 74),
        ("tail loop -f", FULL, 74),
        ("tail loop -f", BROKEN, 0),
        ("wait loop", CLOSED, 3),
        ("wait loop", BROKEN, 3),
        ("--bogus", FULL, 2),
        ("approve push --yes", FULL, 0),
    ],
)
def test_lost_output_fails_only_a_command_whose_job_is_to_print(runs, decider, words, redirection, code):
    write(runs / "a.json", asking() | {"log": "a.log"})
    (runs / "a.log").write_text("a line\n")
    reading, broken = os.pipe()
    os.close(reading)
    line = f"'{RUNHUD}' {words} {redirection}"
    assert subprocess.call(line, shell=True, stdout=broken, stderr=broken, timeout=PATIENCE) == code
    os.close(broken)


@on_linux
def test_record_goes_on_when_its_log_is_full_and_says_so_once(runs, cli):
    with (
        open("/dev/full", "w") as full,
        subprocess.Popen([RUNHUD, "record"], stdout=full, stderr=subprocess.PIPE) as hud,
    ):
        try:
            assert b"No space left" in hud.stderr.readline()
            write(runs / "a.json", asking())
            until(lambda: cli("history", "--json").json["runs"])
        finally:
            hud.terminate()
        assert (hud.stderr.read(), hud.wait()) == (b"", 0)
