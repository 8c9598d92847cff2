"""The per-row tables that comparisons need, as lines of plain numbers.

A seal holds no Parquet, whose header can lie about what it unpacks to. The importer builds its own.
"""

from collections.abc import Iterator
from typing import Annotated

import polars as pl
from pydantic import Field

from assay.seals.identity import table_of_test_rows
from assay.seals.strict import parse
from assay_shared.artifacts import ArtifactStore
from assay_shared.errors import InputError
from assay_shared.records.cleaning import DatasetRecord, DisputeRecord, FitRecord
from assay_shared.records.privacy import PrivacyRecord
from assay_shared.validation import Model
from assay_workers.studies.study import History

WithRows = DatasetRecord | FitRecord | DisputeRecord
Number = Annotated[int, Field(ge=0, lt=2**32)]


class ScoredRows(Model):
    """A dataset's test rows, without their text. A label is a place in the dataset's classes."""

    number: list[Number]
    label: list[Number]
    cluster: list[Number]
    id: list[str | None] | None = None


class Labels(Model):
    """One for each test row: a fit's predictions, or a dispute's labels."""

    label: list[Number | None]


def row_lines(history: History, store: ArtifactStore) -> Iterator[bytes]:
    """One for each record that names such a table, in the records' order."""
    # An id may be an address or a customer's number.
    left_out = ["id"] if history.of(PrivacyRecord) else []
    for record in history.records:
        match record:
            case DatasetRecord():
                test = store.get_table(table_of_test_rows(history, record))
                table = test.select(name for name in ScoredRows.model_fields if name in test)
                table = table.drop(left_out, strict=False)
            case FitRecord():
                table = store.get_table(record.predictions).select(label="predicted")
            case DisputeRecord():
                table = store.get_table(record.labels)
            case _:
                continue
        numbered = table.with_columns(pl.col("label").to_physical())
        yield numbered.select(pl.all().implode()).write_ndjson().encode()


class Rebuilder:
    """Makes the tables again, from each record and its line. A dataset comes before its fits."""

    def __init__(self) -> None:
        self._tests: dict[str, pl.DataFrame] = {}

    def table(self, record: WithRows, line: bytes) -> pl.DataFrame:
        if isinstance(record, DatasetRecord):
            if record.dataset in self._tests or len(set(record.classes)) < len(record.classes):
                raise InputError("Its dataset, or one of its classes, is given twice.")
            self._tests[record.dataset] = _test_table(record, line)
            return self._tests[record.dataset]
        if (test := self._tests.get(record.dataset)) is None:
            raise InputError("Its record comes before any record of its dataset.")
        numbers = parse(line, Labels).label
        if len(numbers) != len(test) or (isinstance(record, FitRecord) and None in numbers):
            raise InputError(f"It must have a label for each of {len(test):,} test rows.")
        labels = _labels(pl.Series("label", numbers, pl.UInt32), test["label"].dtype)
        if isinstance(record, DisputeRecord):
            return labels.to_frame()
        return test.select("^(number|id|label)$", predicted=labels)


def _test_table(record: DatasetRecord, line: bytes) -> pl.DataFrame:
    rows = parse(line, ScoredRows)
    columns = [
        pl.Series(name, values, pl.String if name == "id" else pl.UInt32)
        for name in ("number", "label", "id", "cluster")
        if (values := getattr(rows, name)) is not None
    ]
    lacks_rows = bool(record.classes) and not rows.number
    if lacks_rows or {len(set(rows.number)), *map(len, columns)} != {record.test_rows}:
        raise InputError(f"Each of its columns must have {record.test_rows:,} distinct test rows.")
    table = pl.DataFrame(columns)
    return table.with_columns(_labels(table["label"], pl.Enum(record.classes)))


def _labels(numbers: pl.Series, classes: pl.DataType) -> pl.Series:
    assert isinstance(classes, pl.Enum)
    if (numbers >= len(classes.categories)).any():
        raise InputError(f"A label is not one of the {len(classes.categories):,} classes.")
    return numbers.cat.to(classes)
