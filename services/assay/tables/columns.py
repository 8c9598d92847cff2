"""A model's fields as flat columns, whose names and types depend on the model alone."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import polars as pl
from pydantic import AwareDatetime, BaseModel
from pydantic_core import to_json

_TYPES = {str: pl.String, int: pl.Int64, float: pl.Float64, bool: pl.Boolean}
_LEFT_OUT = ("record_type", "trace")


def flatten(model: type[BaseModel], records: Sequence[BaseModel]) -> pl.DataFrame:
    """A nested model gives a column for each field; a list or a mapping gives one of JSON text."""
    return pl.DataFrame(list(_columns(model, records, "", has_nulls=False)))


def _columns(
    model: type[BaseModel], records: Sequence[Any], prefix: str, *, has_nulls: bool
) -> Iterator[pl.Series]:
    for name, field in model.model_fields.items():
        if name in _LEFT_OUT:
            continue
        kind, get = _plain(field.annotation), attrgetter(name)
        values = [one and get(one) for one in records] if has_nulls else list(map(get, records))
        if kind in _TYPES:
            yield pl.Series(prefix + name, values, _TYPES[kind])
        elif kind is AwareDatetime:
            # A unit's records share their time, and polars is slow to read one.
            times = {time: place for place, time in enumerate(dict.fromkeys(values))}
            distinct = pl.Series(prefix + name, list(times), pl.Datetime("us", "UTC"))
            yield distinct.gather(pl.Series(list(map(times.get, values)), dtype=pl.UInt32))
        elif isinstance(kind, type) and issubclass(kind, BaseModel):
            optional = has_nulls or NoneType in get_args(field.annotation)
            yield from _columns(kind, values, f"{prefix}{name}_", has_nulls=optional)
        else:
            texts = [None if value is None else to_json(value).decode() for value in values]
            yield pl.Series(prefix + name, texts, pl.String)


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
