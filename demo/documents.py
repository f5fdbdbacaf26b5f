"""What the simulated producers share."""

import hashlib
from typing import Any

Json = dict[str, Any]


def digest(seed: object, length: int = 64) -> str:
    """Returns hex digits for a made-up id or hash. They are the same in every demo."""
    return hashlib.sha256(str(seed).encode()).hexdigest()[:length]
