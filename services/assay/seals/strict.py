"""JSON from elsewhere, held to more than a model asks of it."""

import json
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import ValidationError

from assay.measurements import problem_in
from assay_shared.errors import InputError

Parsed = TypeVar("Parsed")

MAX_DEPTH = 32
_MAX_COUNT = 2**63 - 1
_FREE = ("tags", "recipes")
"""Keys over what a user chose, where a whole number need not be a count."""


def parse(text: bytes, validate: Callable[..., Parsed]) -> Parsed:
    """`validate` is pydantic's, which refuses unknown fields and, being strict, coercions."""
    try:
        parsed = validate(text, strict=True)
    except ValidationError as error:
        raise InputError(problem_in(error)) from None
    _check(json.loads(text, object_pairs_hook=_without_repeats), depth=1, is_count=True)
    return parsed


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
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
