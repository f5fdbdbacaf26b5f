"""Which keys do what: the table's defaults, with the user's `[keys]` in their place."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from ..config import ConfigError
from .key_names import parse_key, show_key
from .table import ACTIONS, SITUATIONS, KeyAction, Place


@dataclass(frozen=True)
class KeyMap:
    keys: Mapping[str, Sequence[str]]  # by action id. Every action has at least one
    read_only: bool = False

    def made_read_only(self) -> Self:
        return replace(self, read_only=True)

    def allows(self, action: KeyAction) -> bool:
        """This is all that enforces --read-only: an action that is not allowed gets no key and is offered nowhere."""
        return not (self.read_only and action.changes)

    def actions_at(self, place: Place) -> list[KeyAction]:
        return [action for action in ACTIONS.values() if place in action.places and self.allows(action)]

    def key_of(self, action_id: str) -> str:
        """The action's first key, as a hint names it."""
        return show_key(self.keys[action_id][0])


def make_key_map(chosen: Mapping[str, object]) -> KeyMap:
    """Takes the config's `[keys]`. Raises ConfigError for an unknown id or key, or a key that would do two things."""
    keys: dict[str, Sequence[str]] = {action.id: action.keys.split() for action in ACTIONS.values()}
    for action_id, written in chosen.items():
        if action_id not in ACTIONS:
            raise ConfigError(f"keys.{action_id}: unknown action; {_suggestion(action_id)}")
        keys[action_id] = _parse_keys(action_id, written if isinstance(written, list) else [written])
    key_map = KeyMap(keys)
    if chosen:
        refuse_clashes(key_map)
    return key_map


def _suggestion(unknown_id: str) -> str:
    from difflib import get_close_matches  # imported late: starting does not need it

    close = get_close_matches(unknown_id.lower(), ACTIONS, n=1)
    return f"did you mean {close[0]}?" if close else "the dashboard's help lists the ids"


def _parse_keys(action_id: str, written: Sequence[object]) -> list[str]:
    if not written:
        raise ConfigError(f"keys.{action_id}: should name at least one key")
    keys = []
    for name in written:
        if not isinstance(name, str):
            raise ConfigError(f"keys.{action_id}: should be a key in quotes, or a list of them")
        if (key := parse_key(name)) is None:
            raise ConfigError(
                f'keys.{action_id}: unknown key "{name}"; use one character, a name such as "enter", "f2" or "ctrl+x", '
                "or a list of those"
            )
        keys.append(key)
    return list(dict.fromkeys(keys))


def refuse_clashes(key_map: KeyMap) -> None:
    """Raises ConfigError if two actions that work in one place share a key."""
    for situation, places in SITUATIONS.items():
        owners: dict[str, str] = {}
        for action in (action for place in places for action in key_map.actions_at(place)):
            for key in key_map.keys[action.id]:
                if (owner := owners.setdefault(key, action.id)) != action.id:
                    raise ConfigError(
                        f'keys: "{key}" would be both {owner} and {action.id} in {situation}; give one another key'
                    )
