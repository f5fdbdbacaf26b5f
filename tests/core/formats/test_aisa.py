"""What AISA's task states mean. Every document here is synthetic."""

import pytest
from synthetic import (
    aisa,
    built,
)


@pytest.mark.parametrize(
    ("document", "status"),
    [
        (aisa(phase="waiting"), "running"),
        (aisa(phase="complete"), "completed"),
        (aisa(phase="complete", pending_gate_ids=["g"]), "waiting"),
    ],
)
def test_status(document, status):
    assert built(document).status == status
