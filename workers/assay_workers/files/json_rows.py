"""JSON and JSON Lines. Either may come under the other's name."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import polars as pl

from assay_shared.errors import InputError
from assay_workers.files import limits
from assay_workers.files.columns import typed

_SAMPLE_ROWS = 100
_SAMPLE_BYTES = 2**20
_GAP = re.compile(r"[\s,\ufeff]*")
_PAIR = r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w"
_SURROGATE = re.compile(rf"(\\\\|{_PAIR})|\\u[dD][89a-fA-F]\w\w")
# The spellings that polars reads exactly: no lone surrogate, no integer that would be rounded.
_EXACT = {
    pl.String: rf'"(?:[^"\\]|\\[^u]|\\u[^dD]|\\u[dD][0-7]|{_PAIR})*"',
    pl.Int64: r"-?[0-9]{1,18}",
    pl.Float64: r"-?[0-9]{1,15}(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,2})?",
    pl.Boolean: "true|false",
}


def read_json(data: bytes, *, is_lines: bool) -> pl.DataFrame:
    if (table := _read_if_regular(data)) is not None:
        return table
    # UTF-8 cannot hold half of a surrogate pair, so it becomes the replacement character.
    text = _SURROGATE.sub(lambda found: found[1] or r"\ufffd", data.decode())
    values = list(islice(_values(text), limits.MAX_ROWS + 1))
    if len(values) == 1 and not (is_lines and isinstance(values[0], dict)):
        values = _rows_of_document(values[0])
    return _table(values)


def _read_if_regular(data: bytes) -> pl.DataFrame | None:
    """polars' reading, if every line is a flat object with the keys and types of the first ones.

    On anything else polars may drop a key, round a number or overflow its stack.
    """
    try:
        first_lines = data[:_SAMPLE_BYTES].split(b"\n", _SAMPLE_ROWS)[:-1]
        rows = [json.loads(line) for line in first_lines if line.strip()]
        if len(rows) < 2 or not _are_objects(rows):
            return None
        schema = _table(rows).cast({pl.Null: pl.String}).schema
        if not all(type(kind) in _EXACT for kind in schema.values()):
            return None
        pairs = "".join(
            rf"(?:{pl.escape_regex(json.dumps(key, ensure_ascii=False))}"
            rf": ?(?:null|{_EXACT[type(kind)]}),? ?)?"
            for key, kind in schema.items()
        )
        is_regular = pl.first().str.contains(rf"^(?:\{{{pairs}\}})?\r?$").all()
        regular, lines = pl.scan_lines(data).select(is_regular, pl.len()).collect().row(0)
        if not regular:
            return None
        limits.check_shape(lines, len(schema))
        return pl.read_ndjson(data, schema=schema)
    except ValueError, RecursionError, pl.exceptions.PolarsError:
        return None


def _values(text: str) -> Iterator[Any]:
    """The values that follow one another, on a line each or over several."""
    decoder, end = json.JSONDecoder(strict=False), 0
    while (gap := _GAP.match(text, end)) and (start := gap.end()) < len(text):
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            line = text.count("\n", 0, start) + 1
            raise InputError(
                f"The JSON that starts on line {line:,} {_problem(error)}. Correct or delete it."
            ) from None
        yield value


def _problem(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        return f"breaks at line {error.lineno:,}, column {error.colno:,} ({cause})"
    if isinstance(error, RecursionError):
        return f"is nested more than {limits.MAX_NESTING} deep"
    return "holds a number with thousands of digits"


def _rows_of_document(document: Any) -> list[Any]:
    """The rows of one value, in the layouts that pandas and web services write."""
    match document:
        case list():
            return document
        case {"columns": [*names], "data": [*rows]} if all(
            isinstance(row, list) and len(row) == len(names) for row in rows
        ):
            return [dict(zip(map(str, names), row, strict=True)) for row in rows]
        case dict():
            parts = list(document.values())
            tables = [part for part in parts if isinstance(part, list) and _are_objects(part)]
            if len(tables) == 1 and (len(parts) == 1 or not _are_columns(parts)):
                return tables[0]
            if not tables and _are_columns(parts):
                return [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
            if _are_objects(parts) and all(map(str.isdigit, chain(*parts))):
                index = dict.fromkeys(chain(*parts))
                return [{name: part.get(row) for name, part in document.items()} for row in index]
            if not any(isinstance(part, list | dict) for part in parts):
                return [document]
    raise InputError(
        'It is not one table. Save one list of rows, like [{"text": ..., "label": ...}].'
    )


def _are_objects(values: list[Any]) -> bool:
    return bool(values) and all(isinstance(value, dict) for value in values)


def _are_columns(parts: list[Any]) -> bool:
    return all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts)


def _table(rows: list[Any]) -> pl.DataFrame:
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise InputError(
                f'Row {number:,} is not an object. Write each like {{"text": ..., "label": ...}}.'
            )
    keys = dict.fromkeys(chain.from_iterable(rows))
    limits.check_shape(len(rows), len(keys))
    return pl.DataFrame({key: typed([row.get(key) for row in rows]) for key in keys})
