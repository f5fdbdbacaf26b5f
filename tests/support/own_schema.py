"""Generates schemas/runhud-run.schema.json from its model: `make schema`."""

import json

from layout import ROOT
from runhud.models import RunhudRun

FILE = ROOT / "schemas/runhud-run.schema.json"


def generated():
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **RunhudRun.model_json_schema()}
    return json.dumps(schema, indent=2) + "\n"


if __name__ == "__main__":
    FILE.write_text(generated())
