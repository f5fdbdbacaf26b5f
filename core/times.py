"""Timestamps, read and written. Inside runhud a time is epoch seconds."""

import re
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

Clock = Callable[[], float]

_EPOCH = datetime(1970, 1, 1)
_END = 253402128000  # the last days of year 9999, where `datetime` ends
_NEAR = 15 * 60
_YEAR_FIRST = re.compile(r"^(\d{4})[/.](\d\d)[/.](\d\d)")
_ZONE = re.compile(r" ?(?:(?:UTC|GMT)?([+-]\d\d(?::?\d\d)?)(?: [A-Z]{3,5})?|UTC|GMT|Z)$")
_MAIL = re.compile(r"(\w{3}, )?\d\d? \w{3} \d{4} \d\d:\d\d(:\d\d)? (GMT|UTC?|[+-]\d{4})")


def _in_range(seconds: float) -> float | None:
    return seconds if 0 <= seconds < _END else None


def from_ms(milliseconds: float | None) -> float | None:
    return None if milliseconds is None else _in_range(milliseconds / 1000)


def _respelled(text: str) -> datetime:
    """Spellings that cannot be misread. One such as 01/02/2026 can, and stays text."""
    if _MAIL.fullmatch(text):
        from email.utils import parsedate_to_datetime  # slow to import, and rarely needed

        return parsedate_to_datetime(text)
    text = _YEAR_FIRST.sub(r"\1-\2-\3", text.upper())
    return datetime.fromisoformat(_ZONE.sub(lambda zone: zone[1] or "Z", text) if ":" in text else text)


def _moment(text: str | None) -> datetime | None:
    if not text or len(text) > 64 or text.isdigit():
        return None
    for parse in (datetime.fromisoformat, _respelled):
        try:  # `suppress` would take longer than the parsing
            return parse(text.strip())
        except (ValueError, OverflowError):
            continue
    return None


def parse_time(text: str | None, is_local: bool = False) -> float | None:
    """A timestamp with no offset is UTC, unless it `is_local`. None if it does not parse."""
    if (moment := _moment(text)) is None:
        return None
    try:
        return _in_range((moment if moment.tzinfo or is_local else moment.replace(tzinfo=UTC)).timestamp())
    except (ValueError, OverflowError, OSError):
        return None


def has_offset(text: str) -> bool:
    return bool((moment := _moment(text)) and moment.tzinfo)


def is_local_time(text: str, written: float) -> bool | None:
    """Which reading puts a timestamp near the time when it was written: local time, or UTC. None if neither does."""
    if has_offset(text):
        return None

    def is_near(moment: float | None) -> bool:
        return moment is not None and abs(moment - written) <= _NEAR

    return False if is_near(parse_time(text)) else is_near(parse_time(text, is_local=True)) or None


def iso(seconds: float | None) -> str | None:
    if seconds is None or _in_range(seconds) is None:
        return None
    return (_EPOCH + timedelta(0, seconds)).isoformat("T", "milliseconds") + "Z"


def local(seconds: float, pattern: str = "%Y-%m-%d %H:%M:%S %Z") -> str:
    return time.strftime(pattern, time.localtime(seconds))


def clock_time(seconds: float, now: float) -> str:
    """The local time, with the day unless it is today."""
    today = local(seconds, "%F") == local(now, "%F")
    return local(seconds, "%H:%M" if today else "%b %d %H:%M")
