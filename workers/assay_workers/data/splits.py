"""A dataset's labelled rows, checked and stored, before any are held out or sampled."""

from dataclasses import dataclass

import polars as pl

from assay_shared.artifacts import ArtifactStore
from assay_shared.errors import InputError, SuiteError, listed, under
from assay_shared.suite import Dataset
from assay_shared.validation import Model
from assay_workers.data.columns import column, select_rows
from assay_workers.data.gold import read_gold
from assay_workers.data.labels import Classes
from assay_workers.data.multi_label import ESCAPE, multi_label_error
from assay_workers.data.notes import oddities
from assay_workers.data.review import read_review
from assay_workers.data.tables import Table, Tables
from assay_workers.text.equality import TRIMMED


class StoredSplits(Model):
    train: str
    test: str | None
    versions: dict[str, str]
    reviewed: str | None
    notes: list[str]
    gold: str | None = None


@dataclass(frozen=True)
class Splits:
    """Tables of `select_rows`' columns, whose labels are of one Enum type and never null."""

    train: pl.DataFrame
    test: pl.DataFrame | None
    versions: dict[str, pl.DataFrame]
    reviewed: pl.DataFrame | None
    notes: list[str]
    gold: pl.DataFrame | None
    """The training rows' spans. They are kept apart, so that they change no table's hash."""

    def store(self, store: ArtifactStore) -> StoredSplits:
        return StoredSplits(
            train=store.put_table(self.train),
            test=None if self.test is None else store.put_table(self.test),
            versions={name: store.put_table(rows) for name, rows in self.versions.items()},
            reviewed=None if self.reviewed is None else store.put_table(self.reviewed),
            notes=self.notes,
            gold=None if self.gold is None else store.put_table(self.gold),
        )


def make_splits(tables: Tables, dataset: Dataset) -> Splits:
    notes: list[str] = []
    given = select_rows(tables.train, dataset)
    train = given.slice(dataset.row_offset or 0, dataset.row_limit)
    if train.is_empty():
        remedy = f" Lower `row_offset` from {dataset.row_offset:,}." if dataset.row_offset else ""
        raise InputError(
            f"{tables.train.name} has {len(given):,} rows, and none is left to train on.{remedy}"
        )
    train = _labelled(train, tables.train, dataset, notes)
    versions = {}
    for name, table in tables.versions.items():
        with under("versions", name):
            rows = select_rows(table, dataset).slice(dataset.row_offset or 0, dataset.row_limit)
            versions[name] = _labelled(rows, table, dataset, notes)
    tests = []
    if tables.test:
        rows = select_rows(tables.test, dataset, optional=frozenset({"id", "group"}))
        _refuse_hidden_labels(rows, tables.test)
        tests.append(_labelled(rows, tables.test, dataset, notes))

    with under("label"):
        labels = [rows["label"] for rows in (train, *tests, *versions.values())]
        classes = Classes.of(labels, tables.class_order)
        train = classes.apply(train)
        if dataset.label:
            _require_classification(train, tables.train.name, dataset.label)
    test = classes.apply(tests[0]) if tests else None
    versions = {name: classes.apply(rows) for name, rows in versions.items()}
    for name, other in [("the test set", test), *versions.items()]:
        if other is not None and set(other["label"].unique()).isdisjoint(train["label"].unique()):
            examples = " against ".join(repr(rows["label"][0]) for rows in (other, train))
            raise InputError(
                f"No label of {name} is a training label ({examples}). Spell them alike."
            )
    if classes.respelled:
        pairs = [f"{old!r} as {new!r}" for old, new in classes.respelled.items()]
        notes.append(f"Labels that differ only by case or spacing are one class: {listed(pairs)}.")
    with under("reviewed"):
        reviewed = read_review(tables.reviewed, classes) if tables.reviewed else None
    gold = None
    if dataset.spans:
        spans = column(tables.train, dataset.spans, "spans")
        gold = read_gold(train, spans, tables.train.name, notes)
    return Splits(train, test, versions, reviewed, notes, gold)


def _require_classification(rows: pl.DataFrame, file: str, column: str) -> None:
    classes = rows["label"].n_unique()
    if classes < 2:
        raise InputError(
            f"{file}: every row has the label {rows['label'][0]!r:.80}. Two are needed."
        )
    if classes > max(len(rows) / 2, 20):
        raise InputError(
            f"{file}: the column {column!r} has {classes:,} values in {len(rows):,} rows. "
            "Those look like ids, scores or free text, not classes. Name another column."
        )


def _labelled(rows: pl.DataFrame, table: Table, dataset: Dataset, notes: list[str]) -> pl.DataFrame:
    notes += oddities(table, rows, dataset)
    _require_usable(rows, table, dataset)
    numbers = rows.filter(pl.col("label").is_null())["number"]
    if len(numbers) == len(rows):
        raise SuiteError(f"{table.name} has no row with a label in {dataset.label!r}.", "label")
    if len(numbers):
        notes.append(
            f"{table.name}: {len(numbers):,} of {len(rows):,} rows have nothing in the column "
            f"{dataset.label!r} and were dropped as invalid (row {listed(numbers)})."
        )
    return rows.drop_nulls("label")


def _require_usable(rows: pl.DataFrame, table: Table, dataset: Dataset) -> None:
    if len(rows) and rows.select((TRIMMED == "").all()).item():
        raise SuiteError(f"{table.name} has no text in {listed(dataset.text)}.", "text")
    if dataset.id and "id" in rows.columns:
        keyed = rows.drop_nulls(["id", "label"])
        by_id = keyed.group_by("id", "text", maintain_order=True).agg(
            pl.col("label").unique().sort()
        )
        tagged = by_id.filter(pl.col("label").list.len() > 1)
        if len(tagged) > len(by_id) / 10 and not dataset.single_label:
            raise multi_label_error(dataset.label, tagged["label"][0].to_list(), ESCAPE)
        if by_id["id"].n_unique() < len(by_id) / 2:
            problem = (
                f"{table.name}: {dataset.id!r} is not a key, as different rows share its values."
            )
            raise SuiteError(f"{problem} Did you mean it as the group?", "id")


def _refuse_hidden_labels(rows: pl.DataFrame, table: Table) -> None:
    if (rows["label"].fill_null("-1") == "-1").all():
        raise InputError(
            f"{table.name} cannot be tested on: every label is -1 or blank. Use the validation "
            "split, with `test_split: validation` or as the `test` file."
        )
