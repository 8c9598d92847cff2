"""A column of any type as the texts in it, however deeply they are nested, and back again."""

from collections.abc import Callable, Iterator, Mapping
from datetime import time, timedelta
from functools import partial
from typing import Any

import polars as pl

from assay_workers.files.columns import typed

_CELLS = pl.Schema({"row": pl.Int64, "field": pl.String, "text": pl.String})

_Change = Callable[[Any, str, str | None], object]


def cells_of(column: pl.Series) -> tuple[pl.DataFrame, set[str]]:
    """The cells, in order, and what the column writes out besides: keys and categories.

    A cell has a `row`, a `text`, which is null for bytes, and a `field`: the nearest key, or else
    the column's name. Blanks, truth values, times of day and vectors are no cells.
    """
    cells: list[tuple[int, str, str | None]] = []
    names = set(_categories(column.dtype))

    def collect(row: int, _: object, field: str, text: str | None) -> None:
        cells.append((row, field, text))

    def note(key: str) -> str:
        names.add(key)
        return key

    for row, value in enumerate(() if _is_embeddings(column.dtype) else column.to_list()):
        _changed(value, column.name, partial(collect, row), note)
    return pl.DataFrame(cells, _CELLS, orient="row"), names


def with_cells(column: pl.Series, cells: pl.DataFrame, keys: Mapping[str, str]) -> pl.Series:
    """The column with the `new` text of each of its cells, and with these keys renamed.

    A field in which anything changed becomes text, and so do categories.
    """
    changed = set(cells.filter(pl.col("new").eq(pl.col("text")).ne_missing(True))["field"])
    if not (changed or keys):
        return column
    texts = iter(cells["new"])

    def change(value: object, field: str, _: str | None) -> object:
        text = next(texts)
        return text if field in changed else value

    values = [_changed(v, column.name, change, lambda k: keys.get(k, k)) for v in column.to_list()]
    return typed(values).alias(column.name)


def _changed(value: Any, field: str, change: _Change, rename: Callable[[str], str]) -> object:
    match value:
        case dict():
            return {rename(str(k)): _changed(v, str(k), change, rename) for k, v in value.items()}
        case list() if _is_vector(value):
            return value
        case list():
            return [_changed(item, field, change, rename) for item in value]
        case None | bool() | time() | timedelta():
            return value
        case bytes():
            return change(value, field, None)
        case float() if value.is_integer():  # As pandas makes of phone numbers with a gap.
            return change(value, field, str(int(value)))
    return change(value, field, str(value)) if str(value).strip() else value


def _is_vector(items: list[Any]) -> bool:
    return all(isinstance(item, float) for item in items) and not all(map(float.is_integer, items))


def _is_embeddings(kind: object) -> bool:
    return isinstance(kind, pl.List | pl.Array) and kind.inner == pl.Float32


def _categories(kind: object) -> Iterator[str]:
    """Those that no row has, too."""
    if isinstance(kind, pl.Enum):
        yield from kind.categories
    elif isinstance(kind, pl.List | pl.Array):
        yield from _categories(kind.inner)
    elif isinstance(kind, pl.Struct):
        for field in kind.fields:
            yield from _categories(field.dtype)
