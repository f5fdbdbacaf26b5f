"""The glyph, word and tone of each status, so that none rests on colour alone."""

from typing import NamedTuple

from ...core.domain.attention import Condition
from ...core.domain.run import WARN_AT
from ...core.domain.status import Status
from ...core.domain.summary import Summary
from .lines import Span, Tone


class Mark(NamedTuple):
    glyph: str
    word: str
    tone: Tone

    @property
    def lead(self) -> Span:
        return f"{self.glyph} ", self.tone


WORD_WIDTH = 9

_LOOKS: dict[Status, tuple[str, Tone]] = {
    "queued": ("○", "dim"),
    "running": ("●", "busy"),
    "waiting": ("◆", "warn"),
    "paused": ("‖", "warn"),
    "blocked": ("■", "bad"),
    "idle": ("◌", "dim"),
    "completed": ("✓", "good"),
    "failed": ("✗", "bad"),
    "error": ("!", "bad"),
    "cancelled": ("⊘", "dim"),
    "skipped": ("–", "dim"),
    "unknown": ("?", "dim"),
}
_VERDICTS = {True: Mark("✓", "passed", "good"), False: Mark("✗", "failed", "bad"), None: Mark("–", "no result", "dim")}


def of_status(status: Status) -> Mark:
    glyph, tone = _LOOKS[status]
    return Mark(glyph, status, tone)


def of_run(condition: Condition) -> Mark:
    """The mark for a run's live gate if it has one, else for its flag, else for its status."""
    if condition.attention == "gate":
        return Mark("◆", condition.status, "warn")
    flag = condition.leading_flag
    if condition.last_command_failed:
        return Mark("!", flag.name if flag else condition.status, "warn")
    if not flag or (flag.voids_success and condition.status != "completed"):  # such a flag hides no failure
        return of_status(condition.status)
    return Mark("!", flag.name, "bad") if flag.urgency else Mark("↻" if flag.voids_success else "◌", flag.name, "warn")


def of_dry_run(summary: Summary) -> Mark:
    """Its own verdict, which no flag hides."""
    return of_verdict(True) if summary.status == "completed" else of_status(summary.status)


def of_verdict(passed: bool | None) -> Mark:
    return _VERDICTS[passed]


def budget_tone(fraction: float, otherwise: Tone) -> Tone:
    return "bad" if fraction >= 1 else "warn" if fraction >= WARN_AT else otherwise
