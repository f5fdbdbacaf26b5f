"""Tells the keys of a text that was meant for another window, such as the `a` of "okay", from keys that are meant."""

from ..core.actions.table import ACTIONS, MOVES

SAME_WORD = 0.2  # seconds within which a character after a key shows that the key began a word
_SAME_TEXT = 1.0  # seconds between two characters of a slow typist

# What a letter may do on the way to a confirmation, without being taken for the start of a text. Most gates
# cannot be handed back, and that key would then let the rest of "hay" through.
_BEFORE_A_DECISION = {action.id for action in ACTIONS.values() if action.moves or action.changes} - {"hand_back"}


class StrayTyping:
    """A text starts with a letter that nobody presses on the way to a decision.

    It ends with a pause, or with a key that is not *loose*: one that types nothing, or types into a box.
    """

    def __init__(self) -> None:
        self._typed_at: float | None = None  # when the latest character arrived, if it seems to be part of a text
        self.just_before = False  # whether the key in hand came straight after one, as Enter does after a sentence
        self.opened_confirmation = False  # whether the key that opened the confirmation was part of one
        self._opened_at = float("-inf")  # when that key arrived

    def follow(self, loose_character: str, arrived: float, actions: set[str], repeats: bool, confirming: bool) -> bool:
        """Hears of every key. Returns whether it continues a text."""
        self.just_before = self._typed_at is not None and arrived - self._typed_at < _SAME_TEXT
        continues = bool(loose_character) and self.just_before
        is_expected = confirming or repeats or bool(actions & _BEFORE_A_DECISION)
        starts = loose_character.isalpha() and not is_expected
        self._typed_at = arrived if starts or continues else None
        if not confirming:
            self.opened_confirmation, self._opened_at = continues, arrived
        elif loose_character.isalpha() and not actions & MOVES and arrived - self._opened_at < SAME_WORD:
            self.opened_confirmation = True  # the `m` of "amazing" opens the reason box, which hides the rest from us
        return continues

    def start(self, arrived: float) -> None:
        """The key in hand has turned out to be part of a text."""
        self._typed_at = arrived

    def end(self) -> None:
        self._typed_at = None
