"""A model's fields as flat columns, whose names and types depend on the model alone."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import cache, partial
from operator import attrgetter
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

import polars as pl
from pydantic import AwareDatetime, BaseModel
from pydantic_core import to_json

_TIME = pl.Datetime("us", "UTC")
_TYPES: dict[object, pl.DataType] = {
    str: pl.String(),
    int: pl.Int64(),
    float: pl.Float64(),
    bool: pl.Boolean(),
    AwareDatetime: _TIME,
}
_LEFT_OUT = ("record_type", "trace")


class _Column(NamedTuple):
    name: str
    get: Callable[[BaseModel], Any]
    type: pl.DataType | None
    """None for JSON text."""


class Flattener:
    """A nested model gives a column for each field; a list or a mapping gives one of JSON text."""

    def __init__(self, model: type[BaseModel]) -> None:
        self._values: dict[_Column, list[Any]] = {column: [] for column in _columns_of(model)}

    def add(self, records: Sequence[BaseModel]) -> None:
        for column, values in self._values.items():
            own = map(column.get, records)
            values.extend(own if column.type else map(bytes.decode, map(to_json, own)))

    def table(self) -> pl.DataFrame:
        return pl.DataFrame([_series(column, values) for column, values in self._values.items()])


def _series(column: _Column, values: list[Any]) -> pl.Series:
    if column.type is not _TIME:
        return pl.Series(column.name, values, column.type or pl.String)
    # polars takes three times as long over the objects. Floats are exact enough until 2100.
    seconds = pl.Series(column.name, list(map(datetime.timestamp, values)), pl.Float64)
    return (seconds * 1e6).round().cast(pl.Int64).cast(_TIME)


@cache
def _columns_of(model: type[BaseModel]) -> list[_Column]:
    return list(_columns(model, (), may_be_absent=False))


def _columns(
    model: type[BaseModel], parents: tuple[str, ...], *, may_be_absent: bool
) -> Iterator[_Column]:
    for name, field in model.model_fields.items():
        kind, path = _plain(field.annotation), (*parents, name)
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            is_optional = NoneType in get_args(field.annotation)
            yield from _columns(kind, path, may_be_absent=may_be_absent or is_optional)
        elif name not in _LEFT_OUT:
            get = partial(_get_or_none, path) if may_be_absent else attrgetter(".".join(path))
            yield _Column("_".join(path), get, _TYPES.get(kind))


def _get_or_none(path: tuple[str, ...], value: Any) -> Any:
    for name in path:
        value = value and getattr(value, name)
    return value


def _plain(annotation: Any) -> Any:
    """Without its constraints, its choices and its `| None`."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _plain(parts[0])
    if origin is Literal:
        return type(parts[0])
    if origin in (Union, UnionType):
        kinds = {_plain(part) for part in parts if part is not NoneType}
        return kinds.pop() if len(kinds) == 1 else annotation
    return annotation
