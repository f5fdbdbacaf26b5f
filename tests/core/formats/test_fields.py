"""Each field of the five schemas reaches a pane or a sheet of details."""

import copy
import re
from itertools import zip_longest

import pytest
from drawing import all_lines
from published import PAIRS
from synthetic import built

_TIMES = ("2026-01-15T07:00:00.000Z", "2026-01-15T07:30:00.000Z")
_PATTERNED = [
    _TIMES,
    *((f"{prefix}_{'a' * 32}", f"{prefix}_{'b' * 32}") for prefix in ("run", "apr", "eff", "art")),
    *((f"{start}1", f"{start}2") for start in ("f" * 63, "agt_coder_web", "phs_BUILD_", "tool/exit-")),
]
# Words that give a document in which every part is in use.
_WORDS = {"classification": ("completed", "skipped"), "status": ("running", "failed", "done", "passed")}


def two_values(part, name):
    """Two values that a plain field may have, or one if it has no choice."""
    if "const" in part:
        return [part["const"]]
    if words := part.get("enum") or part.get("x-cohorte-known"):
        return list(dict.fromkeys([*(word for word in _WORDS.get(name, ()) if word in words), *words]))[:2]
    if "pattern" in part:
        return next(pair for pair in _PATTERNED if re.search(part["pattern"], pair[0]))
    kind = part.get("type", "string")
    kind = next(one for one in kind if one != "null") if isinstance(kind, list) else kind
    numbers = (1_700_000_000_000, 1_700_000_060_000) if name in ("at", "updatedat") else (3_000, 7_000)
    return {"boolean": (True, False), "integer": numbers, "number": numbers}.get(kind, (f"{name}-1", f"{name}-2"))


def filled(part, root, others, path=(), references=()):
    """A document with every field. `others` gets another value for each, by its path."""
    if part is True:
        part = {}
    if "$ref" in part:
        return filled(root["$defs"][part["$ref"].rpartition("/")[2]], root, others, path, (*references, part["$ref"]))
    if choices := [choice for choice in part.get("anyOf", ()) if choice.get("type") != "null"]:
        if all("const" in choice for choice in choices):
            return filled({"enum": [choice["const"] for choice in choices]}, root, others, path, references)
        return filled(max(choices, key=lambda choice: len(str(choice))), root, others, path, references)
    if "items" in part:
        return [filled(part["items"], root, others, (*path, 0), references)]
    if "properties" in part or part.get("type") == "object":
        fields = part.get("properties") or part.get("patternProperties", {})
        return {
            name: filled(inner, root, others, (*path, name), references)
            for name, inner in fields.items()
            if inner is True or inner.get("$ref") not in references
        }
    first, *rest = two_values(part, next(step for step in reversed(path) if isinstance(step, str)))
    if rest:
        others[path] = rest[0]
    return first


def changed(document, path, value):
    document = holder = copy.deepcopy(document)
    for step in path[:-1]:
        holder = holder[step]
    holder[path[-1]] = value
    return document


@pytest.mark.parametrize("name", ["aisa", "cohorte", "devthink", "paperclip", "rulebase"])
def test_changing_any_field_changes_what_is_shown(name):
    schema, others = PAIRS[name][0], {}
    document = filled(schema, schema, others)
    shown = list(all_lines(built(document), 120))

    def looks_the_same(other):
        return all(line == before for line, before in zip_longest(all_lines(built(other), 120), shown))

    unseen = [path for path, other in others.items() if looks_the_same(changed(document, path, other))]
    assert len(others) >= 10
    assert [".".join(map(str, path)) for path in unseen] == []
