"""Excel workbooks."""

import io
import math
import re
import zipfile
from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

import polars as pl
import xlsxwriter
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum
from xlsxwriter.utility import xl_cell_to_rowcol

from assay_shared.errors import InputError
from assay_workers.files import limits
from assay_workers.files.columns import grid, named, quoted, spelled, typed
from assay_workers.files.header import SAMPLE_ROWS, find_header, recognised_header
from assay_workers.files.margins import ends_with_totals, first_row_of_data

Sheet = list[list[Any]]

_MAX_ROWS = 1_048_575
_MAX_CELL = 32_767
_EXACT_BELOW = 10**15  # Excel keeps 15 digits.
_DATE_FORMATS: dict[type, str] = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss"}


def read_workbook(data: bytes, expected: Sequence[str]) -> pl.DataFrame:
    if data.startswith(b"PK"):
        _check_size(data)
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = {
        sheet.name: rows
        for sheet in book.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        if (rows := _filled_rows(book, sheet.name))
    }
    rows = _only_table(sheets, expected)
    sample = _sample(rows)
    place = find_header(sample, expected)
    header, body = [] if place is None else sample[place], rows[first_row_of_data(sample, place) :]
    if ends_with_totals(_sample(body[-SAMPLE_ROWS:])):
        body.pop()
    return named(grid(map(typed, zip(*body, strict=True))), header)


def _check_size(data: bytes) -> None:
    """A sheet is unpacked whole, into a grid that reaches its farthest cell."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
        limits.check_bytes(sum(part.file_size for part in parts), limits.unpacked_limit(len(data)))
        for part in parts:
            with archive.open(part) as xml:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+\d+)"', xml.read(4096))
            if corner:
                row, column = xl_cell_to_rowcol(corner[1].decode())
                limits.check_shape(row + 1, column + 1)


def _filled_rows(book: CalamineWorkbook, sheet: str) -> Sheet:
    rows = book.get_sheet_by_name(sheet, load_merged_cells=False).to_python()
    return [list(map(_value, row)) for row in rows if any(str(cell).strip() for cell in row)]


def _value(cell: object) -> object:
    """A workbook stores every number as a float."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < _EXACT_BELOW:
        return int(cell)
    return None if cell == "" else cell


def _sample(rows: Sheet) -> list[list[str]]:
    return [["" if cell is None else spelled(cell) for cell in row] for row in rows[:SAMPLE_ROWS]]


def _only_table(sheets: dict[str, Sheet], expected: Sequence[str]) -> Sheet:
    """Pass over covers and notes, but never choose between two tables."""
    if not sheets:
        raise InputError("It has no rows on any visible sheet. Export it again.")
    tables = [name for name, rows in sheets.items() if min(len(rows), len(rows[0])) > 1]
    if len(tables) > 1:
        longest = max(tables, key=lambda name: len(sheets[name]))
        headed = [n for n in tables if recognised_header(_sample(sheets[n]), expected) is not None]
        tables = headed if longest in headed else tables
    names = tables or list(sheets)
    if len(names) > 1:
        raise InputError(
            f"It has a table on each of the sheets {quoted(names)}. "
            "Save the one that you want as a file of its own, or hide the others."
        )
    return sheets[names[0]]


def write_workbook(table: pl.DataFrame) -> bytes:
    if table.height > _MAX_ROWS or table.width > limits.MAX_COLUMNS:
        raise InputError(
            f"A sheet holds {_MAX_ROWS:,} rows and {limits.MAX_COLUMNS:,} columns, not "
            f"{table.height:,} and {table.width:,}. End the name in .csv or .parquet."
        )
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        styles = {kind: book.add_format({"num_format": f}) for kind, f in _DATE_FORMATS.items()}
        for place, column in enumerate(table):
            for row, value in enumerate([column.name, *column.to_list()]):
                if _is_native(value):
                    sheet.write(row, place, value, styles.get(type(value)))
                else:
                    _write_text(sheet, row, place, str(value), column.name)
    return output.getvalue()


def _is_native(value: object) -> bool:
    """Whether Excel has a type that holds the value; others are written as text."""
    match value:
        case datetime():
            return value.year > 1900 and value.tzinfo is None and value.microsecond % 1000 == 0
        case date():
            return value.year > 1900
        case int():
            return abs(value) < _EXACT_BELOW
        case float():
            return math.isfinite(value)
    return value is None


def _write_text(sheet: Any, row: int, place: int, text: str, column: str) -> None:
    if len(text.encode("utf-16-le")) > 2 * _MAX_CELL:
        raise InputError(
            f"Row {row:,} of {column!r} is longer than the {_MAX_CELL:,} characters that a cell "
            "holds. End the name in .csv or .parquet."
        )
    if text.startswith("<r>"):  # XlsxWriter would take it for its own markup.
        sheet.write_rich_string(row, place, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, place, text)
