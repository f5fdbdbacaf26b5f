"""Paperclip workflow observations, bare or gathered in a report."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec
from pydantic import ValidationError

from ....models.paperclip import PaperclipObservation
from ....models.paperclip_report import LiveReport, PaperclipReport
from ...domain.run import Run
from ...domain.summary import Location
from ...system.json_parsing import parsed
from ..base import DocumentFormat, Found, Subject, member, shared_keys
from .observations import observation_run
from .reports import report_run

_SCHEMA = "paperclip-workflow-observation"
_OBSERVATION_KEYS = {"caseId", "candidateId", "traceLineage", "lifecycle", "observedPrpEventTypes"}


def _declares(value: Any, kind: str) -> bool:
    schema = member(value, "schema")
    return isinstance(schema, str) and schema.startswith(f"paperclip.runner.workflow-{kind}.")


def _is_observation(value: Any) -> bool:
    # An artifact declares a schema of its own, and holds only a third copy.
    unlabelled = shared_keys(value, _OBSERVATION_KEYS) >= 3 and not isinstance(value.get("schema"), str)
    return unlabelled or _declares(value, "observation")


def _is_report(value: Any) -> bool:
    unlabelled = shared_keys(value, ("generatedAt", "source", "bundle", "results")) == 4 and "schema" not in value
    return unlabelled or _declares(value, "eval-report")


def _outline(text: str | msgspec.Raw) -> dict[str, Any]:
    """Of a report, or of what holds one. Raises ValueError or RecursionError."""
    outline: dict[str, Any] = {}
    for name, part in msgspec.json.decode(text, type=dict[str, msgspec.Raw]).items():
        if name == "results":
            outline[name] = msgspec.json.decode(part, type=list[msgspec.Raw])
        else:
            outline[name] = _outline(part) if name == "report" else parsed(part)
    return outline


def _validated(document: Any) -> LiveReport:
    if _is_report(document):
        return LiveReport(report=PaperclipReport.model_validate(document))
    return LiveReport.model_validate(document)


def _with_results(document: Any, results: list[Any]) -> Any:
    if _is_report(document):
        return document | {"results": results}
    return document | {"report": document["report"] | {"results": results}}


def _path_to_results(document: Any) -> tuple[str, ...]:
    return ("results",) if _is_report(document) else ("report", "results")


class Paperclip(DocumentFormat):
    name = "paperclip"
    keys = ("candidateId", "traceLineage", "paperclip.runner.")

    def recognise(self, value: dict[str, Any], path: str) -> Sequence[Found]:
        if _is_observation(value) or _is_report(value):
            return [Found(value)]
        if not _is_report(report := value.get("report")):
            return ()
        findings = {key: value[key] for key in ("alerts", "comparison") if value.get(key)}
        return [Found({"report": report, **findings} if findings else report)]

    def outline(self, text: str) -> dict[str, Any] | None:
        if '"paperclip.runner.workflow-eval-report.' in text:
            with suppress(ValueError, RecursionError):
                outline = _outline(text)
                if _declares(outline, "eval-report") or _declares(outline.get("report"), "eval-report"):
                    return outline
        return None

    def subjects(self, document: Any) -> Iterator[Subject]:
        if _is_observation(document) and not _is_report(document):
            yield Subject(_SCHEMA, document)
            return
        path = _path_to_results(document)
        if isinstance(results := member(document, *path), list):
            for index, result in enumerate(results):
                yield Subject(_SCHEMA, member(parsed(result), "observation"), (*path, index, "observation"))

    def build(self, document: Any, location: Location, additions: Sequence[Any]) -> Run:
        if _is_observation(document) and not _is_report(document):
            return observation_run(PaperclipObservation.model_validate(document), location)
        results = member(document, *_path_to_results(document))
        if isinstance(results, list) and results and isinstance(results[0], msgspec.Raw):
            with suppress(ValidationError):  # it is raised again below, with its place in the document
                return report_run(_validated(_with_results(document, [])), unparsed=results)
            document = _with_results(document, list(map(parsed, results)))
        return report_run(_validated(document))


FORMAT = Paperclip()
