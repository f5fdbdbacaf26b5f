"""Naming a host, reaching it, and what is made of a host that fails or sends nonsense."""

import json
import os
import subprocess

import click
import pytest
from driver import RUNHUD
from loopback import HOST, SSHD, sshd
from runhud.cli.hosts import choose_hosts
from runhud.cli.options import make_setup
from runhud.core.config import HostConfig
from runhud.core.domain.run import Flag, OwnProcess
from runhud.core.store.hosts import link, source
from runhud.core.store.hosts.wire import encode
from runhud.core.system import channel
from synthetic import asking, own, summary_of, write
from waiting import is_running, until

LOADED = {"type": "News", "state": {"loaded": True}}


@pytest.fixture
def impatient(monkeypatch):
    for module in (channel, link, source):
        monkeypatch.setattr(module, "SILENCE", 0.3)


def problem_of(cli):
    (problem,) = cli("list", "--json").json["problems"]
    assert problem["path"] == "host box"
    return problem["message"]


def test_flags_and_config_name_hosts():
    configured = [HostConfig("box", ["docker"], ["a"]), HostConfig("quiet", agents=False)]
    assert choose_hosts(["box:b", "me@gpu:x:y", "box:c", "me@[::1]"], configured, agents=True) == [
        HostConfig("box", ["docker"], ["b", "c"], True),
        HostConfig("quiet", agents=False),
        HostConfig("me@gpu", None, ["x:y"], True),
        HostConfig("me@::1", None, [], True),
    ]
    setup = make_setup(None, hosts=["me@[::1]:my runs"], agents=True)
    assert setup.flags_for(setup.hosts[0]) == ["--host", "me@[::1]:my runs", "--agents"]


@pytest.mark.parametrize("flag", ["-oProxyCommand=x", "", ":runs", "a b", "a;b", "ssh://box:22", "[-x]"])
def test_a_destination_that_ssh_could_misread_is_refused(flag):
    with pytest.raises(click.UsageError):
        choose_hosts([flag], [], agents=False)


def test_no_host_can_take_this_machines_name(cli, configure):
    assert "local stands for this machine" in cli("list", "--host", "local:runs").err
    configure('[[host]]\nname = "Local"\ncommand = ["false"]')
    assert "local stands for this machine" in cli("list").err


def test_a_path_as_scp_takes_it_is_told_of_the_flag(cli):
    assert "give --host me@box:runs" in cli("list", "me@box:runs").err
    assert "--host" not in cli("list", "old/10:30").err


@pytest.mark.parametrize(
    ("shell", "words"),
    [
        ("no-such-runhud", "runhud is not on its PATH: install it there"),
        ("echo 'runhud: the dashboard needs a terminal' >&2; exit 2", "too old"),
        ("""echo '{"runhud": "0.1", "protocol": 1}'; read line""", "its runhud (0.1) does not match"),
        ("echo 'Permission denied (publickey).' >&2; exit 255", "Permission denied (publickey)."),
    ],
)
def test_a_host_that_cannot_serve_says_what_to_do(cli, box, shell, words):
    box.reach_by(shell)
    assert words in problem_of(cli)


@pytest.mark.parametrize("shell", ["exec sleep 100", "exec yes"])
def test_a_host_that_never_greets_is_given_up(cli, box, impatient, shell):
    box.reach_by(shell)
    assert "not answered" in problem_of(cli)


def test_waiting_for_a_whole_key_here_does_not_wait_for_a_hung_host(cli, runs, box, monkeypatch):
    monkeypatch.setattr(channel, "SILENCE", 100)
    box.reach_by("exec sleep 100")
    write(runs / "a.json", own(status="completed"))
    assert cli("wait", "runhud:loop", "--timeout", 20).code == 0
    assert cli("wait", "loop", "--timeout", 0).code == 124


def test_either_end_notices_silence(impatient):
    (read, held_open), (unread, written) = os.pipe(), os.pipe()
    end = channel.Channel(os.fdopen(read, "rb"), os.fdopen(written, "wb"))
    with pytest.raises(channel.ChannelError, match="not answered"):
        list(end.lines())
    end.close()
    os.close(held_open)
    os.close(unread)


def test_a_first_reading_that_is_given_up_gets_further_each_time(cli, box, links_end_with_the_test, monkeypatch):
    for name in "abc":
        os.utime(write(box.runs / f"{name}.json", own(name)), (1e9, 1e9))
    noted = box.home / "read"
    box.patch(f"""
from runhud.core.sources.files import cache, indexer
cache._BATCH, begin, begun = 1, indexer.Indexer._begin, []
def hang_on_the_third(self, path):
    open({str(noted)!r}, "a").write(path + "\\n")
    begun.append(path)
    time.sleep(100 if len(begun) == 3 else 0)
    return begin(self, path)
indexer.Indexer._begin = hang_on_the_third
""")
    read_once = source.HostSource.read_once

    def give_up_once_it_hangs(host, tell):
        until(lambda: noted.exists() and len(noted.read_text().split()) == 3)
        host._connected_at -= source.SILENCE
        read_once(host, tell)

    with monkeypatch.context() as patch:
        patch.setattr(source.HostSource, "read_once", give_up_once_it_hangs)
        assert "try again, since it keeps what it has read" in problem_of(cli)
    until(lambda: not is_running(box.pids[0]))
    assert len(cli("list", "--json").json["runs"]) == 3


def test_a_link_ends_when_the_clock_is_set(monkeypatch):
    (read, written), (unread, unused) = os.pipe(), os.pipe()
    end = channel.Channel(os.fdopen(read, "rb"), os.fdopen(unused, "wb"))
    lines = end.lines()
    os.write(written, b"first\n")
    assert next(lines) == b"first"
    later = channel._clock_setting() + 600
    monkeypatch.setattr(channel, "_clock_setting", lambda: later)
    os.write(written, b"second\n")
    with pytest.raises(channel.ChannelError, match="clock was set"):
        next(lines)
    end.close()
    os.close(written)
    os.close(unread)


@pytest.mark.parametrize(
    ("then", "words"),
    [("print('[[')", "cannot use"), ("print(end='x' * (33 << 20), flush=True)", "more than 32 MB")],
)
def test_nonsense_ends_the_link(cli, box, then, words):
    box.play(then=then)
    assert words in problem_of(cli)


def test_a_bad_run_costs_only_itself_and_no_run_reaches_a_local_file(cli, runs, box, decider):
    secret = write(runs.parent / "secret.json", asking())
    good = summary_of(asking(), str(secret)).replace(process=OwnProcess(str(os.getpid()), str(secret)))
    bad = [good.replace(updated=1e18), good.replace(flags=(Flag("gate", "", 1),)), good.replace(status="odd")]
    news = {**LOADED, "runs": [json.loads(encode(run)) for run in (good, *bad)]}
    refuse = "import json, sys\nfor line in sys.stdin:\n  if '\"id\"' in line:\n    print(json.dumps({'type': 'Reply', 'id': json.loads(line)['id'], 'error': 'no'}), flush=True)"  # noqa: E501
    box.play(news, then=refuse)
    listing = cli("list", "--json").json
    assert [run["path"] for run in listing["runs"]] == [f"box:{secret}"]
    assert "left out" in listing["problems"][0]["message"]
    assert "on box: no" in cli("show", "loop").err
    assert "on box: no" in cli("approve", "push", "--yes").err
    assert decider.calls == []


def test_a_greeting_is_skipped_and_a_host_ignores_its_own_hosts(cli, box):
    write(box.runs / "a.json", own())
    box.configure('[[host]]\nname = "further"\ncommand = ["false"]')
    box.reach_by(f'printf "Welcome\\n{{no newline"; cd {box.home}; HOME={box.home} exec {RUNHUD} "$@"')
    listing = cli("list", "runs", "--host", "box:runs", "--host", "box:typo", "--json").json
    assert [run["key"] for run in listing["runs"]] == ["box/runhud:loop"]
    assert listing["problems"] == [{"path": f"box:{box.home}/typo", "message": "it does not exist"}]


def test_without_a_host_none_of_this_is_imported(runs):
    done = subprocess.run([RUNHUD, "list"], env={**os.environ, "PYTHONVERBOSE": "1"}, capture_output=True, text=True)
    assert "runhud.core.store.store" in done.stderr and "runhud.core.store.hosts" not in done.stderr


@pytest.mark.skipif(not SSHD and not os.environ.get("RUNHUD_TEST_SSHD"), reason="needs openssh-server")
def test_through_a_real_sshd(cli, tmp_path, monkeypatch, producer, links_end_with_the_test):
    there = tmp_path / "there"
    folder = write(there / "my runs; $(touch x)" / "a.json", asking()).parent
    (there / ".config/runhud").mkdir(parents=True)
    note_parent = f"echo $PPID > {tmp_path}/served.pid"
    producer.then(note_parent)
    (there / ".config/runhud/config.toml").write_text(f'formats.runhud.approve = ["{producer.path}", "{{gate}}"]')
    with sshd(tmp_path / "ssh", there) as programs:
        monkeypatch.setenv("PATH", str(programs), prepend=os.pathsep)
        assert cli("approve", "push", "--host", f"{HOST}:{folder}", "--yes").code == 0
        assert producer.calls == [["push"]]
        links_end_with_the_test.pop()()
        until(lambda: not is_running(int((tmp_path / "served.pid").read_text())))

        (tmp_path / "ssh/known").write_text("")  # ssh would now ask whether to trust the host
        (problem,) = cli("list", "--host", HOST, "--json").json["problems"]
        assert "Host key verification failed" in problem["message"]
