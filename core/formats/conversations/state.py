"""What a transcript's lines add up to. It goes into the cache, so it keeps only a little of any text."""

from collections.abc import Iterable
from typing import Any, Literal, TypedDict
from zlib import crc32

from ...domain.record import Record
from .closing import closing_sentence
from .counting import Counts, Pricing, add_spending

MOST_TURNS = 1_000  # that are shown; the tokens of earlier ones still count
_MOST_STEPS = _MOST_CALLS = 100
_END_OF_REPLY = 100_000  # characters in which its closing sentence is looked for

Ending = Literal["completed", "cancelled", "error"]
Document = dict[str, Any]  # see `Conversation.document`


class Turn(TypedDict):
    number: int
    prompt: str
    started: str | None
    ended: str | None
    ending: Ending | None  # None while it is open
    calls: int
    spent: list[tuple[Pricing, Counts]]
    failed: bool  # whether its last command failed


class ToolCall(Record):
    tool: str
    subject: object
    given: object = None  # its whole input, if that is more than its subject
    digest: int | None = None  # stands in for all three, once it is `abridged`

    @property
    def identity(self) -> int:
        """A digest that is the same when a tool is called again with the same input."""
        if self.digest is not None:
            return self.digest
        try:
            return crc32(f"{self.tool} {self.given or self.subject}".encode(errors="replace"))
        except RecursionError:
            return 0

    def abridged(self) -> "ToolCall":
        subject = self.subject[:200] if isinstance(self.subject, str) else None
        return ToolCall(self.tool[:60], subject, digest=self.identity)


def excerpt(text: object, limit: int = 200) -> str:
    """The start of a text, on one line."""
    if not isinstance(text, str):
        return ""
    words = " ".join(text[: 4 * limit].split())
    return words if len(words) <= limit else words[: limit - 1] + "…"


def _end_excerpt(text: str, limit: int = 200) -> str:
    """The end of a text, on one line."""
    words = " ".join(text[-4 * limit :].split())
    return words if len(words) <= limit else "…" + words[-limit:].split(" ", 1)[-1]


class Conversation:
    """One agent's side of a conversation: the main one's, or a sub-agent's. Times are as the producer wrote them."""

    def __init__(self) -> None:
        self.facts: dict[str, Any] = {}  # whatever else its format wants in the document
        self.turns: list[Turn] = []
        self.spent: dict[Pricing, Counts] = {}
        self.calls: dict[str | None, ToolCall] = {}  # the unanswered, by id
        self.repeats = 0  # how many of its last calls were the same call, and failed
        self._repeated: int | None = None  # that call's identity
        self.plan: dict[str, tuple[str, str]] = {}  # by id: a step's text and status
        self._reply: tuple[str, bool] | None = None  # its last one, whole, and whether it may end the turn
        self._said = ""  # the start of a sub-agent's last reply, or the closing sentence of the main agent's
        self._last_words = ""  # the end of its last reply in this turn, for beside a request
        self.error: str | None = None  # of the last turn; while it is open, that of a request which is being retried
        self.model: str | None = None
        self.context: int | None = None  # tokens in the last request and its reply
        self.updated: str | None = None

    def __getstate__(self) -> object:
        self._abridge()
        return super().__getstate__()

    def _abridge(self) -> None:
        """Cuts down the texts that it holds whole. That waits until now, since most give way to the next one unread."""
        self.calls = {id: call.abridged() for id, call in self.calls.items()}
        if self._reply:
            (text, may_be_last), self._reply = self._reply, None
            self._last_words = _end_excerpt(text)
            if may_be_last and "agent" not in self.facts:
                text = closing_sentence(text[-_END_OF_REPLY:])
            self._said = text[:200]

    @property
    def is_open(self) -> bool:
        return bool(self.turns) and not self.turns[-1]["ending"]

    def begin_turn(self, prompt: str = "") -> None:
        if self.is_open:  # it was never finished
            self.turns[-1]["ending"] = "cancelled"
        number = self.turns[-1]["number"] + 1 if self.turns else 1
        self.turns.append(
            Turn(
                number=number, prompt="", started=self.updated, ended=None, ending=None, calls=0, spent=[], failed=False
            )
        )
        del self.turns[:-MOST_TURNS]
        self.calls, self.error, self.repeats = {}, None, 0
        self._reply, self._said, self._last_words = None, "", ""
        self.name_turn(prompt)

    def name_turn(self, prompt: object) -> None:
        if not self.turns[-1]["prompt"] and (text := excerpt(prompt, 120)):
            self.turns[-1]["prompt"] = text
            self.facts.setdefault("first_prompt", text)

    def go_on(self) -> Turn:
        """Marks the last turn as under way, and returns it. A background task may wake a turn that had ended."""
        if not self.turns:
            self.begin_turn()
        turn = self.turns[-1]
        turn["ending"], turn["ended"], self.error = None, self.updated, None
        return turn

    def end_turn(self, ending: Ending, error: object = None) -> None:
        self.go_on()["ending"] = ending
        self.calls, self.error = {}, excerpt(error, 300) or None

    def say(self, text: object, may_be_last: bool = True) -> None:
        """Notes a reply's text. Only one that `may_be_last` is searched for its closing sentence."""
        if isinstance(text, str) and text.strip():
            self._reply = text, may_be_last

    def call(self, id: str | None, call: ToolCall) -> None:
        if id not in self.calls:
            self.go_on()["calls"] += 1
        if len(self.calls) < _MOST_CALLS:
            self.calls[id] = call

    def note_result(self, call: ToolCall, failed: bool) -> None:
        """Counts the failures in a row of one call. Any other result between two tries starts the count anew."""
        if failed:
            identity = call.identity
            self.repeats = self.repeats + 1 if identity == self._repeated else 1
            self._repeated = identity
        else:
            self.repeats = 0

    def note_command(self, failed: bool) -> None:
        if self.turns:
            self.turns[-1]["failed"] = failed

    def spend(self, pricing: Pricing, counts: Counts) -> None:
        add_spending(self.spent, pricing, counts)
        if self.turns:
            of_turn = dict(self.turns[-1]["spent"])
            add_spending(of_turn, pricing, counts)
            self.turns[-1]["spent"] = list(of_turn.items())

    def set_plan(self, steps: Iterable[tuple[object, object]]) -> None:
        self.plan = {}
        for number, (text, status) in enumerate(steps):
            self.set_step(str(number), text, status)

    def set_step(self, id: str, text: object, status: object) -> None:
        """Adds or changes a step of the plan. A text or status that is not given stays as it was."""
        old_text, old_status = self.plan.get(id, ("", "pending"))
        self.plan[id] = excerpt(text, 120) or old_text, excerpt(status, 20) or old_status
        if len(self.plan) > _MOST_STEPS:
            del self.plan[next(iter(self.plan))]

    def document(self, id: str) -> Document:
        self._abridge()
        return self.facts | {
            "id": id,
            "updated": self.updated,
            "model": self.model,
            "turns": self.turns,
            "spent": list(self.spent.items()),
            "calls": [(call.tool, excerpt(call.subject)) for call in self.calls.values()],
            "repeats": self.repeats,
            "said": excerpt(self._said),
            "last_words": self._last_words if self.is_open else "",
            "error": self.error,
            "plan": list(self.plan.values()),
            "context": self.context,
        }
