"""Synthetic documents of every format. None comes from a real producer."""

import json
import os
import time

from runhud.core.domain.summarizing import summarize
from runhud.core.domain.summary import Location
from runhud.core.sources.files.documents import build, documents_in
from runhud.core.sources.files.json_values import Value
from runhud.core.times import iso
from runhud.demo import eval_tools, paperclip, rulebase
from runhud.demo.aisa import claim
from runhud.demo.cohorte import Agent, Feature, Step

NOW = 1_768_464_000.0  # 2026-01-15 08:00 UTC


def write(path, *documents, at=None):
    """Replaces the file in one step, with one document to a line."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(path.name + ".tmp")
    draft.write_text("".join(json.dumps(document) + "\n" for document in documents))
    if at is not None:
        os.utime(draft, (at, at))
    draft.replace(path)
    return path


def append(path, *documents):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as log:
        log.writelines(json.dumps(document) + "\n" for document in documents)
    return path


def source(path="/runs/shop/a.json"):
    return Location(path, int(NOW * 1e9))


def recognise(data, source):
    return list(filter(None, documents_in(Value(data, 0, 0, 1, 0), source)))


def built(document, path="/runs/shop/a.json", additions=()):
    (found,) = recognise(document, source(path))
    return build(found.format, found.found.document, found.location, additions)


def summary_of(document, path="/runs/shop/a.json"):
    return summarize(built(document, path), source(path))


def own(id="loop", status="running", at=None, **fields):
    return {"runhud": 1, "id": id, "status": status, "updated": iso(time.time() if at is None else at), **fields}


def asking(id="loop", gate="push", what="push to main", at=None, **gate_fields):
    return own(id, "waiting", at, gates=[{"id": gate, "what": what, **gate_fields}])


def undated(document):
    """With no time of its own, only its file and its line can order it."""
    return {key: value for key, value in document.items() if key != "updated"}


def run_id(number=1):
    return f"run_{number:032x}"


def approval_id(number=1):
    return f"apr_{number:032x}"


def approval(number=1, **fields):
    gate = approval_id(number)
    asked = {"approvalId": gate, "kind": "command", "what": "run the migration", "since": iso(NOW - 60)}
    return asked | {"cli": f"cohorte approve {gate}"} | fields


def cohorte(number=1, *, sequence=1, at=NOW, gates=(), **run_fields):
    """A running snapshot: Preflight is done, and Build has one agent that has used 8,000 tokens."""
    coder = Agent("implementer", "web", "coder-l", "editing", "edited")
    feature = Feature(
        "Cart", [Step("PREFLIGHT", 20, checks=[("lint", True)]), Step("BUILD", 300, [coder])], at - 100, 100, 100_000
    )
    feature.advance(at)
    snapshot = json.loads(json.dumps(feature.snapshot())) | {"lastSequence": sequence}
    snapshot["run"] |= {"runId": run_id(number), **run_fields}
    snapshot["approvals"]["pending"] = list(gates)
    return snapshot


def cohorte_request(preview="+new line", **fields):
    request = {"approvalId": approval_id(), "preview": {"kind": "diff", "text": preview}, **fields}
    return {"documentVersion": 1, "protocolVersion": "1.0", "runId": run_id(), "kind": "approval", "request": request}


def aisa(task="claim-1", steps=2, **fields):
    return claim(task, steps) | fields


def observation(case="final-response", candidate="atlas", failing=None, unscored=False):
    return paperclip.observation(case, candidate, failing, unscored)


def report(*observations, at=NOW, bundle="bundle", overall=None):
    return {
        "schema": "paperclip.runner.workflow-eval-report.v1",
        "generatedAt": iso(at),
        "source": "nightly",
        "bundle": {"id": bundle},
        "results": [{"observation": one, "scorecard": {"overall": overall, "dimensions": {}}} for one in observations],
    }


def dry_run(id="dry-1", flaw=None, spec=1, at=NOW, **fields):
    return rulebase.dry_run(id, at - rulebase.SECONDS, at, spec, flaw) | fields


def progress(at=NOW, **fields):
    outcome = {"stepid": "open", "ok": True, "summary": "opened it", "at": at * 1000}
    return {"planid": "plan-1", "completedsteps": ["open"], "outcomes": [outcome], "updatedat": at * 1000} | fields


def plan(**fields):
    return {"id": "plan-1", "objective": "Pay the invoices", "steps": [{"id": "open"}, {"id": "pay"}]} | fields


def confirm_gate(**fields):
    return {"gateid": "gate-1", "kind": "confirmpay", "stepid": "pay", "runid": "plan-1", "state": "open"} | fields


def engine_export(status="waiting_user", request="pending", approved=None, id="job-1", version=3):
    at = iso(NOW)
    turn = {"provider": "codex", "phase": "build"}
    events = {
        "agent.turn.started": turn,
        "agent.usage": turn | {"input_tokens": 900, "output_tokens": 100, "cache_tokens": 50},
        "agent.turn.finished": turn | {"status": "completed"},
        "phase.build.completed": {"changed_files": ["src/cart.py"]},
        "phase.checks.completed": {"passed": True, "checks": [{"check_id": "unit", "status": "passed"}]},
        "phase.review.completed": {"ready": True, "verdict": "ready"},
    }
    run = {"id": id, "project_id": "shop", "feature_id": "cart", "state_version": version}
    return {
        "schema_version": 1,
        "database_schema_version": 1,
        "exported_at": iso(time.time()),
        "run": run | {"created_at": at, "updated_at": at, "state": {"stage": "ship", "status": status}},
        "events": [
            {"seq": n, "type": kind, "occurred_at": at, "data": data} for n, (kind, data) in enumerate(events.items())
        ],
        "requests": [{"id": "req-1", "kind": "ship", "status": request, "created_at": at, "subject_hash": "aa"}],
        "approvals": [] if approved is None else [{"request_id": "req-1", "answer": {"approved": approved}}],
    }


def one_of_each():
    phases = [{"name": "build", "status": "running", "started": iso(NOW), "agents": [{"name": "coder", "tokens": 5}]}]
    rest = {
        "budgets": [{"name": "cost", "used": 1, "limit": 5, "unit": "usd"}],
        "checks": [{"name": "unit", "passed": False}],
    }
    return {
        "cohorte": cohorte(gates=[approval()]),
        "aisa": aisa(pending_gate_ids=["pay"]),
        "observation": observation(failing="required-calls"),
        "report": report(observation(), observation("rich-activity", unscored=True)),
        "rulebase": dry_run(flaw="policy"),
        "devthink": {"progress": progress(), "plan": plan(), "confirmgates": [confirm_gate()]},
        "engine": engine_export(),
        "inspect": eval_tools.inspect_log("launch", "atlas", {"refund": "C", "hours": [0.5]}, NOW),
        "promptfoo": eval_tools.promptfoo_eval("eval-1", {"refund": (True, False)}, NOW),
        "runhud": asking(at=NOW, preview="git push") | {"phases": phases} | rest,
    }
