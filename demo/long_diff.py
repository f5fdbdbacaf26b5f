"""A simulated diff of many files, in which one change is not like the others."""

from difflib import unified_diff

_THINGS = ("cart", "order", "invoice", "refund", "coupon", "shipment", "gift", "quote")
_PARTS = ("subtotal", "tax", "discount", "fee", "deposit", "total")
_BEFORE = """\
/** The {part} of one {thing}, as the customer sees it. */
export function {part}Of({thing}: {type}): number {{
  const lines = {thing}.lines.filter((line) => line.kind === "{part}");
  if (lines.length === 0) {{
    return 0;
  }}
  const amount = sum(lines.map((line) => line.price * line.quantity));
  log.debug("{thing}.{part}", {{ id: {thing}.id, amount }});
  return convert(amount, {thing}.currency);
}}

"""


def _file(thing: str) -> str:
    before = "".join(_BEFORE.format(thing=thing, type=thing.title(), part=part) for part in _PARTS)
    after = before.replace("): number", "): Cents").replace("line.price * line.quantity", "line.cents * line.quantity")
    if thing == "refund":
        after = after.replace("return convert(amount, refund.currency)", "return Math.round(amount / 100) * 100", 1)
    path = f"shared/src/{thing}.ts"
    return "".join(unified_diff(before.splitlines(True), after.splitlines(True), f"a/{path}", f"b/{path}"))


def long_diff() -> str:
    return "".join(map(_file, _THINGS))
