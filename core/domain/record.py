"""The base of a run and its parts."""

from typing import Any, Self

import msgspec


class Record(msgspec.Struct):
    """As a dataclass, but built in a fifth of the time, which counts in a list of very many runs."""

    def replace(self, **changes: Any) -> Self:
        """Returns a copy in which these fields are changed."""
        return msgspec.structs.replace(self, **changes)
