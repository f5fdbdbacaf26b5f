"""What each phase and agent of a run has cost."""

from collections.abc import Callable, Sequence

from ..cost import Cost
from ..run import Agent, Phase, Run, Usage
from .costs import total_cost

Estimate = Callable[[Sequence[Usage]], Cost]


def with_estimates(run: Run, estimate: Estimate) -> Run:
    """Prices the phases and agents that tell their usage."""

    def of_agent(agent: Agent) -> Agent:
        return agent.replace(estimate=estimate(agent.usage)) if agent.usage else agent

    def of_phase(phase: Phase) -> Phase:
        own = estimate(phase.usage) if phase.usage else None
        return phase.replace(agents=[of_agent(agent) for agent in phase.agents], estimate=own)

    has_usage = any(part.usage for phase in run.phases for part in (phase, *phase.agents))
    return run.replace(phases=[of_phase(phase) for phase in run.phases]) if has_usage and not run.subscription else run


def cost_of_part(part: Phase | Agent) -> Cost:
    """A phase's cost includes its agents', in every iteration. It is a lower bound if one of theirs is unknown."""
    if isinstance(part, Phase):
        return total_cost([part.estimate or Cost(), *map(cost_of_part, part.iterations or part.agents)])
    if part.cost is not None:
        return Cost(part.cost)
    return part.estimate or Cost(unpriced_tokens=part.tokens or 0)
