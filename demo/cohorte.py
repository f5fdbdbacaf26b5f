"""Simulated Cohorte runs: a feature goes through its phases, spends, fails a check, and stops to ask."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..core.times import iso
from .documents import Json, digest

PHASES = ("PREFLIGHT", "BUILD", "TEST", "REVIEW", "FIX", "SHIP")
_AGENT_TOKENS = 600_000


def run_id_of(title: str) -> str:
    return f"run_{digest(title, 32)}"


class Ask(NamedTuple):
    """A request for approval."""

    kind: str
    what: str
    preview_kind: str
    preview: str
    reason: str
    paths: Sequence[str] = ()
    options: Sequence[str] = ()
    expires_after: float = 3_600  # seconds


class Agent(NamedTuple):
    role: str
    surface: str
    model: str
    doing: str
    did: str
    error: str | None = None  # with one it is on its third attempt, and on a smaller model


class Step(NamedTuple):
    state: str
    seconds: float
    agents: Sequence[Agent] = ()
    checks: Sequence[tuple[str, bool]] = ()
    ask: Ask | None = None  # just before it ends
    stop: tuple[str, str, str] | None = None  # the state, the cause and the remedy, if the run goes no further


@dataclass
class Feature:
    """One run. `advance` plays its steps up to a time, and `snapshot` gives the document that Cohorte would write."""

    title: str
    steps: Sequence[Step]
    started: float
    tokens_a_second: float  # for each working agent
    token_limit: int
    metered: bool = False  # billed by the token, and not on a subscription
    worked: float = 0  # seconds
    sequence: int = 0
    updated: float = 0
    asked_at: float | None = None
    answers: dict[int, str] = field(default_factory=dict)  # by the index of the step that asked
    began: list[float] = field(default_factory=list)  # when each step did
    ended: list[float] = field(default_factory=list)
    held: str | None = None  # PAUSED or CANCELLED, by the operator

    @property
    def run_id(self) -> str:
        return run_id_of(self.title)

    @property
    def index(self) -> int:
        """Of the current step."""
        return len(self.began) - 1

    @property
    def gate_id(self) -> str:
        return f"apr_{digest((self.title, self.index), 32)}"

    def _end_of(self, index: int) -> float:
        """Returns the seconds of work after which this step ends."""
        return sum(step.seconds for step in self.steps[: index + 1])

    @property
    def is_over(self) -> bool:
        at_end = bool(self.began) and self.worked >= self._end_of(self.index) and self.asked_at is None
        return at_end and (self.index == len(self.steps) - 1 or self.steps[self.index].stop is not None)

    def obey(self, action: str, now: float) -> None:
        """Retrying or resuming a run that has stopped starts its step again, and this time it goes through."""
        self.held = {"pause": "PAUSED", "cancel": "CANCELLED"}.get(action)
        self.updated, self.sequence = now, self.sequence + 1
        if self.held == "CANCELLED":
            self.asked_at = None
        elif not self.held and self.is_over and (step := self.steps[self.index]).stop:
            mended = step._replace(stop=None, checks=[(name, True) for name, _ in step.checks])
            self.steps = [*self.steps[: self.index], mended, *self.steps[self.index + 1 :]]
            self.worked, self.began[-1] = self._end_of(self.index - 1), now

    def advance(self, now: float, answer: str | None = None) -> None:
        if self.held:
            return
        if not self.began:
            self.began, self.updated = [self.started], self.started
        if self.asked_at is not None and answer:
            self.answers[self.index], self.asked_at, self.updated = answer, None, now - 1
        while self.asked_at is None and not self.is_over and self.updated < now:
            self.sequence += 1
            left = self._end_of(self.index) - self.worked
            if now - self.updated < left:
                self.worked += now - self.updated
                self.updated = now
            else:
                self.worked = self._end_of(self.index)
                self.updated += left
                self._end_step()

    def _end_step(self) -> None:
        if self.steps[self.index].ask and self.index not in self.answers:
            self.asked_at = self.updated
        elif not self.is_over:
            self.ended.append(self.updated)
            self.began.append(self.updated)

    def _seconds_in(self, index: int) -> float:
        return min(self.worked - self._end_of(index - 1), self.steps[index].seconds)

    def _status(self, index: int) -> str:
        step = self.steps[index]
        if index == self.index and self.held:
            return self.held.lower()
        if index == self.index and self.asked_at is not None:
            return "waiting-approval"
        if index == self.index and not self.is_over:
            return "running"
        if step.stop:
            return "failed" if step.stop[0] == "FAILED" else "paused"
        return "completed" if all(passed for _, passed in step.checks) else "failed"

    def _agent(self, index: int, number: int, agent: Agent) -> Json:
        step, status = self.steps[index], self._status(index)
        # Each later agent finishes a little sooner, and only the first one asks.
        seconds = min(self._seconds_in(index), step.seconds * max(1 - 0.2 * number, 0.2))
        if number > 0 and (seconds < self._seconds_in(index) or status != "running"):
            status = "completed"
        summary = agent.did if status == "completed" else agent.doing
        if number == 0 and self.answers.get(index) == "deny":
            summary = "was denied, and went another way"
        tokens = int(seconds * self.tokens_a_second * (1 + 0.15 * (number % 3)))
        document = {
            "agentId": f"agt_{agent.role}_{agent.surface}",
            "role": agent.role,
            "surface": agent.surface,
            "label": f"{agent.role} · {agent.surface}",
            "status": status,
            "lifecycle": "waiting" if status == "waiting-approval" else status,
            "attempt": 1,
            "incarnation": 1,
            "model": {"requested": {"provider": "simulated", "model": agent.model}},
            "worktree": f".cohorte/worktrees/{self.run_id[:12]}/{agent.surface}",
            "usage": {"tokens": tokens, "toolCalls": tokens // 6_000, "wallClockMs": int(seconds * 1000)},
            "summary": summary,
        }
        if agent.error:
            error = {"code": "tool/exit-status", "class": "tool-transient", "message": agent.error, "retryable": True}
            document["lastError"] = error | {"impact": "the work is held up", "remediation": "Look at its worktree"}
            document["model"]["effective"] = {"provider": "simulated", "model": "coder-s"}
            document |= {"attempt": 3, "lifecycle": "retrying" if status == "running" else status}
        return document

    def _phase_run(self, index: int) -> Json:
        step, status = self.steps[index], self._status(index)
        iteration = [earlier.state for earlier in self.steps[:index]].count(step.state)
        finished = step.checks[: int(len(step.checks) * self._seconds_in(index) / step.seconds + 1e-6)]
        run: Json = {
            "phaseRunId": f"phs_{step.state}_{iteration}",
            "iteration": iteration,
            "status": status,
            "startedAt": iso(self.began[index]),
            "agents": [self._agent(index, number, agent) for number, agent in enumerate(step.agents)],
            "checks": [
                {
                    "name": name,
                    "status": "passed" if passed else "failed",
                    "argv": ["pnpm", name],
                    "exitCode": 0 if passed else 1,
                    "durationMs": 2_000 + int(digest(name, 4), 16) // 4,
                    "treeDigest": digest(index, 12),
                }
                for name, passed in finished
            ],
        }
        if status in ("completed", "failed"):
            run["endedAt"] = iso(self.ended[index] if index < self.index else self.updated)
        return run

    def _state(self) -> Json:
        if self.held:
            return {"state": self.held, "status": self.held.lower()}
        step = self.steps[self.index]
        if self.asked_at is not None and step.ask:
            stop = {"reason": "approval-required", "detail": step.ask.reason, "resumable": True}
            return {"state": "WAITING_APPROVAL", "status": "waiting-approval", "resumeTo": step.state, "stop": stop}
        if not self.is_over:
            return {"state": step.state, "status": "running"}
        if not step.stop:
            stop = {"reason": "review-clean", "detail": "the review found nothing", "resumable": False}
            return {"state": "COMPLETED", "status": "completed", "endedAt": iso(self.updated), "stop": stop}
        state, cause, remedy = step.stop
        if state != "FAILED":
            stop = {"reason": "quota-exceeded", "detail": cause, "resumable": True}
            return {"state": state, "status": "paused", "resumeTo": step.state, "stop": stop}
        error = {"class": "tool-terminal", "impact": "the run stopped", "retryable": True, "remediation": remedy}
        root = error | {"code": "tool/exit-status", "message": cause}
        return {
            "state": state,
            "status": "failed",
            "lastError": error | {"code": "check/environment", "message": "the checks could not run", "cause": root},
        }

    def _plan(self, limits: Json) -> Json:
        return {
            "profile": "feature",
            "runtime": {"id": "simulated", "version": "1"},
            "trust": {"policySha256": digest("policy"), "loosenedKeys": [], "grantedBy": "none-needed"},
            "models": [],
            "apiBillingEnabled": self.metered,
            "meteredProviders": ["simulated"] if self.metered else [],
            "sandbox": {"level": "L1-os", "backend": "bubblewrap", "filesystem": "enforced", "network": "enforced-off"},
            "sandboxRequire": "native",
            "brainIsolation": "os",
            "budgets": {
                "run": limits,
                "perPhase": {},
                "perAgent": {"tokens": _AGENT_TOKENS},
                "perProvider": {},
                "perTool": {},
            },
            "network": {"provisioning": False},
            "promptOverrides": [],
            "unattended": False,
        }

    def _usage(self, spent: int) -> Json:
        output, cached = spent // 12, spent // 3
        tokens = {
            "input": spent - output - cached,
            "output": output,
            "cacheRead": cached,
            "cacheWrite": 0,
            "total": spent,
        }
        cost = {"currency": "USD", "amount": round(spent * 2.6e-6, 2), "basis": "catalogue", "priceCatalogVersion": "1"}
        exhausted = self.is_over and self._state()["state"] == "QUOTA_EXCEEDED"
        window = {
            "name": "5h",
            "usedPercent": 100 if exhausted else 12 + spent // 60_000,
            "resetsAt": iso(self.started + 9_000),
        }
        quota = {
            "known": True,
            "source": "response-headers",
            "provider": "plan",
            "windows": [window],
            "observedAt": iso(self.updated),
        }
        provider = {
            "provider": "plan",
            "authMode": "subscription",
            "billing": "plan-limits",
            "tokens": tokens,
            "quota": quota,
        }
        if self.metered:
            return {"tokens": tokens, "monetaryCost": cost, "byProvider": []}
        return {"tokens": tokens, "monetaryCost": "not_applicable", "byProvider": [provider]}

    def _pending(self) -> list[Json]:
        step = self.steps[self.index]
        if self.asked_at is None or not step.ask:
            return []
        pending = {
            "approvalId": self.gate_id,
            "kind": step.ask.kind,
            "what": step.ask.what,
            "since": iso(self.asked_at),
        }
        pending["agentId"] = f"agt_{step.agents[0].role}_{step.agents[0].surface}"
        return [
            pending
            | {"expiresAt": iso(self.asked_at + step.ask.expires_after), "cli": f"cohorte approve {self.gate_id}"}
        ]

    def snapshot(self) -> Json:
        runs = [(self.steps[index].state, self._phase_run(index)) for index in range(len(self.began))]
        by_state = {state: [run for its_state, run in runs if its_state == state] for state in PHASES}
        spent = sum(agent["usage"]["tokens"] for _, run in runs for agent in run["agents"])
        limits = {"tokens": self.token_limit, "toolCalls": 600, "wallClockMs": 3_600_000}
        consumed = {"tokens": spent, "toolCalls": spent // 6_000, "wallClockMs": int(self.worked * 1000)}
        unreached = "skipped" if self._state()["status"] == "completed" else "pending"
        return {
            "documentVersion": 1,
            "protocolVersion": "1.0",
            "cohorteVersion": "simulated",
            "generatedAt": iso(self.updated),
            "lastSequence": self.sequence,
            "run": {
                "runId": self.run_id,
                "profile": "feature",
                "title": self.title,
                "spec": {"id": digest(self.title, 8), "kind": "feature", "sha256": digest(self.title)},
                "since": iso(self.asked_at or self.began[-1]),
                "iteration": {
                    "fixRounds": len(by_state["FIX"]),
                    "maxFixRounds": 3,
                    "reviewRounds": len(by_state["REVIEW"]),
                },
                "host": {"alive": not self.is_over, "heartbeatAt": iso(self.updated)},
                "git": {
                    "base": {"branch": "main", "sha": digest("main", 12)},
                    "integrationBranch": f"work/{digest(self.title, 6)}",
                },
                "plan": self._plan(limits),
                "snapshotDigest": digest(self.sequence),
                "startedAt": iso(self.started),
                **self._state(),
            },
            "phases": [
                {"state": state, "label": state.title(), "status": own[-1]["status"] if own else unreached, "runs": own}
                for state, own in by_state.items()
            ],
            "approvals": {"pending": self._pending(), "resolved": len(self.answers)},
            "budgets": [{"scope": {"level": "run", "id": self.run_id}, "consumed": consumed, "limit": limits}],
            "usage": self._usage(spent),
            "locks": [],
            "inDoubtEffects": [],
        }

    def request(self) -> Json | None:
        """The inspect document that previews its pending gate."""
        ask = self.steps[self.index].ask
        if self.asked_at is None or not ask:
            return None
        request = {
            "approvalId": self.gate_id,
            "affectedPaths": list(ask.paths),
            "preview": {"kind": ask.preview_kind, "text": ask.preview},
            "ruleId": f"policy/{ask.kind}",
            "reason": ask.reason,
            "options": list(ask.options),
            "unattended": "deny",
        }
        return {
            "documentVersion": 1,
            "protocolVersion": "1.0",
            "runId": self.run_id,
            "kind": "approval",
            "request": request,
        }
