"""Spans: where in which text something was found, as what, and by what."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import polars as pl

SPANS = pl.Schema(
    {
        "row": pl.Int64(),
        "start": pl.Int64(),
        "end": pl.Int64(),
        "label": pl.String(),
        "score": pl.Float64(),
        "source": pl.String(),
    }
)
LABELS = (
    "person",
    "location",
    "organization",
    "institution",
    "misc",
    "email",
    "phone",
    "card",
    "iban",
    "ip_address",
    "national_id",
    "url",
    "secret",
    "username",
    "id",
    "date",
    "age",
    "address",
    "postcode",
)
"""The built-in ones. A model may bring others."""


class Span(NamedTuple):
    row: int
    """Its text's place among the texts."""
    start: int
    end: int
    """In characters, as in `text[start:end]`."""
    label: str
    score: float
    source: str
    """`pattern`, `model` or `language_model`."""


def to_table(spans: Iterable[Span]) -> pl.DataFrame:
    return pl.DataFrame(list(map(tuple, spans)), SPANS, orient="row")


def by_row(spans: pl.DataFrame) -> Iterator[tuple[int, list[Span]]]:
    """Each row that has spans, with them from left to right."""
    ordered = spans.select(SPANS.names()).sort("row", "start", "end", maintain_order=True)
    for row, found in groupby(map(Span._make, ordered.iter_rows()), attrgetter("row")):
        yield row, list(found)


def resolve(spans: pl.DataFrame) -> pl.DataFrame:
    """Sorted spans that cover the same characters and do not overlap.

    Spans that overlap become one, which is described by the longest, surest and first.
    """
    row, start, end = pl.col("row"), pl.col("start"), pl.col("end")
    apart = (start >= end.cum_max().shift().over(row)).fill_null(True)
    return (
        spans.filter(start < end)
        .sort(row, start, maintain_order=True)
        .with_columns(group=apart.cum_sum())
        .sort("group", start - end, -pl.col("score"), maintain_order=True)
        .group_by("group", maintain_order=True)
        .agg(start.min(), end.max(), pl.exclude("start", "end").first())
        .select(spans.columns)
    )
