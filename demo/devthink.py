"""A simulated Devthink plan, which reconciles invoices in a browser."""

from .documents import Json

_PLAN_STEPS = {
    "open": "opened the supplier portal",
    "sign-in": "signed in",
    "search": "found 14 invoices",
    "download": "downloaded 14 files",
    "match": "matched 13 to orders",
    "report": "wrote the summary",
}


def browser_plan(started: float, now: float) -> tuple[Json, Json]:
    """Returns its progress file and its plan file. A step takes 40 s."""
    done = list(_PLAN_STEPS)[: max(int((now - started) / 40), 0)]
    ends = {step: (started + 40 * number) * 1000 for number, step in enumerate(done, 1)}
    updated = max(ends.values(), default=started * 1000)
    progress = {
        "planid": "plan-invoices",
        "completedsteps": done,
        "outcomes": [{"stepid": step, "ok": True, "summary": _PLAN_STEPS[step], "at": at} for step, at in ends.items()],
        "perf": {step: {"duration": 12_000 + 3_000 * len(step), "queries": 4, "cachehits": 1} for step in done},
        "updatedat": updated,
    }
    plan: Json = {
        "id": "plan-invoices",
        "objective": "Reconcile invoices",
        "steps": [{"id": step} for step in _PLAN_STEPS],
    }
    return progress, plan | ({"completedat": updated} if len(done) == len(_PLAN_STEPS) else {})
