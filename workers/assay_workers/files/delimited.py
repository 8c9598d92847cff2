"""CSV and its relatives. Every cell stays the string that was typed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from statistics import mode

import numpy as np
import polars as pl

from assay_shared.errors import InputError
from assay_workers.files import limits
from assay_workers.files.columns import grid, named
from assay_workers.files.dialect import Row, sniff, split_rows
from assay_workers.files.header import find_header


@dataclass(frozen=True)
class _Layout:
    separator: str
    header: list[str]
    start: int  # where the data begins in the text
    width: int
    needed: int  # a row may leave out the unnamed columns at its end


def read_delimited(text: str, expected: Sequence[str]) -> pl.DataFrame:
    layout = _find_layout(text, expected)
    cells = _read_if_regular(text[layout.start :].encode(), layout)
    if cells is None:
        cells = _read_any(text, layout)
    _check_no_rows_swallowed(cells, layout.separator)
    _check_header_not_repeated(cells, layout.header)
    return named(cells, layout.header)


def _find_layout(text: str, expected: Sequence[str]) -> _Layout:
    separator, rows = sniff(text, expected)
    if not rows:
        raise InputError("It has no rows. Export it again.")
    limits.check_shape(len(rows), max(len(row.cells) for row in rows))
    place = find_header([row.cells for row in rows], expected)
    if place is None:
        width = mode(len(row.cells) for row in rows)
        return _Layout(separator, [], rows[0].start, width, needed=width)
    header = rows[place].cells
    needed = max(count for count, name in enumerate(header, 1) if name.strip())
    return _Layout(separator, header, rows[place].end, len(header), needed)


def _read_if_regular(data: bytes, layout: _Layout) -> pl.DataFrame | None:
    """polars' reading, unless the data has something that polars would pad, drop or merge."""
    separator = layout.separator.encode()
    if len(separator) != 1 or not _quotes_are_regular(data, separator):
        return None
    if data.startswith("\ufeff".encode()) or (b"\r" in data and re.search(rb"\r(?!\n)", data)):
        return None
    try:
        cells = pl.read_csv(
            data, has_header=False, separator=layout.separator, infer_schema=False, null_values=""
        )
    except pl.exceptions.PolarsError:
        return None
    if cells.width != layout.width:
        return None
    if cells[:, -1].has_nulls():  # Empty cells, or short rows?
        quoted = sum(
            column.str.count_matches(layout.separator, literal=True).sum() for column in cells
        )
        if data.count(separator) - quoted != (cells.width - 1) * cells.height:
            return None
    return cells


def _quotes_are_regular(data: bytes, separator: bytes) -> bool:
    """Whether each quote opens a cell, closes one, or is doubled inside one."""
    octets = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(octets == ord('"'))
    outside = np.concatenate([quotes[::2] - 1, quotes[1::2] + 1])
    borders = np.isin(octets.take(outside, mode="clip"), list(separator + b'"\r\n'))
    return len(quotes) % 2 == 0 and bool(borders.all())


def _read_any(text: str, layout: _Layout) -> pl.DataFrame:
    rows = []
    for row in split_rows(text, layout.separator, layout.start):
        if problem := _problem(row, text, layout):
            line = len(re.findall(r"\r*\n|\r", text[: row.start])) + 1
            raise InputError(f"Line {line:,} {problem}")
        rows.append(row.cells[: layout.width])
    limits.check_shape(len(rows), layout.width)
    columns = list(zip_longest(*rows)) or [()] * layout.width
    return grid(pl.Series(cells, dtype=str).replace("", None) for cells in columns)


def _problem(row: Row, text: str, layout: _Layout) -> str | None:
    last = row.cells[-1]
    if row.end == len(text) and last[:1] == '"' and last.count('"') % 2 and text.endswith(last):
        return "ends inside quotes, so the file seems cut short. Copy or export it again."
    if len(row.cells) < layout.needed:
        remedy = "Complete or delete the line or, if a text goes on over lines, put it in quotes."
    elif any(map(str.strip, row.cells[layout.width :])):
        remedy = f'Put a text that holds {layout.separator!r} in quotes, and double any " in it.'
    else:
        return None
    model = "the header has" if layout.header else "most lines have"
    cells = "1 cell" if len(row.cells) == 1 else f"{len(row.cells):,} cells"
    return f"has {cells} where {model} {layout.width}, split at {layout.separator!r}. {remedy}"


def _check_no_rows_swallowed(cells: pl.DataFrame, separator: str) -> None:
    """Two stray quotes make one valid cell of the rows between them.

    The sign is a row whose every line is as wide as the table and has a label of another row.
    """
    spans_lines = pl.any_horizontal(pl.all().str.contains("\n", literal=True))
    joined = pl.concat_str(pl.all().fill_null(""), separator=separator)
    lines = (
        cells.select(joined.filter(spans_lines).str.split("\n").alias("line"))
        .with_row_index("row")
        .explode("line")
        .with_columns(parts=pl.col("line").str.strip_suffix("\r").str.split(separator))
        .filter((pl.col("parts").list.len() == cells.width).all().over("row"))
    )
    if lines.is_empty() or cells.width == 1:
        return
    for place, column in enumerate(cells):
        is_known = pl.col("parts").list.get(place).is_in(column.drop_nulls().implode())
        if not (swallowed := lines.filter(is_known.all().over("row"))).is_empty():
            raise InputError(
                f"The quote in the line {swallowed['line'][0][:60]!r} runs on over lines that look "
                'like rows. If they are, put that text in quotes and double any " in it; if they '
                "are one text, save the table as .xlsx or .jsonl."
            )


def _check_header_not_repeated(cells: pl.DataFrame, header: list[str]) -> None:
    if len(header) < 2:
        return
    matches = (column.eq_missing(name or None) for column, name in zip(cells, header, strict=False))
    if len(repeats := pl.select(pl.all_horizontal(matches).arg_true()).to_series()):
        raise InputError(
            f"Row {repeats[0] + 1:,} repeats the header, as when files are joined. Delete it."
        )
