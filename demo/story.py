"""The demo's first minute. A caption leads the user through five chapters, and always names the next key.

Runs work. One asks for something risky. The user answers, reads its diff, and then finds a past run by a word.
"""

import re
from collections.abc import Callable
from enum import IntEnum

from ..core.domain.run import RunKey
from ..core.times import Clock
from ..view.screen.on_screen import OnScreen
from ..view.text.lines import Line, Span
from . import past_run
from .cohorte import run_id_of
from .story_agent import TITLE, StoryAgent

_FOUND_FOR, _FAREWELL_FOR = 10, 20  # seconds for which the last two captions stay
_KEY = re.compile(r"(<\w+>)")  # in a sentence, the id of an action stands for its key
_FAREWELL = "That's all. <next_urgent> goes to what needs you, <approvals_tab> to <spend_tab> to tabs, <help> to help."


class Chapter(IntEnum):
    WORK = 1
    REQUEST = 2
    ANSWER = 3
    DIFF = 4
    PAST = 5


class Story:
    """It waits for the user at each step, and goes by what is on screen, so a detour does not lose the thread."""

    first_run = RunKey("cohorte", "", run_id_of("Translations"))

    def __init__(self, agent: StoryAgent, clock: Clock) -> None:
        self._agent, self._clock = agent, clock
        self._has_opened_diff = self._has_read_diff = False
        self._found_at: float | None = None  # when the user found the past run

    def caption(self, on_screen: OnScreen, key_of: Callable[[str], str]) -> Line | None:
        """Each fits 80 columns. Returns None once the story is over."""
        self._note_progress(on_screen)
        if self._found_at is not None and self._clock() > self._found_at + _FOUND_FOR + _FAREWELL_FOR:
            return None
        chapter, sentence = self._words(on_screen)
        spans = (_span(part, key_of) for part in _KEY.split(sentence))
        return [(" ", ""), (f" {chapter}/{len(Chapter)} ", "cursor"), (" ", ""), *spans]

    def _note_progress(self, on_screen: OnScreen) -> None:
        is_on_diff = on_screen.selected == self._agent.key and on_screen.pane == "what-it-did"
        if self._agent.has_finished and is_on_diff and on_screen.has_dialog:
            self._has_opened_diff = True
        if self._has_opened_diff and not on_screen.has_dialog:
            self._has_read_diff = True
        is_found = on_screen.is_filtered and on_screen.selected == past_run.KEY and on_screen.pane != "filter"
        if self._agent.has_finished and is_found and self._found_at is None:
            self._found_at = self._clock()

    def _words(self, on_screen: OnScreen) -> tuple[Chapter, str]:
        agent = self._agent
        if not agent.has_asked:
            return Chapter.WORK, "Each row is an agent or an eval at work. What needs you comes first."
        if agent.is_approved is None:
            return self._about_the_request(on_screen)
        if not agent.has_finished:
            if agent.is_approved:
                return Chapter.ANSWER, "You approved it, so the agent runs the command and goes on."
            return Chapter.ANSWER, "You did not approve it, so the agent goes on without that command."
        if self._found_at is not None:
            if on_screen.is_filtered and self._clock() < self._found_at + _FOUND_FOR:
                return Chapter.PAST, "Found, though its file was deleted weeks ago. <back> clears the filter."
            return Chapter.PAST, _FAREWELL
        if not self._has_read_diff:
            return Chapter.DIFF, self._way_to_the_diff(on_screen)
        return Chapter.PAST, f"To find an old run by a word, press <filter>, type has:{past_run.WORD}, then Enter."

    def _about_the_request(self, on_screen: OnScreen) -> tuple[Chapter, str]:
        if on_screen.has_dialog:
            return Chapter.ANSWER, "Nothing is sent until you confirm it with <confirm>. <cancel> goes back."
        if on_screen.selected != self._agent.key:
            return Chapter.REQUEST, f"“{TITLE}” asks for something risky. Press <next_urgent> to go to it."
        return Chapter.REQUEST, "It would delete files. Press <approve> to approve or <deny> to deny, then <confirm>."

    def _way_to_the_diff(self, on_screen: OnScreen) -> str:
        if on_screen.selected != self._agent.key:
            return f"“{TITLE}” has finished. Press <next_urgent> until it is selected."
        if on_screen.pane == "what-it-did":
            return "It changed these files. Press <inspect> for the diff, and <back> to come back."
        if on_screen.pane == "runs" and on_screen.is_narrow:
            return "It has finished. Press <inspect> to open it."
        return "It has finished. Press <focus_next> until you are in “What it did”."


def _span(part: str, key_of: Callable[[str], str]) -> Span:
    return (key_of(part.strip("<>")), "key") if _KEY.fullmatch(part) else (part, "bold")
