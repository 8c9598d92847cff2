"""Splitting delimited text into rows of cells, and finding its separator."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from assay_workers.files.header import SAMPLE_ROWS, recognised_header

# Of two that fit equally well, the earlier is less likely to be part of the text.
_SEPARATORS = ("\t", "\x1f", "\x01", " | ", "|", "; ", ";", ", ", ",")
_ONE_COLUMN = ""
_DECLARED = re.compile(r'"?sep=(.)"?[,;]*(?:\r\n?|\n)', re.IGNORECASE)
_SNIFFED_ROWS = 100
_SNIFFED_CHARACTERS = 2**20


class Row(NamedTuple):
    cells: list[str]
    start: int
    end: int


def split_rows(text: str, separator: str, start: int = 0) -> Iterator[Row]:
    """The rows that are not empty.

    A quote is special only if it opens a cell and its partner closes one. Other parsers let a
    stray quote swallow the lines after it, or drop it from the text.
    """
    between = re.escape(separator) or "(?!)"
    first = re.escape(separator[:1])
    bare = rf"(?:[^{first}\r\n]++|(?!{between})[^\r\n])*+"
    cell = re.compile(
        rf'(?:"((?:[^"]++|"")*+)"|"((?:[^"\\]++|\\.)*+)"|({bare}))(?:({between})|\r\n?|\n|\Z)',
        re.DOTALL,
    )
    cells = []
    for match in cell.finditer(text, start):
        doubled, escaped, plain, more = match.groups()
        if doubled is not None:
            plain = doubled.replace('""', '"')
        elif escaped is not None:
            plain = re.sub(r'\\(["\\])', r"\1", escaped)
        cells.append(plain)
        if not more:
            if any(map(str.strip, cells)):
                yield Row(cells, start, match.end())
            cells, start = [], match.end()


def sniff(text: str, expected: Sequence[str]) -> tuple[str, list[Row]]:
    """The separator, and the first rows."""
    if declared := _DECLARED.match(text):
        separator, start = declared[1], declared.end()
    else:
        separator, start = _best_separator(text[:_SNIFFED_CHARACTERS], expected), 0
    return separator, list(islice(split_rows(text, separator, start), SAMPLE_ROWS))


def _best_separator(sample: str, expected: Sequence[str]) -> str:
    def fit(separator: str) -> tuple[bool, float]:
        rows = [row.cells for row in islice(split_rows(sample, separator), _SNIFFED_ROWS)]
        header = recognised_header(rows, expected)
        if separator == _ONE_COLUMN:
            is_named = header is not None
            # A word such as `Reviews` may also be a title, above rows that split evenly.
            return False, 1.99 if is_named else 1.0
        widths = Counter(len(row) for row in rows[header:] if len(row) > 1)
        if not widths:
            return False, 0
        evenness = (widths.total() + max(widths.values())) / len(rows[header:])
        return header is not None and len(rows[header]) > 1, evenness

    return max([*(found for found in _SEPARATORS if found in sample), _ONE_COLUMN], key=fit)
