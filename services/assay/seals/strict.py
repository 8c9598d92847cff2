"""JSON from elsewhere, held to more than a model asks of it."""

import json
import sys
from collections.abc import Hashable
from functools import cache
from typing import Any, cast

from pydantic import TypeAdapter, ValidationError
from pydantic_core import SchemaValidator

from assay.output.measurements import NOT_JSON, problem_in
from assay_shared.errors import InputError

MAX_DEPTH = 32
MAX_KEYS = 10_000
_MAX_COUNT = 2**63 - 1
_FREE = ("tags", "recipes")
"""Keys over what a user chose, where a whole number need not be a count."""


def parse[Parsed](text: bytes, kind: type[Parsed]) -> Parsed:
    """The model refuses unknown fields and, being strict, coercions."""
    validator = _validator(cast(Hashable, kind))
    try:
        _check(plain := json.loads(text, object_pairs_hook=_mapping), depth=1, is_count=True)
        validator.validate_python(plain)  # From JSON, each missing field would copy it all.
        del plain
        parsed: Parsed = validator.validate_json(text, strict=True)
    except ValidationError as error:
        raise InputError(problem_in(error)) from None
    except ValueError, RecursionError:
        raise InputError(NOT_JSON) from None
    return parsed


@cache
def _validator(kind: Any) -> SchemaValidator:
    """It stops at a list's first wrong item. The errors of them all could fill any memory."""
    adapter = TypeAdapter(kind)
    adapter.rebuild()
    return SchemaValidator(_failing_fast(adapter.core_schema), _use_prebuilt=False)


def _failing_fast(schema: Any) -> Any:
    if isinstance(schema, list):
        return list(map(_failing_fast, schema))
    if not isinstance(schema, dict):
        return schema
    copy = {key: _failing_fast(part) for key, part in schema.items()}
    return copy | {"fail_fast": True} if copy.get("type") in ("list", "dict") else copy


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(pairs) > MAX_KEYS:
        raise InputError(f"An object has more than the limit of {MAX_KEYS:,} keys.")
    if len(merged := dict(pairs)) < len(pairs):
        raise InputError("It repeats a key.")
    return merged


def _check(value: object, depth: int, *, is_count: bool) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"It is nested deeper than the limit of {MAX_DEPTH}.")
    match value:
        case int() if is_count and not 0 <= value <= _MAX_COUNT:
            raise InputError("A count is negative or too large.")
        case float() if not abs(value) <= (_MAX_COUNT if is_count else sys.float_info.max):
            raise InputError("A number is not finite, or too large to sum.")
        case str() if "\0" in value:  # Postgres would store it, then fail to query it.
            raise InputError("A name holds a NUL.")
        case list():
            for item in value:
                _check(item, depth + 1, is_count=is_count)
        case dict():
            for key, item in value.items():
                _check(key, depth, is_count=is_count)
                _check(item, depth + 1, is_count=is_count and key not in _FREE)
