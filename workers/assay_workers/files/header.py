"""Which of the first rows of a grid is its header, if any is."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from statistics import median

from assay_workers.files.columns import folded, quoted
from assay_workers.files.storage import IS_PERSONAL, QuotingError

Rows = Sequence[Sequence[str]]

SAMPLE_ROWS = 1000
_MOST_TITLE_ROWS = 30
_USUAL_NAME = re.compile(
    r"(\w+[ _])?(text|label|sentence|category|class|id)s?|column_\d+|body|comment|content"
    r"|description|intent|message|rating|review|sentiment|subject|target|title|topic|tweet"
)
NUMBER = re.compile(r"[-+]?\d[\d.,]*")
_PUNCTUATION = re.compile(r"[!?,\u3002\uff01\uff0c\uff1f]|\.$")


def find_header(rows: Rows, expected: Sequence[str]) -> int | None:
    """The header's place among `rows`, none of which is empty. Rows above it are titles."""
    if (place := recognised_header(rows, expected)) is not None:
        return place
    if any(re.fullmatch(r"column_\d+", folded(name)) for name in expected):
        return None
    place = _unlike_the_data(rows)
    if place is None or not IS_PERSONAL.get():
        return place
    # A header is shown in messages and written as it is, so a wrong guess would leak a row.
    if set(map(folded, expected)).isdisjoint(map(folded, rows[place])):
        raise _unclear(rows, place)
    return place


def recognised_header(rows: Rows, expected: Sequence[str]) -> int | None:
    """The place of the row with the most names that the user gave, or that tables often have."""
    wanted = set(map(folded, expected))

    def is_familiar(cell: str) -> bool:
        return folded(cell) in wanted or bool(_USUAL_NAME.fullmatch(folded(cell)))

    def familiarity(place: int) -> tuple[int, int]:
        names = set(map(folded, rows[place])) - {""}
        given, familiar = len(names & wanted), sum(map(is_familiar, names))
        # One such word may be a title, or a label beside its text.
        is_plausible = all(map(_is_name, names)) and len(names) >= min(2, len(rows[-1]))
        return given, familiar if familiar > 1 or is_plausible else 0

    place = max(range(min(len(rows), _MOST_TITLE_ROWS + 1)), key=familiarity, default=None)
    if place is None or not any(familiarity(place)):
        return None
    doubted = list(rows[:place])
    if familiarity(place)[1] < 2:
        doubted.append([cell if is_familiar(cell) else "" for cell in rows[place]])
    return None if holds_data(doubted, _below(rows, place)) else place


def _unlike_the_data(rows: Rows) -> int | None:
    """Of the opening rows that stand out from the rest, the header is the fullest."""
    filled = [sum(map(bool, row)) for row in rows]
    enough = max(min(2, median(filled)), median(filled) / 2)
    candidates: dict[int, set[bool | None]] = {}
    for place, row in enumerate(rows[: _MOST_TITLE_ROWS + 1]):
        below = _below(rows, place)
        if holds_data([row], below) and not _numbers_the_columns(row, below):
            break
        if filled[place] < enough:
            continue
        votes = _votes(row, below)
        could_be = True in votes or (False not in votes and all(map(_is_name, filter(None, row))))
        clearly_is = True in votes and False not in votes
        if not (clearly_is if candidates else could_be):
            break
        candidates[place] = votes
    if not candidates:
        return None
    most = max(filled[place] for place in candidates)
    *rivals, place = (place for place in candidates if filled[place] == most)
    if rivals or False in candidates[place]:
        raise _unclear(rows, place)
    return place


def _unclear(rows: Rows, place: int) -> QuotingError:
    return QuotingError.of(
        "It is unclear whether ",
        f"the row {quoted(rows[place])}",
        f"row {place + 1}",
        " is the header. Name the text and label columns as the header does or, if there is "
        "none, as column_1, column_2...",
    )


def _below(rows: Rows, place: int) -> Rows:
    return [row for row in rows[place + 1 :] if row != rows[place]]


def holds_data(rows: Rows, below: Rows) -> bool:
    """Whether a cell comes again further down its column, as labels do and names do not."""
    seen = {(place, cell) for row in below for place, cell in enumerate(row) if cell}
    return any(cell in seen for row in rows for cell in enumerate(row))


def _numbers_the_columns(row: Sequence[str], below: Rows) -> bool:
    """Whether it is `0,1`, as pandas writes above texts when the columns have no names."""
    cells = [cell for cell in row if cell]
    is_count = len(cells) > 1 and cells == list(map(str, range(len(cells))))
    return is_count and any(
        not any(map(NUMBER.fullmatch, column)) for _, column in by_column(row, below)
    )


def _votes(row: Sequence[str], below: Rows) -> set[bool | None]:
    if _numbers_the_columns(row, below):
        return {True}
    return {stands_out(cell, column) for cell, column in by_column(row, below)}


def by_column(row: Sequence[str], below: Rows) -> list[tuple[str, Sequence[str]]]:
    columns = zip_longest(*below, fillvalue="")
    return [(cell, column) for cell, column in zip(row, columns, strict=False) if cell]


def stands_out(cell: str, column: Sequence[str]) -> bool | None:
    """Whether a cell is unlike the others of its column, or None if they cannot tell."""
    others = [other for other in column if other]
    if not others:
        return None
    shapes = Counter(NUMBER.sub("0", other) for other in others)
    if NUMBER.sub("0", cell) in shapes:
        return False
    if shapes.keys() == {"0"}:
        return True
    if sum(map(_is_name, others)) <= len(others) / 2:
        return _is_name(cell)  # The others are sentences.
    # Dates, ids and labels take few shapes, so another row is unlikely to bring a new one.
    seen_once = sum(count == 1 for count in shapes.values())
    return True if seen_once <= len(others) / 20 else None


def _is_name(cell: str) -> bool:
    """Short, and neither a number nor a sentence. Scripts without spaces say more per letter."""
    name = cell.strip()
    is_short = len(name.split()) <= 3 and len(name.encode()) <= (40 if name.isascii() else 24)
    return is_short and not NUMBER.fullmatch(name) and not _PUNCTUATION.search(name)
