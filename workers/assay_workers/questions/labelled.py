"""A labelled dataset as questions: which label does each text have?"""

from collections.abc import Mapping

import polars as pl

from assay_shared.errors import SuiteError, listed, suggest
from assay_shared.suite import Dataset
from assay_workers.data.columns import column
from assay_workers.data.labels import class_names, class_numbers
from assay_workers.data.notes import twins_of_label
from assay_workers.data.splits import make_splits
from assay_workers.data.tables import Tables
from assay_workers.questions.question import MAX_OPTIONS, Question
from assay_workers.text.equality import TRIMMED


def labelled_rows(tables: Tables, dataset: Dataset) -> tuple[pl.DataFrame, list[str]]:
    """The rows that have a text and a label, and notes on the others."""
    splits = make_splits(tables, dataset)
    rows = splits.train.filter(TRIMMED != "")
    if blank := len(splits.train) - len(rows):
        return rows, [*splits.notes, f"Rows with no text are not asked about: {blank:,}."]
    return rows, splits.notes


def with_named_labels(tables: Tables, dataset: Dataset) -> Dataset:
    """Where the labels are numbers, read the column that names them, if there is one."""
    table = tables.train
    if _are_numbers(column(table, dataset.label, "label")):
        for name in twins_of_label(table, dataset):
            is_named = table.rows[name].dtype == pl.String and not _are_numbers(table.rows[name])
            if is_named and name not in dataset.text:
                return dataset.model_copy(update={"label": name})
    return dataset


def label_questions(rows: pl.DataFrame, shown_as: Mapping[str, str]) -> list[Question]:
    options = _options(class_names(rows["label"]), shown_as)
    rights = class_numbers(rows["label"]).tolist()
    return [
        Question(row, text, options, right)
        for row, text, right in zip(rows["number"], rows["text"], rights, strict=True)
    ]


def _options(classes: list[str], shown_as: Mapping[str, str]) -> list[str]:
    if len(classes) > MAX_OPTIONS:
        problem = f"There are {len(classes):,} classes, and the limit is {MAX_OPTIONS:,}."
        raise SuiteError(problem, "label")
    for name in shown_as:
        if name not in classes:
            raise SuiteError(f"No class is {name!r}. {suggest(name, classes)}", "classes", name)
    if not shown_as and _are_numbers(pl.Series(classes)):
        raise SuiteError(
            f"The labels ({listed(classes)}) are numbers, which tell a model nothing. Say what "
            f"they mean, as in `classes: {{{classes[0]}: negative, {classes[1]}: positive}}`.",
            "label",
        )
    options = [shown_as.get(name, name) for name in classes]
    if len(set(options)) < len(options):
        raise SuiteError("Two classes would be shown alike. Give each its own name.", "classes")
    return options


def _are_numbers(labels: pl.Series) -> bool:
    if labels.dtype == pl.String:
        return not labels.drop_nulls().cast(pl.Float64, strict=False).has_nulls()
    return labels.dtype.is_numeric()
