"""Makes synthetic documents from a JSON Schema, favouring the awkward values that it allows."""

import re

TEXTS = [
    "",
    "plain",
    "[/bold] [",
    "\x1b]52;c;eA==\x07",
    "two\nlines",
    "検索 🚀",
    "\u202etxt",
    "-x",
    "w" * 300,
    "2026-01-15T08:00:00Z",
]
NUMBERS = [0, 1, 7, 3.0, 80, 10**6, 2**70, -4, 1_800_000_000_000, 10**300]
_FRACTIONS = [0.5, 1e-9, 1.7e308, -2.5]
_TIMES = [
    "2026-01-15T07:59:00.000Z",
    "1970-01-01T00:00:00.000Z",
    "9999-12-31T23:59:59.999Z",
    "2026-13-45T00:00:00.000Z",
]
_PATTERNED = [
    *(f"{prefix}_{digit * 32}" for prefix in ("run", "apr", "eff", "art") for digit in "0a"),
    *("f" * 64, "agt_coder_web", "phs_BUILD_1", "tool/exit-1", *_TIMES),
]


def generate(schema, chance, root=None, depth=0):
    root = root or schema

    def inner(part):
        return generate(part, chance, root, depth + 1)

    if schema in (True, {}):
        return chance.choice([None, *TEXTS, *NUMBERS, [], {"a": [1]}])
    if "$ref" in schema:
        return inner(root["$defs"][schema["$ref"].rpartition("/")[2]])
    if "const" in schema:
        return schema["const"]
    if "enum" in schema:
        return chance.choice(schema["enum"])
    if "anyOf" in schema:
        return inner(chance.choice(schema["anyOf"]))
    kind = schema.get("type", "object")
    kind = chance.choice(kind) if isinstance(kind, list) else kind
    if kind == "object":
        wanted = [
            key
            for key in schema.get("properties", ())
            if key in schema.get("required", ()) or chance.random() < 0.6 - depth / 50
        ]
        document = {key: inner(schema["properties"][key]) for key in wanted}
        open_to = (
            [*schema.get("patternProperties", {}).values()]
            if "properties" not in schema and "patternProperties" in schema
            else []
        )
        if not open_to and schema.get("additionalProperties", True):
            open_to = [True]
        return document | ({"extra": inner(open_to[0])} if open_to and chance.random() < 0.5 else {})
    if kind == "array":
        return [
            inner(schema.get("items", True))
            for _ in range(chance.randint(schema.get("minItems", 0), 1 if schema.get("uniqueItems") else 2))
        ]
    if kind == "string":
        texts = _PATTERNED if "pattern" in schema else TEXTS + schema.get("x-cohorte-known", []) * 2
        fitting = [t for t in texts if schema.get("minLength", 0) <= len(t) <= schema.get("maxLength", 999)]
        return chance.choice([text for text in fitting if re.search(schema.get("pattern", ""), text)])
    if kind in ("integer", "number"):
        numbers = NUMBERS + _FRACTIONS * (kind == "number")
        return chance.choice([number for number in numbers if number >= schema.get("minimum", number)])
    return chance.random() < 0.5 if kind == "boolean" else None
