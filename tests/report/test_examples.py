"""Each recipe in examples/ is run as its reader would run it. The frameworks' need `make test-frameworks`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from driver import environment
from layout import ROOT
from waiting import until

EXAMPLES = ROOT / "examples"
OFFLINE = """
import runpy, sys

def refuse_the_network(event, _):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        raise PermissionError("a recipe must need no network")

sys.addaudithook(refuse_the_network)
runpy.run_path(sys.argv[1], run_name="__main__")
"""


def approve_staging_and_deny_production(cli, program):
    def gate_for(site):
        assert program.poll() is None, program.finish()[1]
        return next((gate["id"] for gate in cli("gates", "--json").json["gates"] if site in gate["preview"]), None)

    assert cli("approve", until(lambda: gate_for("staging")), "--yes").code == 0
    assert cli("deny", until(lambda: gate_for("production")), "--yes", "--reason", "not on a Friday").code == 0
    out, err, code = program.finish()
    assert code == 0, err
    assert [run["status"] for run in cli("list", "--json").json["runs"]] == ["completed"]
    assert "deployed to production" not in out
    return out.splitlines()


@pytest.mark.parametrize(("verb", "said"), [("approve", "pushing\n"), ("deny", "not pushing: later\n")])
def test_the_plain_loop(loops, cli, home, verb, said):
    loop = loops.start(sys.executable, EXAMPLES / "own_loop.py", env=environment(home))
    assert cli(verb, loops.gates()[0]["id"], "--yes", "--reason", "later").code == 0
    assert loop.finish() == (said, "", 0)


def test_the_manual_shows_the_plain_loop_as_it_is():
    code = (EXAMPLES / "own_loop.py").read_text().rpartition('"""')[2].strip()
    assert code in (ROOT / "docs/own-loop.md").read_text()


def test_the_shell_script(loops, cli, home):
    env = environment(home) | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"}
    script = loops.runhud("exec", "sh", EXAMPLES / "deploy.sh", env=env)
    said = approve_staging_and_deny_production(cli, script)
    assert said == ["deployed to staging", "left production alone: not on a Friday"]


@pytest.mark.frameworks
@pytest.mark.parametrize("name", ["langgraph", "pydantic_ai", "openai_agents", "inspect"])
def test_a_frameworks_model_reads_the_result_and_the_reason(loops, cli, home, name):
    recipe = loops.start(
        os.environ["FRAMEWORKS_PYTHON"], "-c", OFFLINE, EXAMPLES / f"with_{name}.py", env=environment(home)
    )
    said = approve_staging_and_deny_production(cli, recipe)
    assert "the model reads: deployed to staging" in said
    assert said[-1].startswith("the model reads:") and said[-1].endswith("not on a Friday")


def launch_inspect(home, log_format, **mistakes):
    script, argument = ROOT / "tests/support/inspect_launch.py", json.dumps([log_format, mistakes])
    argv = [os.environ["FRAMEWORKS_PYTHON"], "-c", OFFLINE, script, argument]
    return json.loads(subprocess.check_output(argv, env=environment(home), timeout=300))


@pytest.mark.frameworks
def test_our_counts_and_regressions_agree_with_the_real_inspects_results(cli, home):
    before = launch_inspect(home, "json", alpha=[], beta=["warranty"])
    after = launch_inspect(home, "eval", alpha=["shipping"], beta=[])
    listing = cli("list", "--json").json
    ours = {run["id"]: run for run in listing["runs"]}
    assert (len(ours), listing["problems"]) == (4, [])
    for theirs in (*before.values(), *after.values()):
        run, passed = ours[theirs["id"]], round(theirs["accuracy"] * theirs["samples"])
        assert (run["status"], run["tokens"]) == ("completed", theirs["tokens"])
        assert run["checks"] == {"passed": passed, "failed": theirs["samples"] - passed}
    changes = {}
    for model, theirs in after.items():
        gains = {case: value - before[model]["cases"][case] for case, value in theirs["cases"].items()}
        found = cli("compare", theirs["id"], "--json").json
        changes[model] = [[change["case"] for change in found[kind]] for kind in ("regressions", "fixes")]
        assert changes[model] == [[case for case in gains if gains[case] * sign > 0] for sign in (-1, 1)]
    assert changes == {"mockllm/alpha": [["shipping"], []], "mockllm/beta": [[], ["warranty"]]}
