"""A simulated loop in runhud's own format, which adds types to modules. Its log has colours and tracebacks."""

from ..core.times import iso
from .documents import Json

_PACKAGES = ("billing", "catalog", "accounts", "shipping", "search")
_MODULES = ("models", "totals", "views", "tasks", "exports", "forms", "signals")
_SECONDS = 6  # for one module
_TRACEBACK = """
Traceback (most recent call last):
  File "tests/{package}/test_{module}.py", line 41, in test_round_trip
    assert load(dump(order)) == order
  File "src/{package}/{module}.py", line 88, in load
    return Order(**fields)
TypeError: Order.__init__() missing 1 required argument: 'currency'"""


def log_lines(started: float, second: int) -> str:
    """Returns what it logs in one second of its life."""
    number, step = divmod(second, _SECONDS)
    package, module = _PACKAGES[number // len(_MODULES) % len(_PACKAGES)], _MODULES[number % len(_MODULES)]
    path, tests, fails = f"src/{package}/{module}.py", f"tests/{package}/test_{module}.py", number % 11 == 2
    passed = f"\x1b[32m{8 + number * 5 % 23} passed\x1b[0m in 0.{3 + number % 7}s"
    failure = f"\x1b[31mFAILED\x1b[0m {tests}::test_round_trip" + _TRACEBACK.format(package=package, module=module)
    steps = (
        f"[porter] reading {path} ({90 + number * 37 % 400} lines)",
        f"[porter] annotated {3 + number * 7 % 19} functions in {path}",
        f"$ pytest -q {tests}",
        failure if fails else passed,
        f"[porter] gave `currency` its default back, and ran it again: {passed}" if fails else "pyright: 0 errors",
        f"[porter] committed module {number % 200 + 1} of 200",
    )
    return f"{iso(started + second)} {steps[step]}\n"


def own_loop(started: float, now: float) -> Json:
    """It goes on for as long as the demo does, a lap every twenty minutes."""
    seconds = (now - started) % 1_200
    files = int(seconds / 6)
    coder = {"name": "porter", "status": "running", "model": "coder-s", "summary": f"porting module {files + 1} of 200"}
    return {
        "runhud": 1,
        "id": "typing-sweep",
        "title": "Typing sweep",
        "status": "running",
        "updated": iso(now),
        "log": "typing-sweep.log",
        "tokens": int(seconds * 420),
        "cost_usd": round(seconds * 0.004, 3),
        "phases": [{"name": "Port", "status": "running", "started": iso(now - seconds), "agents": [coder]}],
        "budgets": [{"name": "cost", "used": round(seconds * 0.004, 3), "limit": 6, "unit": "usd"}],
        "checks": [{"name": "pyright", "passed": True}],
    }
