"""The JSON Schema of suites, with which an editor completes keys and marks mistakes."""

from pkgutil import resolve_name
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from assay_shared.suite_file import DEFAULT_STUDY, STUDIES
from assay_workers.data.catalog import CATALOG
from assay_workers.registry import CLEANERS, DEFECTS, PROBES


class _AsTyped(GenerateJsonSchema):
    """Allows the short forms that the models widen before they check anything."""

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        whole = super().model_schema(schema)
        bare_key = getattr(schema["cls"], "bare_key", None)
        return {"anyOf": [whole["properties"][bare_key], whole]} if bare_key else whole

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        text = super().str_schema(schema)
        text.pop("pattern", None)  # Editors' regular expressions are of another dialect.
        return text | {"type": ["string", "number"]}


def suite_schema() -> dict[str, Any]:
    suites = {study: resolve_name(path) for study, path in STUDIES.items()}
    references, schema = models_json_schema(
        [(suite, "validation") for suite in suites.values()], schema_generator=_AsTyped
    )
    _suggest_names(schema["$defs"][suites[DEFAULT_STUDY].__name__]["properties"])
    by_study = [
        {
            "if": {
                "properties": {"study": {"const": study}},
                "required": [] if study == DEFAULT_STUDY else ["study"],
            },
            "then": references[suite, "validation"],
        }
        for study, suite in suites.items()
    ]
    return {
        "$schema": GenerateJsonSchema.schema_dialect,
        "title": "An Assay suite",
        "properties": {"study": {"enum": list(suites)}},
        "allOf": by_study,
        **schema,
    }


def _suggest_names(keys: dict[str, Any]) -> None:
    """They are examples and no rule, since a suite may also name an import path or a Hub id."""
    known = {"defects": DEFECTS.names(), "cleaners": CLEANERS.names(), "probes": PROBES.names()}
    for key, names in {"datasets": list(CATALOG), **known}.items():
        one, several = keys[key]["anyOf"]
        several["items"] = one | {"examples": names}
