"""Rows in a table's margins that are no data: titles and units above it, totals below."""

import re
from collections.abc import Sequence
from itertools import takewhile

from assay_workers.files.columns import folded
from assay_workers.files.header import NUMBER, Rows, by_column, holds_data, stands_out

_SURVEY_CODE = '{"ImportId":'
_UNIT = re.compile(
    r"[(\[{<](\S+ ){0,2}\S+[)\]}>]|-{2,}|(free )?text|str(ing)?|(n?var)?char(\(\d+\))?"
    r"|(int|float)\d*|integer|number|numeric|bool(ean)?|date(time)?|categor(y|ical)|object"
)
_TOTAL = re.compile(
    r"((grand )?totals?( rows)?|sum|count|summe|gesamt(ergebnis)?|totale|totaal|итого"
    r"|合计|总计|合計|総計|합계) ?:? ?[\d.,]*"
)
_AMOUNT = re.compile(r"\W{0,2}\d[\d., ]*\W?")


def first_row_of_data(rows: Rows, header: int | None) -> int:
    """Its place among a table's first rows, given the header's."""
    if header is None:
        return _titles(rows)
    return header + 1 + _rows_of_units(rows[header + 1 :])


def ends_with_totals(rows: Rows) -> bool:
    """Of a table's last rows. The text `Total` under a label that others have is data."""
    if len(rows) < 2 or len(rows[-1]) < 2:
        return False
    cells = [folded(cell) for cell in rows[-1] if cell.strip()]
    words = [cell for cell in cells if not _AMOUNT.fullmatch(cell)]
    says_total = len(words) == 1 and _TOTAL.fullmatch(words[0])
    return bool(says_total) and not holds_data(rows[-1:], rows[:-1])


def _titles(rows: Rows) -> int:
    """A title fills only the first cell, as no row below does, and is unlike its column."""
    titles = list(takewhile(_fills_only_the_first_cell, rows))
    below = rows[len(titles) :]
    if not titles or not below or any(map(_fills_only_the_first_cell, below)):
        return 0
    is_unlike = stands_out(titles[-1][0], [row[0] for row in below])
    return len(titles) if is_unlike and not holds_data(titles, below) else 0


def _fills_only_the_first_cell(row: Sequence[str]) -> bool:
    return not any(map(str.strip, row[1:]))


def _rows_of_units(rows: Rows) -> int:
    if len(rows) < 2:
        return 0
    if rows[1][0].startswith(_SURVEY_CODE):  # Qualtrics writes the questions, then their codes.
        return 2
    return int(_gives_units(rows[0], rows[1:]) and not holds_data(rows[:1], rows[1:]))


def _gives_units(row: Sequence[str], below: Rows) -> bool:
    """Each cell is a word above numbers, or a type or a remark in brackets as none below it is."""

    def is_unit(cell: str, column: Sequence[str]) -> bool:
        others = list(filter(None, column))
        if others and all(map(NUMBER.fullmatch, others)):
            return not NUMBER.fullmatch(cell)
        return _spells_a_unit(cell) and not any(map(_spells_a_unit, others))

    cells = by_column(row, below)
    return len(row) > 1 and bool(cells) and all(is_unit(*cell) for cell in cells)


def _spells_a_unit(cell: str) -> bool:
    return bool(_UNIT.fullmatch(folded(cell)))
