"""Reading a user's table, in whatever format it was saved."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import filterfalse

import chardet
import polars as pl

from assay_shared.errors import InputError
from assay_workers.files import limits, storage
from assay_workers.files.columns import find_column, without_empty_rows
from assay_workers.files.delimited import read_delimited
from assay_workers.files.fasttext import is_fasttext, read_fasttext
from assay_workers.files.huggingface import from_dataset, read_arrow, read_saved_dataset
from assay_workers.files.json_rows import read_json

__all__ = ["find_column", "from_dataset", "read_table"]

# A larger share of the lines in a code page are not also valid UTF-8.
_UTF8_BY_CHANCE = 0.2
_JSON_LINES = (".jsonl", ".ndjson")
_JSON_START = re.compile(rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_MARKUP_START = re.compile(rb"\s*<(!doctype|html|\?xml)\b[^\t,;]*?\n", re.IGNORECASE)


def read_table(location: str, *, expected: Sequence[str] = ()) -> pl.DataFrame:
    """Every column and every row that is not empty, from a path, a folder or an fsspec URL.

    `expected` are names that the header should have; they help to find it.
    """
    with storage.naming(location):
        if storage.is_folder(location):
            with _damaged("a saved Hugging Face dataset"):
                table = read_saved_dataset(location)
        else:
            table = _read_file(storage.load(location), storage.ending(location), expected)
        table = without_empty_rows(table)
        if table.is_empty():
            raise InputError("It has no rows of data. Export it again.")
        return table


def _read_file(data: bytes, ending: str, expected: Sequence[str]) -> pl.DataFrame:
    """The content says what the format is; the name only helps where it is damaged."""
    if not data:
        raise InputError("It is empty. Copy or export it again.")
    if data.startswith(b"PAR1\x15") or ending == ".parquet":
        with _damaged("Parquet"):
            scan = pl.scan_parquet(data)
            limits.check_shape(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
            return scan.collect()
    if data.startswith((b"ARROW1\0", b"\xff\xff\xff\xff")) or ending in (".arrow", ".feather"):
        with _damaged("Arrow"):
            return read_arrow(data)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from assay_workers.files.workbook import read_workbook

        with _damaged(
            "an Excel workbook",
            "Unpack it if it is an archive, or save it again without a password.",
        ):
            return read_workbook(data, expected)
    return _read_text(data, ending, expected)


def _read_text(data: bytes, ending: str, expected: Sequence[str]) -> pl.DataFrame:
    try:
        data = as_utf8(data)
        if _MARKUP_START.match(data):
            raise InputError("It is a web page or XML. Export or download the table itself.")
        if ending in (".json", *_JSON_LINES) or _JSON_START.match(data):
            return read_json(data, is_lines=ending in _JSON_LINES)
        return read_fasttext(data) if is_fasttext(data) else read_delimited(data, expected)
    except UnicodeDecodeError as error:
        near = error.object[max(0, error.start - 30) : error.start].decode(error.encoding, "ignore")
        raise storage.QuotingError.of(
            f"It is cut short, or is not {error.encoding} text",
            f", after {near!r}",
            " throughout",
            ". Save it again as UTF-8.",
        ) from None


def as_utf8(data: bytes) -> bytes:
    encoding = _encoding(data)
    if encoding in ("ascii", "utf-8"):
        return data
    if not encoding.startswith("utf") and not data.isascii():
        # Files that were joined or appended to mix UTF-8 with a code page, line by line.
        lines = data.splitlines(keepends=True)
        accented = [line for line in lines if not line.isascii()]
        others = list(filterfalse(_is_utf8, accented))
        if others and len(others) <= (1 - _UTF8_BY_CHANCE) * len(accented):
            encoding = _encoding(b"".join(others))
            return b"".join(
                line if _is_utf8(line) else line.decode(encoding).encode() for line in lines
            )
    return data.decode(encoding).encode()


def _is_utf8(line: bytes) -> bool:
    try:
        line.decode()
    except UnicodeDecodeError:
        return False
    return True


def _encoding(data: bytes) -> str:
    # The first byte that tells one encoding from another may be the last of the file.
    found = chardet.detect(data, max_bytes=len(data), encoding_era=chardet.EncodingEra.MODERN_WEB)
    if (encoding := found["encoding"]) is None:
        raise InputError(
            f"It is not text or a table (it looks like {found['mime_type']}). "
            "Unpack it, or export it as CSV, JSON, Parquet, Arrow or xlsx."
        )
    return encoding


@contextmanager
def _damaged(form: str, remedy: str = "Copy or export it again.") -> Iterator[None]:
    """The libraries for binary formats fail in many ways, and by a panic too."""
    try:
        yield
    except InputError:
        raise
    except Exception, pl.exceptions.PanicException:
        raise InputError(f"It is not {form}, or is damaged or cut short. {remedy}") from None
