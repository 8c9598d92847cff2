"""Which of the first rows of a grid is its header, if any is."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from statistics import median

from assay_shared.errors import InputError
from assay_workers.files.columns import folded, listed

Rows = Sequence[Sequence[str]]

SAMPLE_ROWS = 1000
_MOST_TITLE_ROWS = 30
_USUAL_NAME = re.compile(
    r"(\w+[ _])?(text|label|sentence|category|class|id)s?|column_\d+|body|comment|content"
    r"|description|intent|message|rating|review|sentiment|subject|target|title|topic|tweet"
)
_NUMBER = re.compile(r"[-+]?\d[\d.,]*")


def find_header(rows: Rows, expected: Sequence[str]) -> int | None:
    """The header's place among `rows`, none of which is empty. Rows above it are titles."""
    if (place := recognised_header(rows, expected)) is not None:
        return place
    if any(re.fullmatch(r"column_\d+", folded(name)) for name in expected):
        return None
    # A title fills fewer cells than the rows of the table do.
    filled = [sum(map(bool, row)) for row in rows]
    enough = max(min(2, median(filled)), median(filled) / 2)
    place = next(place for place, count in enumerate(filled) if count >= enough)
    if place > _MOST_TITLE_ROWS or _holds_data(rows[:place], rows[place + 1 :]):
        return None
    return place if _is_header(rows[place], rows[place + 1 :]) else None


def recognised_header(rows: Rows, expected: Sequence[str]) -> int | None:
    """The place of the row with the most names that the user gave, or that tables often have."""
    wanted = set(map(folded, expected))

    def familiarity(place: int) -> tuple[int, int]:
        names = set(map(folded, rows[place])) - {""}
        usual = sum(bool(_USUAL_NAME.fullmatch(name)) for name in names)
        # One such word may be a title, or a label beside its text.
        if usual == 1 and not (all(map(_is_name, names)) and (len(names) > 1 or place == 0)):
            usual = 0
        return len(names & wanted), usual

    top = range(min(len(rows), _MOST_TITLE_ROWS + 1))
    place = max(top, key=familiarity, default=None)
    if place is None or not any(familiarity(place)):
        return None
    header, below = rows[place], [row for row in rows[place + 1 :] if row != rows[place]]
    is_certain = max(familiarity(place)) > 1
    doubted = rows[:place] if is_certain else [*rows[:place], header]
    return None if _holds_data(doubted, below) else place


def _holds_data(rows: Rows, below: Rows) -> bool:
    """Whether a cell comes again further down its column, as labels do and names do not."""
    seen = {(place, cell) for row in below for place, cell in enumerate(row) if cell}
    return any(cell in seen for row in rows for cell in enumerate(row))


def _is_header(row: Sequence[str], below: Rows) -> bool:
    if [cell for cell in row if cell] == [str(n) for n in range(sum(map(bool, row)))] and any(
        len(cell) > 20 for other in below for cell in other
    ):
        return True  # pandas numbers the columns that have no names.
    below = [other for other in below if other != row]
    if _holds_data([row], below):
        return False
    columns = zip_longest(*below, fillvalue="")
    votes = {_stands_out(cell, column) for cell, column in zip(row, columns, strict=False) if cell}
    if {True, False} <= votes:
        raise InputError(
            f"The row {listed(row)} could be the header or data. If it is the header, say which "
            "of its names are the text and label columns; if not, call them column_1, column_2..."
        )
    return True in votes or (False not in votes and all(_is_name(cell) for cell in row if cell))


def _stands_out(cell: str, column: Sequence[str]) -> bool | None:
    """Whether a cell is unlike the others of its column, or None if they cannot tell."""
    others = [other for other in column if other]
    if not others:
        return None
    shapes = Counter(_NUMBER.sub("0", other) for other in others)
    if _NUMBER.sub("0", cell) in shapes:
        return False
    seen_once = sum(count == 1 for count in shapes.values())
    if shapes.keys() == {"0"} or seen_once <= len(others) / 20:
        return True  # Numbers, dates, ids or a few labels, and this is none of them.
    if sum(map(_is_name, others)) <= len(others) / 2:
        return _is_name(cell)
    return None


def _is_name(cell: str) -> bool:
    """Short, and neither a number nor a sentence. Scripts without spaces say more per letter."""
    name = cell.strip()
    is_short = len(name.split()) <= 3 and len(name.encode()) <= (40 if name.isascii() else 24)
    return is_short and not _NUMBER.fullmatch(name) and not re.search(r"[!?,。\uff0c]|\.$", name)
