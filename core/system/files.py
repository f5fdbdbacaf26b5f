"""Paths."""

import os
from collections.abc import Iterable


def is_within(path: str, folders: Iterable[str]) -> bool:
    return any(path == folder or path.startswith(os.path.join(folder, "")) for folder in folders)
