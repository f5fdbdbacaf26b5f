"""What became of a decision or an action, in words. JSON and history keep the outcome's own name."""

from .decisions import Decision, Outcome

_NOUNS = {"approve": "approval", "approve_always": "approval", "deny": "denial", "hand_back": "hand-back"}
_DONE = {"approve": "approved", "deny": "denied", "hand_back": "handed back"}
_ENDINGS: dict[Outcome, str] = {
    "sent": "sent",
    "resolved": "sent",
    "unconfirmed": "may not have arrived",
    "rejected": "was refused",
    "failed": "did not go through",
}


def sending_words(action: str, outcome: Outcome) -> str:
    """Such as "approval sent", or "retry was refused"."""
    return f"{_NOUNS.get(action, action)} {_ENDINGS[outcome]}"


def outcome_words(decision: Decision) -> str:
    """It says "denied" only if the run is known to have taken the denial. A gate may also close for other reasons."""
    words = sending_words(decision.action, decision.outcome)
    if decision.outcome != "resolved" or decision.run_state:
        return words
    is_told_by_the_run = decision.id < 0
    if is_told_by_the_run or decision.automatic or (decision.site and decision.site.is_asker):
        return _DONE.get(decision.action, decision.action)
    return f"{words}, gate closed"
