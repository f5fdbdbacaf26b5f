"""Names the project of a run whose document does not."""

import os
from collections.abc import Sequence
from functools import lru_cache

from ..domain.summary import Summary
from ..system.files import is_within
from ..text import path_text

_PROJECT = Summary._fields.index("project")


@lru_cache(1_024)
def _project_of(folder: str, roots: tuple[str, ...]) -> str:
    # A watched path that is a file stands for its folder.
    root = max((root for root in roots if is_within(folder, [root])), key=len, default=folder)
    if folder != root:
        return path_text(os.path.relpath(folder, root).split(os.sep)[0])
    parent, name = os.path.split(root)
    return path_text((name == "runs" and os.path.basename(parent)) or name or root)


def with_project(summary: Summary, roots: Sequence[str]) -> Summary:
    """The first folder under the watched path; else the watched folder's name, or its parent's if that is `runs`."""
    if summary.project:
        return summary
    fields = list(summary)  # `_replace` would take a tenth of a warm list's time
    fields[_PROJECT] = _project_of(summary.source.path.rpartition(os.sep)[0] or os.sep, tuple(roots))
    return Summary._make(fields)
