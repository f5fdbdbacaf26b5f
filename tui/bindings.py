"""Gives widgets their keys, from the table of actions in `core/actions/table.py`."""

import re
from typing import TYPE_CHECKING, cast

from textual.binding import Binding
from textual.dom import DOMNode
from textual.keys import _character_to_key

from ..core.actions.key_map import KeyMap
from ..core.actions.key_names import show_key
from ..core.actions.table import Place

if TYPE_CHECKING:
    from .app import RunhudApp

Places = tuple[Place, ...]


def key_map_of(node: DOMNode) -> KeyMap:
    return cast("RunhudApp", node if hasattr(node, "key_map") else node.app).key_map


def bind_keys(node: DOMNode, places: Places) -> None:
    """Binds each action of these places to the node's method `action_<id>`.

    The node's class should pass `inherit_bindings=False`, or Textual's own keys would work beside the table's.

    """
    key_map = key_map_of(node)
    for place in places:
        for action in key_map.actions_at(place):
            for index, key in enumerate(key_map.keys[action.id]):
                binding = Binding(
                    _character_to_key(key) if len(key) == 1 else key,
                    re.sub(r"_(\d+)$", r"(\1)", action.id),
                    (place == "pager" and action.pager_footer) or action.footer,
                    show=bool(action.footer) and index == 0,
                    key_display=show_key(key) if key.isupper() else None,
                    priority=place == "everywhere",
                    id=action.id,
                )
                node._bindings._add_binding(binding)
