"""What both Cohorte command lines print when they refuse."""

import json

from .base import joined, member


def explanation(stdout: str) -> str | None:
    try:
        error = member(json.loads(stdout), "error")
    except (ValueError, RecursionError):
        return None
    words = (member(error, "message"), member(error, "remediation"))
    return joined(*(word for word in words if isinstance(word, str)), by=". ")
