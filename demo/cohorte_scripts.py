"""What each simulated Cohorte run does, step by step."""

from .cohorte import Agent, Ask, Feature, Step
from .long_diff import long_diff

_DIFF = """\
--- a/shared/src/money.ts
+++ b/shared/src/money.ts
@@ -8,5 +8,7 @@ export type Cents = number;
 export function total(lines: Line[]): Cents {
-  return lines.reduce((sum, line) => sum + line.price * line.quantity, 0);
+  // Round each line, as the invoice does.
+  const rounded = lines.map((line) => Math.round(line.price * line.quantity));
+  return rounded.reduce((sum, cents) => sum + cents, 0);
 }"""

FAILED_OVERNIGHT = "Invoice emails"
ITS_HOST_LOG = """\
BUILD finished: 2 agents, 14 files changed
$ pnpm lint
No problems in 212 files
$ pnpm unit
Starting the test database on 127.0.0.1:5432
Error: listen EADDRINUSE: address already in use 127.0.0.1:5432
0 of 148 tests ran, exit 1
TEST failed: the checks could not run
"""

_WRITE = Ask(
    "unowned-path",
    "write shared/src/money.ts",
    "diff",
    _DIFF,
    "the file is outside this agent's folders",
    ["shared/src/money.ts"],
)
_MIGRATE = Ask(
    "command",
    "run pnpm db:migrate --env staging",
    "command",
    "pnpm db:migrate --env staging && pnpm db:seed",
    "it reaches the network",
)
_STORE = Ask(
    "question",
    "choose where counters are kept",
    "text",
    "Redis is shared between instances; memory is simpler.",
    "the spec does not say",
    options=["redis", "memory"],
)
_PURGE = Ask(
    "command",
    "purge the image cache",
    "command",
    "pnpm cdn:purge --prefix /images",
    "it reaches the network",
    expires_after=420,
)

_RENAME = Ask(
    "unowned-path",
    "keep prices in cents, in 8 files",
    "diff",
    long_diff(),
    "the files are outside this agent's folders",
    ["shared/src"],
)

_PREFLIGHT = Step("PREFLIGHT", 24, checks=[("install", True), ("typecheck", True)])
_PASSING = Step("TEST", 45, checks=[("lint", True), ("unit", True), ("e2e", True)])
_FAILING = Step("TEST", 70, checks=[("lint", True), ("unit", False), ("e2e", True)])
_REVIEW = Step("REVIEW", 60, [Agent("reviewer", "all", "critic-l", "reading the diff", "no findings")])
_SHIP = Step("SHIP", 15)


def _build(seconds: float, web: str, api: str, ask: Ask | None = None) -> Step:
    agents = [Agent("implementer", "web", "coder-l", f"working on {web}", f"added {web}")]
    agents.append(Agent("implementer", "api", "coder-s", f"working on {api}", f"added {api}"))
    return Step("BUILD", seconds, agents, ask=ask)


def _fix(seconds: float, ask: Ask | None = None) -> Step:
    return Step(
        "FIX", seconds, [Agent("fixer", "web", "coder-l", "totals are a cent off", "rounded each line")], ask=ask
    )


def features(now: float) -> list[Feature]:
    broken = _FAILING._replace(stop=("FAILED", "port 5432 is already in use", "Stop the other database"))
    no_quota = _build(260, "the export button", "CSV streaming")._replace(
        stop=("QUOTA_EXCEEDED", "the plan's 5-hour quota is used up", "")
    )
    checkout = [
        _PREFLIGHT,
        _build(400, "the payment form", "3 endpoints"),
        _FAILING,
        _fix(150, _WRITE),
        _PASSING,
        _REVIEW,
        _SHIP,
    ]
    search = [_PREFLIGHT, _build(560, "the results page", "the indexer", _MIGRATE), _PASSING, _REVIEW, _SHIP]
    limiter = [
        _PREFLIGHT,
        _build(170, "the 429 page", "a token bucket"),
        _FAILING,
        _fix(70, _STORE),
        _PASSING,
        _REVIEW,
        _SHIP,
    ]
    smooth = [_PREFLIGHT, _build(300, "the settings page", "its endpoint"), _PASSING, _REVIEW, _SHIP]
    resizer = [_PREFLIGHT, _build(140, "the picker", "thumbnails", _PURGE), _PASSING, _REVIEW, _SHIP]
    stuck = Agent("implementer", "db", "coder-l", "adding the points table", "added it", "migration 0042 failed")
    loyalty = [_PREFLIGHT, Step("BUILD", 1_500, [stuck]), _PASSING, _REVIEW, _SHIP]
    translations = [_PREFLIGHT, _build(900, "the language menu", "the catalogues"), _PASSING, _REVIEW, _SHIP]
    currencies = [_PREFLIGHT, _build(60, "the currency menu", "exchange rates", _RENAME), _PASSING, _REVIEW, _SHIP]
    return [
        Feature("Checkout flow", checkout, now - 900, 1_250, 1_400_000),
        Feature("Search index", search, now - 500, 640, 1_000_000, metered=True),
        Feature("Image resizer", resizer, now - 395, 700, 2_000_000),
        Feature("Translations", translations, now - 860, 300, 580_000, metered=True),
        Feature("Loyalty points", loyalty, now - 420, 250, 2_000_000),
        Feature("Rate limiter", limiter, now - 180, 900, 2_000_000, metered=True),
        Feature(
            FAILED_OVERNIGHT,
            [_PREFLIGHT, _build(280, "the template", "the mailer"), broken, _REVIEW, _SHIP],
            now - 9 * 3_600,
            900,
            2_000_000,
        ),
        Feature("Order export", [_PREFLIGHT, no_quota, _PASSING, _REVIEW, _SHIP], now - 1_900, 1_100, 2_000_000),
        Feature("Currencies", currencies, now - 330, 900, 2_000_000),
        Feature("Dark mode", smooth, now - 5 * 3_600, 800, 2_000_000),
        Feature("Address book", smooth, now - 27 * 3_600, 1_300, 2_000_000, metered=True),
    ]
