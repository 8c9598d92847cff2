"""CSV and its relatives. Every cell stays the string that was typed."""

import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from statistics import mode

import numpy as np
import polars as pl
from numpy.typing import NDArray

from assay_shared.errors import InputError
from assay_workers.files import limits
from assay_workers.files.columns import grid, named
from assay_workers.files.dialect import Dialect, Row, sniff
from assay_workers.files.header import SAMPLE_ROWS, find_header
from assay_workers.files.margins import ends_with_totals, first_row_of_data
from assay_workers.files.storage import QuotingError

Octets = NDArray[np.uint8]


@dataclass(frozen=True)
class _Layout:
    dialect: Dialect
    header: list[str]
    start: int  # the offset of the first row of data
    width: int
    needed: int  # a row may leave out the unnamed columns at its end


def read_delimited(data: bytes, expected: Sequence[str]) -> pl.DataFrame:
    layout = _find_layout(data, expected)
    cells = _read_if_regular(data, layout)
    if cells is None:
        cells = _read_any(data, layout)
    limits.check_shape(*cells.shape)
    _check_no_rows_swallowed(cells, layout.dialect.separator)
    if ends_with_totals(cells.tail(SAMPLE_ROWS).fill_null("").rows()):
        cells = cells.head(-1)
    return named(cells, layout.header)


def _find_layout(data: bytes, expected: Sequence[str]) -> _Layout:
    dialect, start = sniff(data, expected)
    rows = list(islice(dialect.rows(data, start), SAMPLE_ROWS))
    if not rows:
        raise InputError("It has no rows of data. Export it again.")
    limits.check_shape(len(rows), len(rows[-1].cells))
    sample = [row.cells for row in rows]
    place = find_header(sample, expected)
    first = first_row_of_data(sample, place)
    if place is None:
        width = mode(map(len, sample[first:]))
        return _Layout(dialect, [], rows[first].start, width, needed=width)
    header = sample[place]
    needed = max(count for count, name in enumerate(header, 1) if name.strip())
    return _Layout(dialect, header, rows[first - 1].end, len(header), needed)


def _read_if_regular(data: bytes, layout: _Layout) -> pl.DataFrame | None:
    """polars' reading, unless the data has something that polars would pad, drop or merge."""
    separator, has_quoting = layout.dialect.separator, layout.dialect.has_quoting
    has_lone_cr = b"\r" in data and re.search(rb"\r(?!\n)", data)
    if len(separator) != 1 or has_lone_cr or data.startswith(BOM_UTF8, layout.start):
        return None
    octets = np.frombuffer(data, np.uint8, offset=layout.start)
    if has_quoting and not _quotes_are_regular(octets, separator):
        return None
    try:
        cells = pl.read_csv(
            data,
            has_header=False,
            skip_lines=data.count(b"\n", 0, layout.start),
            n_rows=limits.row_limit(layout.width) + 1,
            separator=separator,
            quote_char='"' if has_quoting else None,
            infer_schema=False,
            null_values="",
        )
    except pl.exceptions.PolarsError, OSError:  # It takes a leading `x^` for zlib's mark.
        return None
    if cells.width != layout.width or _has_short_rows(cells, octets, separator):
        return None
    return cells


def _has_short_rows(cells: pl.DataFrame, octets: Octets, separator: str) -> bool:
    if not cells[:, -1].has_nulls():
        return False
    in_cells = sum(column.str.count_matches(separator, literal=True).sum() for column in cells)
    between_cells = int(np.count_nonzero(octets == ord(separator))) - in_cells
    return between_cells != (cells.width - 1) * cells.height


def _quotes_are_regular(octets: Octets, separator: str) -> bool:
    """Whether each quote opens a cell, closes one, or is doubled inside one."""
    quotes = np.flatnonzero(octets == ord('"'))
    outside = np.concatenate([quotes[::2] - 1, quotes[1::2] + 1])
    borders = np.isin(octets.take(outside, mode="clip"), list(map(ord, separator + '"\r\n')))
    return len(quotes) % 2 == 0 and bool(borders.all())


def _read_any(data: bytes, layout: _Layout) -> pl.DataFrame:
    rows = []
    for row in islice(layout.dialect.rows(data, layout.start), limits.row_limit(layout.width) + 1):
        if problem := _problem(row, data, layout):
            raise InputError(f"Line {len(data[: row.start].splitlines()) + 1:,} {problem}")
        rows.append(row.cells[: layout.width])
    columns = list(zip_longest(*rows)) or [()] * layout.width
    return grid(pl.Series(cells, dtype=pl.String).replace("", None) for cells in columns)


def _problem(row: Row, data: bytes, layout: _Layout) -> str | None:
    separator = layout.dialect.separator
    if row.end == len(data) and layout.dialect.has_quoting and _ends_inside_quotes(row, data):
        return "ends inside quotes, so the file seems cut short. Copy or export it again."
    if len(row.cells) < layout.needed:
        remedy = "Complete or delete the line or, if a text goes on over lines, put it in quotes."
    elif any(map(str.strip, row.cells[layout.width :])):
        remedy = f'Put a text that holds {separator!r} in quotes, and double any " in it.'
    else:
        return None
    model = "the header has" if layout.header else "most lines have"
    cells = "1 cell" if len(row.cells) == 1 else f"{len(row.cells):,} cells"
    return f"has {cells} where {model} {layout.width}, split at {separator!r}. {remedy}"


def _ends_inside_quotes(row: Row, data: bytes) -> bool:
    last = row.cells[-1]
    return bool(re.fullmatch(r'"(?:[^"]|"")*+', last)) and data.endswith(last.encode())


def _check_no_rows_swallowed(cells: pl.DataFrame, separator: str) -> None:
    """Two stray quotes make one valid cell of the rows between them.

    The sign is a row whose every line is as wide as the table and has a label of another row.
    """
    spans_lines = pl.any_horizontal(pl.all().str.contains("\n", literal=True))
    number = pl.int_range(1, pl.len() + 1).alias("row")
    joined = pl.concat_str(pl.all().fill_null(""), separator=separator)
    lines = (
        cells.select(number.filter(spans_lines), line=joined.filter(spans_lines).str.split("\n"))
        .explode("line")
        .with_columns(parts=pl.col("line").str.strip_suffix("\r").str.split(separator))
        .filter((pl.col("parts").list.len() == cells.width).all().over("row"))
    )
    if lines.is_empty() or cells.width == 1:
        return
    for place, column in enumerate(cells):
        is_known = pl.col("parts").list.get(place).is_in(column.drop_nulls().implode())
        if not (swallowed := lines.filter(is_known.all().over("row"))).is_empty():
            raise QuotingError.of(
                "The quote in ",
                f"the line {swallowed['line'][0][:60]!r}",
                f"row {swallowed['row'][0]:,}",
                " runs on over lines that look like rows. If they are, put that text in quotes and "
                'double any " in it; if they are one text, save the table as .xlsx or .jsonl.',
            )
