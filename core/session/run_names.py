"""Finds the run that a user names, and shortens ids only where a command would take the short form."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from os.path import commonprefix

from .. import formats
from ..domain.run import RunKey

SHORTEST_START = 8  # characters of an id that can stand for it
_PRINTED_WHOLE, _PRINTED_START = 16, 12  # characters: an id is printed whole up to the first, else at least the second
_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)


def has_generated_id(key: RunKey) -> bool:
    """Whether a machine made the id up. The start of one that a person chose, such as job-10, may be another run's."""
    return formats.generates_ids(key.format) or _UUID.fullmatch(key.id) is not None


def resolve(name: str, keys: Iterable[RunKey]) -> list[RunKey]:
    """Returns the runs that a name means: by key, else by id, else by `format:id`, else by a generated id's start.

    `HOST/` before any of these keeps to that host.
    """
    keys, (host, slash, rest) = list(keys), name.partition("/")
    on_host = [key for key in keys if key.host == host] if host and slash else []
    return _resolve(rest, on_host) or _resolve(name, keys)


def _resolve(name: str, keys: Sequence[RunKey]) -> list[RunKey]:
    near = [key for key in keys if key.id.startswith(name) or name.endswith(key.id)]
    return sorted(
        [key for key in near if str(key) == name]
        or [key for key in near if str(key) == f"{key.host}/{name}"]
        or [key for key in near if key.id == name]
        or [key for key in near if f"{key.format}:{key.id}" == name]
        or [key for key in near if len(name) >= SHORTEST_START and key.id.startswith(name) and has_generated_id(key)]
    )


def short_names(keys: Collection[RunKey]) -> dict[RunKey, str]:
    """Returns each run's id, or for a long generated one a start of it that no other id has. Its host comes first."""
    lengths = dict.fromkeys(sorted(key.id for key in keys), _PRINTED_START)
    for pair in pairwise(list(lengths)):
        differ_by = len(commonprefix(pair)) + 1  # noqa: RUF071 (they are no paths)
        for id in pair:
            lengths[id] = max(lengths[id], differ_by)
    names = {key: key.id for key in keys}
    for key in keys:
        if len(key.id) > _PRINTED_WHOLE and has_generated_id(key):
            names[key] = key.id[: lengths[key.id]]
        if key.host:
            names[key] = f"{key.host}/{names[key]}"
    return names
