"""Finding, naming and typing columns, the same way for every format."""

import json
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from functools import reduce
from operator import and_
from typing import Any

import polars as pl
from polars.exceptions import PanicException, PolarsError

from assay_shared.errors import InputError, listed, suggest
from assay_workers.files import limits

_LISTED = 30
# A struct gives every row every key, so objects with more keys than this stay JSON text.
_MOST_FIELDS = 256


def folded(name: str) -> str:
    """Equal for names, of columns or of classes, that differ only by case or spacing."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def find_column(columns: Sequence[str], wanted: str) -> str:
    """The column of that name: the exact one, else the one that differs in case or space."""
    if wanted in columns:
        return wanted
    alike = [column for column in columns if folded(column) == folded(wanted)]
    if len(alike) == 1:
        return alike[0]
    if alike:
        raise InputError(f"{wanted!r} could be any of {quoted(alike)}. Give the exact name.")
    advice = suggest(wanted, columns)
    nearest = f"{advice} " if advice.endswith("?") else ""
    raise InputError(f"There is no column {wanted!r}. {nearest}The columns are {quoted(columns)}.")


def quoted(names: Sequence[str]) -> str:
    return listed((repr(name[:60]) for name in names), _LISTED)


def grid(columns: Iterable[pl.Series]) -> pl.DataFrame:
    return pl.DataFrame({str(place): column for place, column in enumerate(columns)})


def named(cells: pl.DataFrame, header: Sequence[str]) -> pl.DataFrame:
    """Put the header on a grid of cells. A column with no name and no cell is only padding."""
    _check_not_repeated(header, cells)
    columns: dict[str, pl.Series] = {}
    for place, column in enumerate(cells):
        name = header[place] if place < len(header) else ""
        if not name.strip():
            if column.null_count() == len(column):
                continue
            name = f"column_{len(columns) + 1}"
        unique, copy = name, 1
        while unique in columns or (unique != name and unique in header):
            copy += 1
            unique = f"{name}_{copy}"
        columns[unique] = column
    return pl.DataFrame(columns)


def _check_not_repeated(header: Sequence[str], cells: pl.DataFrame) -> None:
    pairs = [(name, column) for name, column in zip(header, cells, strict=False) if name]
    if len(pairs) < 2 or any(column.dtype != pl.String for _, column in pairs):
        return
    repeats = reduce(and_, (column == name for name, column in pairs)).arg_true()
    if len(repeats):
        raise InputError(
            f"Row {repeats[0] + 1:,} repeats the header, as when files are joined. Delete it."
        )


def without_empty_rows(table: pl.DataFrame) -> pl.DataFrame:
    filled = (
        pl.nth(place).str.contains(r"\S") if kind == pl.String else pl.nth(place).is_not_null()
        for place, kind in enumerate(table.dtypes)
    )
    return table.filter(pl.any_horizontal(False, *filled))


def typed(values: Sequence[Any]) -> pl.Series:
    """Python values in the one type that holds them all exactly, else spelled as text."""
    kinds = set(map(type, values)) - {type(None)}
    if list in kinds and len(kinds) > 1:
        # A lone label among lists of labels must not hide that there are several.
        values = [value if isinstance(value, list | None) else [value] for value in values]
    if kinds == {date, datetime}:  # A workbook gives midnight as a date.
        values = [datetime.combine(v, time()) if type(v) is date else v for v in values]
    is_one_kind = len(kinds) <= 1 or list in kinds or kinds in ({int, float}, {date, datetime})
    if is_one_kind and (not kinds & {list, dict} or _count_fields(values) <= _MOST_FIELDS):
        with suppress(TypeError, OverflowError, PolarsError, PanicException):
            column = pl.Series(values, strict=False)
            if kinds <= {str, bool} or _same(column.to_list(), list(values)):
                return column
    return pl.Series([v if v is None else spelled(v) for v in values], dtype=pl.String)


def spelled(value: object) -> str:
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False)
    return str(value)


def _same(stored: Any, given: Any) -> bool:
    """Equal, except that a struct holds null for a key that an object lacks."""
    if isinstance(stored, dict) and isinstance(given, dict):
        return given.keys() <= stored.keys() and all(_same(stored[k], given.get(k)) for k in stored)
    if isinstance(stored, list) and isinstance(given, list):
        return len(stored) == len(given) and all(map(_same, stored, given, strict=True))
    both_nan = stored != stored and given != given
    return both_nan or (stored == given and isinstance(stored, bool) == isinstance(given, bool))


def _count_fields(values: Sequence[Any]) -> int:
    level, fields = values, 0
    for _ in range(limits.MAX_NESTING + 1):
        objects = [value for value in level if isinstance(value, dict)]
        fields += len(set().union(*objects))
        level = [item for value in level if isinstance(value, list) for item in value]
        level += [item for value in objects for item in value.values()]
        if not level:
            return fields
    raise InputError(f"A value is nested more than {limits.MAX_NESTING} deep. Flatten it.")
