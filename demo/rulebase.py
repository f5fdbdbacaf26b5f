"""Simulated Rulebase dry runs."""

from ..core.times import iso
from .documents import Json, digest

_STEPS = ("Greet the caller", "Ask for the order number", "Verify identity", "Check the policy", "Issue the refund")
_MILESTONES = {"identity": "Verify identity", "policy": "Explain the policy", "refund": "Refund the right amount"}
SECONDS = 40


def dry_run(name: str, started: float, now: float, spec: int, flaw: str | None = None, stale: bool = False) -> Json:
    """`flaw` is the milestone that can be met without the work, or "rule" for a rule that never fires, or "error"."""
    total, running = len(_MILESTONES) + 1, now < started + SECONDS
    done = min(int((now - started) / SECONDS * total), total)
    played = done > 0 and flaw != "error"
    good_path = {
        "steps": [
            {"id": f"s{n}", "name": step, "status": "done", "at_seconds": 0.9 * n + 0.2 * n * n, "error": None}
            for n, step in enumerate(_STEPS, 1)
        ],
        "milestones": [{"id": key, "title": title, "met": True} for key, title in _MILESTONES.items()],
        "prohibited_actions": [{"id": "card", "title": "Read out the card number", "happened": False}],
        "rules": [{"id": "caller-gives-order-number", "fired": 2}, {"id": "caller-gets-angry", "fired": 0}],
        "duration_ms": 9_500,
    }
    if flaw == "rule":  # the edit that broke it reworded the step that the rule listens for
        good_path["steps"][1] |= {"id": "s2-email", "name": "Ask for the email address"}
        good_path["rules"][0]["fired"] = 0
    fumbles = [
        {
            "milestone_id": key,
            "title": title,
            "status": "failed" if key == flaw else "passed",
            "skipped_steps": [f"s{n}"],
            "observed": "counted as met, though its step was skipped" if key == flaw else "missed, as it should be",
        }
        for n, (key, title) in enumerate(_MILESTONES.items(), 3)
    ]
    failure = {"target": {"kind": "milestone", "id": flaw}, "message": "it counts as met even if its steps are skipped"}
    if flaw == "rule":
        failure = {"target": {"kind": "rule", "id": "caller-gives-order-number"}, "message": "it never fires"}
    warnings = [
        {"target": {"kind": "rule", "id": "caller-gets-angry"}, "message": "no step of the good path triggers it"},
        {"target": {"kind": "persona", "id": "caller"}, "message": "the persona has no closing line"},
    ]
    return {
        "id": name,
        "status": "running" if running else "error" if flaw == "error" else "failed" if flaw else "passed",
        "version": spec,
        "spec_sha256": digest(spec),
        "stale": stale,
        "progress": {"phase": "fumbles" if done else "good path", "done": done, "total": total} if running else None,
        "error": "the simulated world did not start" if flaw == "error" else None,
        "created_at": iso(started),
        "started_at": iso(started),
        "finished_at": None if running else iso(started + SECONDS),
        "duration_ms": None if running else SECONDS * 1000,
        "good_path": good_path if played else None,
        "fumbles": fumbles[: done - 1] if played else [],
        "failures": [failure] if played and flaw and not running else [],
        "warnings": warnings if played and not running else [],
    }
