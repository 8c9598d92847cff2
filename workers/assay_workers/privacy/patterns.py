"""Finding personal data by its shape: polars scans the column, and libraries check the matches."""

import re
from collections.abc import Callable, Iterator
from functools import cache

import polars as pl

from assay_workers.privacy.scanning import scan
from assay_workers.privacy.shapes import SHAPES, Shape
from assay_workers.privacy.spans import SPANS

# Each is replaced by as many characters, so that places stay the same. The zeros are those of
# full-width, Arabic-Indic, Persian and Devanagari digits.
_PLAIN = {
    **{chr(zero + n): str(n) for zero in (0xFF10, 0x660, 0x6F0, 0x966) for n in range(10)},
    **dict.fromkeys("\u00a0\u2007\u2009\u200b\u202f", " "),
    **dict.fromkeys([r"\n", r"\r", r"\t"], "  "),  # As exports and logs escape them.
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212\uff0d", "-"),
    "\uff20": "@",
}
# Written in groups, so that a match may have taken in a number or a word beside it.
_GROUPED = ("card", "iban", "phone")
_MOST_GROUPS = 9
# The digits of a long fraction often pass for one of these.
_NUMBERS, _FRACTION = ("card", "national_id", "phone"), r"\b\d+\.\d{7,}"


def find_patterns(texts: pl.Series) -> pl.DataFrame:
    """The spans that have a shape of personal data. They may overlap."""
    plain = texts.cast(pl.String).str.replace_many(_PLAIN)
    return (
        pl.concat(_find(plain, shape) for shape in SHAPES)
        .unique(maintain_order=True)
        .with_columns(score=1.0, source=pl.lit("pattern"))
        .cast(SPANS)
        .sort("row", "start", "end", maintain_order=True)
    )


def _find(texts: pl.Series, shape: Shape) -> pl.DataFrame:
    if shape.label in _NUMBERS and not shape.before:
        found = scan(texts, f"{_FRACTION}|{shape.value}")
        found = found.remove(pl.col("value").str.contains(f"^{_FRACTION}$"))
    else:
        found = scan(texts, shape.value, shape.before, shape.after)
    if shape.is_valid and shape.label in _GROUPED:
        is_valid = cache(shape.is_valid)
        runs = [
            (row, start + left, start + right)
            for row, start, _, value in found.iter_rows()
            for left, right in _valid_runs(value, is_valid)
        ]
        found = pl.DataFrame(runs, found.drop("value").schema, orient="row")
    elif shape.is_valid:
        valid = pl.Series(filter(shape.is_valid, found["value"].unique()), dtype=pl.String)
        found = found.filter(pl.col("value").is_in(valid.implode()))
    return found.select("row", "start", "end", label=pl.lit(shape.label))


def _valid_runs(value: str, is_valid: Callable[[str], bool]) -> Iterator[tuple[int, int]]:
    """From left to right, the longest valid runs of groups, until two groups start none."""
    groups = [group.span() for group in re.finditer(r"\S+", value)]
    first = misses = 0
    while first < len(groups) and misses < 2:
        start = groups[first][0]
        lasts = reversed(range(first, min(first + _MOST_GROUPS, len(groups))))
        last = next((n for n in lasts if is_valid(value[start : groups[n][1]])), None)
        if last is None:
            first, misses = first + 1, misses + 1
        else:
            yield start, groups[last][1]
            first, misses = last + 1, 0
