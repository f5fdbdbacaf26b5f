"""Each published schema, with the model that reads it."""

import json

from layout import ROOT
from runhud import models

SCHEMAS = ROOT / "schemas"


def schema(name, member=None):
    whole = json.loads((SCHEMAS / f"{name}.schema.json").read_text())
    return whole[member] if member else whole


def devthink():
    """Its schema gives the shape of an outcome as a member of its own."""
    progress = schema("devthink-progress", "planprogress")
    progress["properties"]["outcomes"]["items"] = schema("devthink-progress", "stepoutcome")
    return progress


PAIRS = {
    "aisa": (schema("aisa-task-state"), models.AisaTaskState),
    "cohorte": (schema("cohorte-run-state"), models.CohorteSnapshot),
    "devthink": (devthink(), models.DevthinkProgress),
    "paperclip": (schema("paperclip-workflow-observation"), models.PaperclipObservation),
    "rulebase": (schema("rulebase-dry-run") | {"type": "object"}, models.RulebaseDryRun),
    "runhud": (schema("runhud-run"), models.RunhudRun),
}
