"""Writing a table in the format that its name implies, whole or not at all."""

import io
import json
from collections.abc import Callable, Sequence
from functools import partial

import polars as pl
import polars.selectors as cs

from assay_shared.errors import InputError
from assay_workers.files import storage
from assay_workers.files.columns import grid
from assay_workers.files.fasttext import check_fasttext_columns, write_fasttext

_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_PLAIN_NUMBER = r"^[-+][0-9]+(\.[0-9]+)?$"


def write_table(table: pl.DataFrame, location: str, *, for_spreadsheet: bool = False) -> None:
    """Write to a path or an fsspec URL, making its folder if need be."""
    check_writable(location)
    data = encode_table(table, location, for_spreadsheet=for_spreadsheet)
    with storage.naming(location):
        storage.save(data, location)


def encode_table(table: pl.DataFrame, name: str, *, for_spreadsheet: bool = False) -> bytes:
    """The content of a file of that name.

    `for_spreadsheet` is for CSV and TSV that people will open: a text that would run as a formula
    gets a leading apostrophe, and a byte-order mark tells Excel the encoding.
    """
    ending = storage.ending(name)
    with storage.naming(name):
        try:
            if ending in _SEPARATORS:
                return _delimited(table, _SEPARATORS[ending], for_spreadsheet)
            return _WRITERS[ending](table)
        except pl.exceptions.PolarsError as error:
            other = ".jsonl" if ending in (".parquet", ".arrow", ".feather") else ".parquet"
            raise InputError(
                f"The format cannot hold one of the columns ({error}). End the name in {other}."
            ) from None


def implies_fasttext(location: str) -> bool:
    return _WRITERS.get(storage.ending(location)) is write_fasttext


def check_writable(location: str, columns: Sequence[str] | None = None) -> None:
    """Refuse, before any work is done, a name that `write_table` would refuse."""
    if not location:
        raise InputError("The output's name is empty. Give one such as cleaned.csv.")
    ending = storage.ending(location)
    with storage.naming(location):
        if ending not in _SEPARATORS | _WRITERS:
            endings = ", ".join(_SEPARATORS | _WRITERS)
            raise InputError(f"Its name implies no format. End it in one of {endings}.")
        if storage.names_gzip(location) and ending in (".parquet", ".arrow", ".feather", ".xlsx"):
            raise InputError("Only text formats are packed with gzip. Leave out the .gz.")
        if storage.is_folder(location):
            raise InputError("It is a folder. Name a file.")
        if columns is not None and implies_fasttext(location):
            check_fasttext_columns(columns)


def _delimited(table: pl.DataFrame, separator: str, for_spreadsheet: bool) -> bytes:
    table = _flat(table)
    header = grid(pl.Series([name]) for name in table.columns)
    output = io.BytesIO()
    for part in header, table:
        (inert_in_spreadsheets(part) if for_spreadsheet else part).write_csv(
            output,
            separator=separator,
            include_header=False,
            include_bom=for_spreadsheet and part is header,
        )
    return output.getvalue()


def inert_in_spreadsheets(table: pl.DataFrame) -> pl.DataFrame:
    text = (cs.string() | cs.categorical() | cs.enum()).cast(pl.String)
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_PLAIN_NUMBER)
    return table.with_columns(pl.when(runs).then("'" + text).otherwise(text).name.keep())


def _flat(table: pl.DataFrame) -> pl.DataFrame:
    """Lists and structs as JSON text, for the formats whose cells hold one value."""
    return _spellable(table).with_columns(
        pl.Series(
            column.name, [v if v is None else _to_json(v) for v in column.to_list()], pl.String
        )
        for column in table
        if column.dtype.is_nested()
    )


def _spellable(table: pl.DataFrame) -> pl.DataFrame:
    for name, kind in table.schema.items():
        if kind in (pl.Binary, pl.Object):
            raise InputError(f"The column {name!r} is not text. End the name in .parquet.")
    return table.with_columns(cs.duration().dt.to_string("iso"))


def _to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_as_text)


def _as_text(value: object) -> str:
    if isinstance(value, bytes):
        raise InputError("A list or struct column holds bytes. End the name in .parquet.")
    return str(value)


def _json_lines(table: pl.DataFrame) -> bytes:
    table = _spellable(table)
    if table.select(cs.float() | cs.nested()).width == 0:
        return table.write_ndjson().encode()
    # polars would write NaN and infinity as null.
    rows = table.with_columns(cs.temporal().cast(pl.String)).iter_rows(named=True)
    return "".join(f"{_to_json(row)}\n" for row in rows).encode()


def _json(table: pl.DataFrame) -> bytes:
    return b"[\n" + _json_lines(table).rstrip().replace(b"\n", b",\n") + b"\n]\n"


def _workbook(table: pl.DataFrame) -> bytes:
    from assay_workers.files.workbook import write_workbook

    return write_workbook(_flat(table))


def _arrow(table: pl.DataFrame, output: io.BytesIO) -> None:
    """polars' own layout of texts would take along those of rows that were filtered out."""
    table.write_ipc(output, compat_level=pl.CompatLevel.oldest())


def _binary(write: Callable[[pl.DataFrame, io.BytesIO], object], table: pl.DataFrame) -> bytes:
    write(table, output := io.BytesIO())
    return output.getvalue()


_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_WRITERS: dict[str, Callable[[pl.DataFrame], bytes]] = {
    ".json": _json,
    **dict.fromkeys([".jsonl", ".ndjson"], _json_lines),
    ".parquet": partial(_binary, pl.DataFrame.write_parquet),
    **dict.fromkeys([".arrow", ".feather"], partial(_binary, _arrow)),
    ".xlsx": _workbook,
    **dict.fromkeys([".txt", ".ft", ".fasttext", ".train", ".valid", ".test"], write_fasttext),
}
