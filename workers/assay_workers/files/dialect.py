"""Splitting delimited UTF-8 into rows of cells, and finding the dialect to do it in."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from assay_shared.errors import InputError
from assay_workers.files import limits
from assay_workers.files.header import recognised_header

# Of two that fit equally well, the earlier is less likely to be part of the text.
_SEPARATORS = ("\t", "\x1f", "\x01", " | ", "|", "; ", ";", ", ", ",")
_ONE_COLUMN = ""
_DECLARED = re.compile(rb'"?sep=([^\w"\r\n\x80-\xff])"?[,;]*[\r\n]+', re.IGNORECASE)
_LINE_END = re.compile(rb"[\r\n]")
_SIGNS_THAT_WRITERS_QUOTE = ",; '\\"  # Excel quotes a comma even between tabs, and PHP a space.
_SNIFFED_ROWS = 100
_SNIFFED_BYTES = 2**18


class Row(NamedTuple):
    cells: list[str]
    start: int
    end: int


@dataclass(frozen=True)
class Dialect:
    separator: str
    has_quoting: bool = True

    def rows(self, data: bytes, start: int = 0) -> Iterator[Row]:
        """The rows that are not empty, up to the first that is too wide to be one."""
        cells = []
        for match in self._cell().finditer(data, start):
            doubled, escaped, cell, more = match.groups()
            if doubled is not None:
                cell = doubled.replace(b'""', b'"')
            elif escaped is not None:
                cell = re.sub(rb'\\(["\\])', rb"\1", escaped)
            cells.append(cell.decode())
            if len(cells) > limits.MAX_COLUMNS:
                yield Row(cells, start, match.end())
                return
            if not more:
                if any(map(str.strip, cells)):
                    yield Row(cells, start, match.end())
                cells, start = [], match.end()

    def _cell(self) -> re.Pattern[bytes]:
        """A quote is special only if it opens a cell and its partner closes one.

        Other parsers let a stray quote swallow the lines after it, or drop it from the text.
        """
        never = "(?!)"
        between = re.escape(self.separator) or never
        opening = '"' if self.has_quoting else never
        doubled = rf'{opening}((?:[^"]++|"")*+)"'
        escaped = rf'{opening}((?:[^"\\]++|\\.)*+)"'
        bare = rf"((?:[^{re.escape(self.separator[:1])}\r\n]++|(?!{between})[^\r\n])*+)"
        cell = rf"(?:{doubled}|{escaped}|{bare})(?:({between})|[\r\n]+|\Z)"
        return re.compile(cell.encode(), re.DOTALL)


def sniff(data: bytes, expected: Sequence[str]) -> tuple[Dialect, int]:
    """The dialect, and where the rows start: after Excel's `sep=;` line, if there is one."""
    if declared := _DECLARED.match(data):
        return Dialect(declared[1].decode()), declared.end()
    sample = _lines_from(data, 0)
    present = [separator for separator in _SEPARATORS if separator.encode() in sample]
    best = max([*present, _ONE_COLUMN], key=lambda each: _fit(Dialect(each), sample, expected))
    if best == _ONE_COLUMN and any(_has_header_in_quotes(sample, s, expected) for s in present):
        raise InputError(
            "Each line is one quoted cell, as when a spreadsheet did not split a file that it "
            "opened. Use the original file, or split it with Text to Columns."
        )
    return Dialect(best, has_quoting=best != "\t" or not _is_raw_tsv(data)), 0


def _lines_from(data: bytes, start: int) -> bytes:
    line_end = _LINE_END.search(data, start + _SNIFFED_BYTES)
    return data[start : line_end.end() if line_end else None]


def _fit(dialect: Dialect, sample: bytes, expected: Sequence[str]) -> tuple[bool, float]:
    """Whether a header appears, then from 0 to 2: the rows that split, plus those split alike."""
    rows = [row.cells for row in islice(dialect.rows(sample), _SNIFFED_ROWS)]
    header = recognised_header(rows, expected)
    if dialect.separator == _ONE_COLUMN:
        # A word such as `Reviews` names the only column, unless the rows below all split alike.
        return False, 1.0 if header is None else 1.9
    rows = rows[header:]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return False, 0
    evenness = (widths.total() + max(widths.values())) / len(rows)
    return header is not None and len(rows[0]) > 1, evenness


def _has_header_in_quotes(sample: bytes, separator: str, expected: Sequence[str]) -> bool:
    quoted = re.match(rb'"([^"\r\n]+)"[\r\n]', sample)
    names = quoted[1].decode().split(separator) if quoted else []
    return len(names) > 1 and recognised_header([names], expected) is not None


def _is_raw_tsv(data: bytes) -> bool:
    """Many programs only join cells with tabs; then a quote is text even at a cell's start."""
    before_first_quote = max(data.find(b'"') - _SNIFFED_BYTES // 2, 0)
    sample = _lines_from(data, data.rfind(b"\n", 0, before_first_quote) + 1)
    if b'"' not in sample:
        return False
    rows = [row.cells for row in Dialect("\t", has_quoting=False).rows(sample)]
    cells = [cell for row in rows for cell in row]
    opened = sum(cell.startswith('"') for cell in cells)
    holding = sum('"' in cell.strip('"').replace('""', "") for cell in cells)
    needless = _needlessly_quoted(rows)
    return holding + needless > opened - needless


def _needlessly_quoted(rows: list[list[str]]) -> int:
    """A writer quotes by a rule: whole rows or columns, or every cell with some sign in it."""
    columns = zip_longest(*rows[:_SNIFFED_ROWS])
    lines = (list(filter(None, line)) for line in chain(rows, columns))
    if any(len(line) > 1 and sum(map(_is_wrapped, line)) > len(line) / 2 for line in lines):
        return 0
    cells = [cell for row in rows for cell in row]
    bare = "".join(cell for cell in cells if '"' not in cell)
    causes = {sign for sign in _SIGNS_THAT_WRITERS_QUOTE if sign not in bare}
    wrapped = [cell[1:-1] for cell in cells if _is_wrapped(cell)]
    return sum(cell == cell.strip() and causes.isdisjoint(cell) for cell in wrapped)


def _is_wrapped(cell: str) -> bool:
    return len(cell) > 2 and cell[0] == cell[-1] == '"' and cell.count('"') == 2
