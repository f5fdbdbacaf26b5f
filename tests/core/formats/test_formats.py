"""What holds for every format. Every document here is synthetic."""

import pytest
from drawing import draw_everything
from synthetic import (
    aisa,
    built,
    cohorte,
    dry_run,
    observation,
    own,
    recognise,
    report,
    run_id,
    source,
)


@pytest.mark.parametrize(
    ("document", "status"),
    [
        (own(status="paused"), "paused"),
        (own(status="FAILED "), "failed"),
        (own(status="dreaming"), "unknown"),
    ],
)
def test_status(document, status):
    assert built(document).status == status


def test_an_unknown_status_is_shown_as_written():
    assert "hibernating" in draw_everything(built(cohorte(status="hibernating")), 100)


@pytest.mark.parametrize(
    ("wrapped", "bare"),
    [
        ({"kind": "snapshot", "document": cohorte()}, cohorte()),
        ({"type": "snapshot", "payload": {"document": cohorte()}}, cohorte()),
        ({"report": report(observation())}, report(observation())),
        ({"data": dry_run()}, dry_run()),
        ({"data": [dry_run()]}, dry_run()),
        ([aisa()], aisa()),
    ],
)
def test_a_wrapped_document_is_trimmed_to_the_bare_one(wrapped, bare):
    assert [document.found.document for document in recognise(wrapped, source())] == [bare]


@pytest.mark.parametrize(
    "neighbour",
    [
        None,
        {"data": None},
        {"name": "shop", "version": "1.0.0"},
        {"documentVersion": 1, "protocolVersion": "1.0", "type": "heartbeat", "runId": run_id()},
        {"schema": "paperclip-runner/workflow-eval-artifact/v1", "observation": observation()},
        {"id": 1, "status": "ok"},
    ],
)
def test_other_json_is_nobodys(neighbour):
    assert recognise(neighbour, source()) == []
