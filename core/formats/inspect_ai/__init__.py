"""Inspect AI's logs: `.eval` archives, and `.json` files. Either gives the header, with a summary of each sample."""

import codecs
import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, BinaryIO

from ....models.inspect_ai import InspectLog
from ...domain.checks import Exchange
from ...domain.run import Run
from ...domain.summary import Location
from ...system.archives import Archive
from ...system.files import UnreadableError
from ..base import DocumentFormat, Found, WholeFileFormat, member, shared_keys
from .logs import run_of_log
from .samples import SampleKey, whole_exchange

_START = "_journal/start.json"
_JOURNAL = re.compile(r"_journal/summaries/(\d{1,12})\.json")


def _trimmed(log: Any) -> list[Found]:
    return [Found(InspectLog.model_validate(log).model_dump(exclude_none=True))]


def _header(archive: Archive) -> dict[str, Any]:
    """Until the eval ends, there is only what was known at its start."""
    name = "header.json" if "header.json" in archive.names else _START
    if name not in archive.names or not isinstance(header := archive.values([name])[0], dict):
        raise UnreadableError("the archive has no header of an Inspect log")
    return header


def _summaries(archive: Archive) -> list[Any]:
    journal = {int(found[1]): name for name in archive.names if (found := _JOURNAL.fullmatch(name))}
    names = ["summaries.json"] if "summaries.json" in archive.names else [journal[n] for n in sorted(journal)]
    batches = archive.values(names)
    if not all(isinstance(batch, list) for batch in batches):
        raise UnreadableError("the samples' summaries should be an array")
    return [summary for batch in batches for summary in batch]


class Inspect(DocumentFormat, WholeFileFormat):
    name = "inspect"
    may_hold_secrets = False  # its model's arguments are left out, and a task is known by its own arguments
    keys = ("task_version", "task_attribs", "total_samples")

    def recognise(self, value: dict[str, Any], path: str) -> Sequence[Found]:
        return _trimmed(value) if shared_keys(value.get("eval"), ("task_id", "run_id", "task", "created")) >= 3 else ()

    def claims(self, path: str, head: bytes) -> bool:
        """Other programs use the suffix for text. One that is empty was cut short, and other binary is damaged."""
        is_binary = b"\0" in head and not head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return b"PK".startswith(head[:2]) or is_binary

    def read(self, file: BinaryIO, path: str) -> Sequence[Found]:
        if file.read(2) != b"PK":
            raise UnreadableError("the archive is cut short or damaged")
        archive = Archive(file)
        present = sum(name.startswith("samples/") and not name.endswith("/") for name in archive.names)
        return _trimmed(_header(archive) | {"samples": _summaries(archive), "samples_in_archive": present})

    def build(self, document: Any, location: Location, additions: Sequence[Any]) -> Run:
        return run_of_log(InspectLog.model_validate(document), location, [one["topic"] for one in additions])

    def exchanges(self, value: dict[str, Any]) -> Mapping[Hashable, Exchange]:
        task_id = value["eval"]["task_id"]
        return {
            SampleKey(task_id, str(sample["id"]), sample.get("epoch", 1)): whole_exchange(sample)
            for sample in value.get("samples") or ()
        }

    def exchange(self, file: BinaryIO, key: Any) -> Exchange | None:
        key = SampleKey(*key)  # it is a plain tuple if it has been to another machine
        archive, name = Archive(file), f"samples/{key.id}_epoch_{key.epoch}.json"
        if name not in archive.names or member(_header(archive), "eval", "task_id") != key.task_id:
            return None
        return whole_exchange(archive.values([name])[0])


FORMAT = Inspect()
