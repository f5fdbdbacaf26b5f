"""Picks, from what Claude Code suggests with a request, what may be handed back to it so that it stops asking.

Its own matcher applies the rules. runhud only judges whether one is narrow enough to offer.
"""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ...domain.gate import Scope
from ...domain.risks.judging import could_be_given_a_risk, risks_of_command
from ...domain.risks.paths import Folders
from ..base import member

_WILDCARD = re.compile(r"([^*]+)[ :]\*")  # any other use of a star is never offered
_NO_UNDO = "runhud cannot take that back"
_DESTINATIONS: dict[Scope, tuple[str, str]] = {
    "conversation": ("session", "in Claude Code's memory until it exits"),
    "project": ("localSettings", "in the project's .claude/settings.local.json"),
}
_EDITS = "every edit in its folders, and some commands there, even `rm -rf`, as Claude Code's acceptEdits mode"


class Update(NamedTuple):
    allows: str
    permissions: list[dict[str, Any]]  # for `updatedPermissions`


def _is_narrow(rule: object, tool: str, given: object, folders: Folders) -> bool:
    name, content = member(rule, "toolName"), member(rule, "ruleContent")
    if content is None:  # it allows the tool with any input
        return name == tool and "*" not in tool and not could_be_given_a_risk(given)
    if not isinstance(name, str) or not isinstance(content, str) or not content:
        return False
    if name != "Bash":
        return name == tool and "*" not in content and not could_be_given_a_risk(given)
    if "*" not in content:
        return not risks_of_command(content, folders)
    from ...domain.risks.commands import could_become_risky  # the parser takes 20 ms to import

    wildcard = _WILDCARD.fullmatch(content)
    return wildcard is not None and not could_become_risky(wildcard[1])


def _as_written(rule: Mapping[str, str]) -> str:
    return f"{rule['toolName']}({rule['ruleContent']})" if rule.get("ruleContent") else f"any use of {rule['toolName']}"


def _of_type(suggestions: object, type: str) -> list[dict[str, Any]]:
    return [one for one in suggestions if member(one, "type") == type] if isinstance(suggestions, list) else []


def updates_for_edit(suggestions: object) -> dict[Scope, Update]:
    if not any(one.get("mode") == "acceptEdits" for one in _of_type(suggestions, "setMode")):
        return {}
    mode = {"type": "setMode", "mode": "acceptEdits", "destination": "session"}
    return {"conversation": Update(f"{_EDITS}; {_NO_UNDO}", [mode])}


def updates_by_rules(suggestions: object, tool: str, given: object, folders: Folders) -> dict[Scope, Update]:
    """All of its rules or none, since with only some it would go on asking."""
    entries = [one for one in _of_type(suggestions, "addRules") if one.get("behavior") == "allow"]
    rules = [rule for one in entries if isinstance(one.get("rules"), list) for rule in one["rules"]]
    if not rules or not all(_is_narrow(rule, tool, given, folders) for rule in rules):
        return {}
    listed = ", ".join(map(_as_written, rules))
    return {
        scope: Update(
            f"{listed}, kept {where}; {_NO_UNDO}",
            [{"type": "addRules", "rules": rules, "behavior": "allow", "destination": destination}],
        )
        for scope, (destination, where) in _DESTINATIONS.items()
    }
