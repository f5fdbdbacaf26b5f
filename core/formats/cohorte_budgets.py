"""A Cohorte snapshot's gauges and spending. Scopes nest, so their gauges are never added up."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ...models import cohorte as model
from ..domain.run import QUOTA_ALARM, Budget, Tokens, Usage, total_tokens
from ..text import count, money, percent
from ..times import parse_time


class _Counter(NamedTuple):
    label: str
    unit: str | None = None
    accumulates: bool = True


_COUNTERS = {
    "tokens": _Counter("tokens", "tokens"),
    "model_requests": _Counter("model requests"),
    "tool_calls": _Counter("tool calls"),
    "wall_clock_ms": _Counter("time", "ms"),
    "retries": _Counter("retries"),
    "fix_rounds": _Counter("fix rounds"),
    "context_tokens": _Counter("context", "tokens", accumulates=False),
    "concurrent_agents": _Counter("agents at once", accumulates=False),
    "estimated_quota_percent": _Counter("estimated quota", "%", accumulates=False),
}
_ENDED = ("completed", "failed", "cancelled", "skipped")


def _ended_scopes(snapshot: model.CohorteSnapshot) -> set[str]:
    """The ids of the phases, their runs and the agents that are over. An agent may come back in a later iteration."""
    scopes = [(phase.state, phase.status) for phase in snapshot.phases]
    for run in (run for phase in snapshot.phases for run in phase.runs):
        scopes += [(run.phase_run_id, run.status), *((agent.agent_id, agent.status) for agent in run.agents)]
    return {scope for scope, _ in scopes} - {scope for scope, status in scopes if status not in _ENDED}


def _scoped(
    prefix: str, consumed: model.Counters, limits: model.Counters, details: object, ended: bool = False
) -> Iterator[Budget]:
    """Yields a gauge for each counter that one scope uses or limits, with `prefix` before its name."""
    for field, (label, unit, accumulates) in _COUNTERS.items():
        used, limit = getattr(consumed, field), getattr(limits, field)
        if used is not None or limit is not None:
            counted = accumulates and not ended
            yield Budget(prefix + label, used, limit, unit, accumulates, counted, details=details, ended=ended)


def _of_agents(snapshot: model.CohorteSnapshot) -> list[Budget]:
    limits = snapshot.run.plan.budgets.per_agent
    limited = [(field, limit) for field in _COUNTERS if (limit := getattr(limits, field)) is not None]
    agents = [agent for phase in snapshot.phases for run in phase.runs for agent in run.agents] if limited else []
    budgets = []
    for agent in agents:
        for field, limit in () if agent.status in _ENDED else limited:
            label, unit, accumulates = _COUNTERS[field]
            used = getattr(agent.usage, field)
            budgets.append(Budget(f"{agent.label}: {label}", used, limit, unit, accumulates, accumulates))
    return budgets


def _quotas(usage: model.Usage) -> Iterator[Budget]:
    for provider in usage.by_provider:
        if isinstance(provider.quota, model.KnownQuota):
            for window in provider.quota.windows:
                name, resets = f"{provider.provider} {window.name} quota", parse_time(window.resets_at)
                used = window.used_percent
                alarm = f"{name} at {percent(used / 100)}" if used and used >= QUOTA_ALARM else None
                yield Budget(
                    name, used, 100, "%", accumulates=False, counted=False, resets=resets, details=provider, alarm=alarm
                )


def gauges(snapshot: model.CohorteSnapshot) -> list[Budget]:
    budgets: list[Budget] = []
    ended = _ended_scopes(snapshot) if any(use.scope.level != "run" for use in snapshot.budgets) else ()
    for use in snapshot.budgets:
        prefix = "" if use.scope.level == "run" else f"{use.scope.level} {use.scope.id}: "
        budgets += _scoped(prefix, use.consumed, use.limit, use, use.scope.level != "run" and use.scope.id in ended)
    if not any(use.scope.level == "run" for use in snapshot.budgets):
        budgets += _scoped("", model.Counters(), snapshot.run.plan.budgets.run, None)
    rounds = snapshot.run.iteration
    if not any(budget.name == "fix rounds" and budget.fraction is not None for budget in budgets):
        budgets = [budget for budget in budgets if budget.name != "fix rounds"]
        budgets.append(Budget("fix rounds", rounds.fix_rounds, rounds.max_fix_rounds, counted=False, details=rounds))
    if snapshot.run.status == "running" and rounds.fix_rounds >= rounds.max_fix_rounds > 0:
        next(budget for budget in budgets if budget.name == "fix rounds").alarm = "last fix round"
    return [*budgets, *_of_agents(snapshot), *_quotas(snapshot.usage)]


def _kinds(tokens: model.Tokens) -> Tokens:
    return Tokens(tokens.input, tokens.output, tokens.cache_read, tokens.cache_write)


def _tokens_by_model(agents: Sequence[model.AgentInfo], provider: str | None = None) -> dict[str, int]:
    """Returns the tokens of each model: of one provider's, or of all.

    An agent that comes back in a later iteration brings its count with it, so only its highest counts.
    """
    by_agent: dict[tuple[str, str], int] = {}
    for agent in agents:
        models, tokens = agent.model, agent.usage.tokens or 0
        used = models.effective or models.requested
        if provider in (None, used.provider) and (tokens or agent.status not in ("pending", "skipped")):
            key = agent.agent_id, used.model
            if tokens >= by_agent.get(key, 0):
                by_agent[key] = tokens
    by_model: dict[str, int] = {}
    for (_, name), tokens in by_agent.items():
        by_model[name] = by_model.get(name, 0) + tokens
    return by_model


def _shared(tokens: Tokens, weights: Mapping[str, int]) -> list[Usage]:
    """Shares each kind of token among models, by what their agents used."""
    if len(weights) == 1:
        return [Usage(tokens, next(iter(weights)))]
    if not (whole := sum(weights.values())):
        return [Usage(tokens)]
    usage, so_far = [], 0
    for name, weight in weights.items():
        share = Tokens(*(count * (so_far + weight) // whole - count * so_far // whole for count in tokens))
        so_far += weight
        if weight:
            usage.append(Usage(share, name))
    return usage


def usage(snapshot: model.CohorteSnapshot) -> list[Usage]:
    """Cohorte tells the kinds of token for each provider, and only a total for each agent."""
    agents = [agent for phase in snapshot.phases for run in phase.runs for agent in run.agents]
    whole, providers = _kinds(snapshot.usage.tokens), snapshot.usage.by_provider
    if len(providers) > 1:
        usage = [one for it in providers for one in _shared(_kinds(it.tokens), _tokens_by_model(agents, it.provider))]
        if total_tokens(usage) == whole:
            return usage
    return _shared(whole, _tokens_by_model(agents))


def spending_notes(spent: model.Usage) -> list[tuple[str, str]]:
    tokens, cost = spent.tokens, spent.monetary_cost
    kinds = (
        (tokens.input, "in"),
        (tokens.output, "out"),
        (tokens.cache_read, "cache read"),
        (tokens.cache_write, "cache write"),
    )
    if isinstance(cost, str):
        price = "covered by a subscription" if cost == "not_applicable" else cost
    else:
        price = money(cost.amount) if cost.currency == "USD" else f"{cost.amount:g} {cost.currency}"
        price = f"about {price} (estimate)" if cost.basis == "estimate" else price
    split = ", ".join(f"{count(used)} {kind}" for used, kind in kinds if used)
    return [
        ("tokens", f"{count(tokens.total)}: {split}" if split else count(tokens.total)),
        ("cost", price),
        *(("quota", f"{provider.provider}: unknown") for provider in spent.by_provider if not provider.quota.known),
    ]
