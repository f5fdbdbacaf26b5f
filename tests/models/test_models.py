"""The models against the schemas."""

import hashlib
import random
from typing import get_args

import own_schema
import pytest
from drawing import draw_everything
from generate import generate
from jsonschema import Draft202012Validator
from published import PAIRS, SCHEMAS
from pydantic import BaseModel, ValidationError
from runhud import models
from synthetic import aisa, built, cohorte, own

AS_PUBLISHED = {
    "aisa-task-state": "9d64090514147b42",
    "cohorte-run-state": "1d5a0b2d0eacf4e0",
    "devthink-progress": "fd41273cdea10dae",
    "paperclip-workflow-observation": "dd785764ace469d7",
    "rulebase-dry-run": "5a388ccf9528baa3",
}


def models_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        annotation.model_rebuild()
        return [annotation]
    return [model for argument in get_args(annotation) for model in models_in(argument)]


def properties(part, shapes, root, path="", references=()):
    """Each property's path, and whether one of the models at that place has a field for it."""
    if "$ref" in part and part["$ref"] not in references:
        target = root["$defs"][part["$ref"].rpartition("/")[2]]
        yield from properties(target, shapes, root, path, (*references, part["$ref"]))
    for inner in (
        *part.get("anyOf", ()),
        *part.get("patternProperties", {}).values(),
        *filter(None, [part.get("items")]),
    ):
        yield from properties(inner, shapes, root, path, references)
    for name, inner in part.get("properties", {}).items():
        fields = [
            field for shape in shapes for key, field in shape.model_fields.items() if (field.alias or key) == name
        ]
        yield f"{path}.{name}", bool(fields)
        inside = [model for field in fields for model in models_in(field.annotation)]
        yield from properties(inner, inside, root, f"{path}.{name}", references)


@pytest.mark.parametrize("name", PAIRS)
def test_every_schema_property_has_a_model_field(name):
    whole, model = PAIRS[name]
    found = list(properties(whole, [model], whole))
    assert len(found) > len(whole["properties"])
    assert [path for path, covered in found if not covered] == []


@pytest.mark.parametrize("name", PAIRS)
def test_what_a_schema_accepts_is_modelled_built_and_drawn(name):
    whole, model = PAIRS[name]
    chance, validator = random.Random(name), Draft202012Validator(whole)
    documents = [document for _ in range(36) if validator.is_valid(document := generate(whole, chance))]
    assert len(documents) >= 24
    for document in documents:
        model.model_validate(document)
        run = built(document)
        assert run.key.format == name
        assert draw_everything(run, chance.choice([12, 40, 90]))


@pytest.mark.parametrize(("name", "digest"), AS_PUBLISHED.items())
def test_the_makers_schemas_are_unchanged(name, digest):
    assert hashlib.sha256((SCHEMAS / f"{name}.schema.json").read_bytes()).hexdigest()[:16] == digest


def test_every_exported_name_is_a_model():
    assert [getattr(models, name).__name__ for name in models.__all__] == models.__all__


def test_our_schema_agrees_with_its_model():
    assert own_schema.FILE.read_text() == own_schema.generated(), "run `make schema`"


def test_a_model_writes_back_the_producers_own_field_names():
    snapshot = cohorte()
    assert models.CohorteSnapshot.model_validate(snapshot).model_dump(exclude_unset=True) == snapshot


def test_a_newer_producers_fields_and_words_are_accepted():
    task = models.AisaTaskState.model_validate(aisa(phase="dreaming", mood="calm"))
    assert task.phase == "dreaming"


@pytest.mark.parametrize("tokens", ["3", True, 3.5, float("nan")])
def test_a_wrong_type_is_not_coerced(tokens):
    with pytest.raises(ValidationError, match="tokens"):
        models.RunhudRun.model_validate(own(tokens=tokens))
