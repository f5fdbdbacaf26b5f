"""Makes other people's text safe to show, and numbers short."""

import json
import math
import os
import re
from collections.abc import Sequence

from .numbers import bounded

# Controls, direction overrides, invisible characters and half surrogates. Joiners stay: scripts and emoji need them.
UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\xad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ud800-\udfff\ufeff\ufff9-\ufffb"
    "\U000e0000-\U000e007f]"
)
_COLOUR = re.compile(r"\x1b\[[\d;:]*m(?:\x1b\[K)?|\x1b\(B")  # with what grep and tput add to theirs


def decode(content: bytes, errors: str = "replace") -> str:
    """Returns UTF-8, UTF-16 or UTF-32 as text, without any BOM. `errors` is as for `bytes.decode`."""
    return content.decode(json.detect_encoding(content), errors)


def _stand_in(match: re.Match[str]) -> str:
    char = match[0]
    if char in "\n\t":
        return " "
    return chr(0x2400 + ord(char)) if char < " " else f"<U+{ord(char):04X}>"


def visible(text: str) -> str:
    """One line that a terminal will only draw. Everything that runhud shows or prints passes through here."""
    return text if text.isprintable() else UNSAFE.sub(_stand_in, text)


def without_colours(text: str) -> str:
    """Drops the escapes that only colour or style text. Any other is left for `visible`."""
    return _COLOUR.sub("", text)


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}… [cut: {len(text) - limit:,} more characters]"


def first_few(messages: Sequence[str], most: int = 10) -> list[str]:
    if len(messages) <= most:
        return list(messages)
    return [*messages[:most], f"and {len(messages) - most:,} more"]


def path_text(path: str) -> str:
    """A path as valid Unicode, even if its name is not UTF-8."""
    return path if path.isascii() else os.fsencode(path).decode("utf-8", "backslashreplace")


def short_path(path: str) -> str:
    home = os.path.expanduser("~")
    return path_text("~" + path[len(home) :] if (path + os.sep).startswith(home + os.sep) else path)


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def count(number: float) -> str:
    """Three significant digits: 950, 96.4k, 1.6M."""
    rounded = bounded(float(f"{bounded(number):.3g}"))  # the largest float rounds up to infinity
    for size, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if size <= abs(rounded) < 1e15:
            return f"{rounded / size:.3g}{suffix}"
    return f"{rounded:.3g}"


def money(usd: float) -> str:
    if usd < 0:  # a refund, or a correction
        return f"-{money(-usd)}"
    if usd >= 10_000:
        return f"${count(usd)}"
    if 0 < usd < 0.0001:  # its first digit that is not 0
        return f"${usd:.{-math.floor(math.log10(usd))}f}" if usd >= 1e-8 else f"${usd:.0e}"
    return f"${usd:.4f}" if 0 < usd < 0.01 else f"${usd:,.2f}"


def figure(number: float) -> str:
    """A score or a metric, whose scale is unknown."""
    return f"{number:.0f}" if 1_000 <= abs(number) < 1e9 else f"{number:.3g}"


def percent(fraction: float) -> str:
    """Rounded down, so that 100% is never shown for a budget with something left."""
    return ">999%" if fraction >= 10 else f"{int(max(fraction, 0) * 100 + 1e-9)}%"


def age(seconds: float) -> str:
    for size, unit in ((365 * 86400, "y"), (86400, "d"), (3600, "h"), (60, "m")):
        if seconds >= size:
            return f"{count(seconds // size)}{unit}"
    return f"{max(int(seconds), 0)}s"


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{max(seconds, 0):.1f}s".replace(".0s", "s")
    for size, smaller in ((86400, 3600), (3600, 60), (60, 1)):
        if size <= seconds < 365 * 86400:
            return f"{age(seconds)} {age(seconds % size)}" if seconds % size >= smaller else age(seconds)
    return age(seconds)


def amount(number: float, unit: str | None) -> str:
    if unit == "usd":
        return money(bounded(number))
    if unit == "ms":
        return duration(bounded(number) / 1000)
    return count(number) + ("%" if unit == "%" else "")
