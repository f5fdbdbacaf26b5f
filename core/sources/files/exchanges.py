"""Reads what a candidate was asked and what it answered, which is too long to be part of a run. It reads the disk."""

from collections.abc import Hashable, Mapping
from functools import lru_cache

from ... import formats
from ...domain.checks import Exchange, Locator
from ...formats.base import DocumentFormat, WholeFileFormat
from ...system.faults import explain
from ...system.files import UnreadableError, open_regular
from .json_values import Value, values
from .reading import owner_of
from .scan import Stamp, stamp


@lru_cache(2)  # a run and its baseline, so that moving between cells parses neither again
def _in_documents(format: DocumentFormat, path: str, _: Stamp) -> Mapping[Hashable, Exchange]:
    found: dict[Hashable, Exchange] = {}
    file, status = open_regular(path)
    with file:
        for value in values(file, status.st_size):
            data = value.data if isinstance(value, Value) else None
            for one in data if isinstance(data, list) else [data]:
                if isinstance(one, dict) and format.recognise(one, path):
                    found.update(format.exchanges(one))
    return found


def _read(at: Locator) -> Exchange | None:
    file, status = open_regular(at.path)
    with file:
        if isinstance(owner := owner_of(at.path, file), WholeFileFormat):
            return owner.exchange(file, at.key)
    format = formats.named(at.format)
    return _in_documents(format, at.path, stamp(status)).get(at.key) if isinstance(format, DocumentFormat) else None


def read_exchange(excerpt: Exchange) -> Exchange:
    """The whole of it. If that cannot be read, the excerpt, with the reason."""
    if not excerpt.whole_at:
        return excerpt
    try:
        return _read(excerpt.whole_at) or excerpt._replace(trouble="its file no longer holds the rest")
    except OSError as error:
        return excerpt._replace(trouble=f"its file cannot be read: {error.strerror or error}")
    except Exception as error:  # whatever a format does, it costs only this text
        return excerpt._replace(trouble=str(error) if isinstance(error, UnreadableError) else explain(error))
