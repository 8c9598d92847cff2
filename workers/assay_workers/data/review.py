"""Held-out rows whose labels a person has checked."""

import polars as pl

from assay_shared.errors import InputError, suggest
from assay_workers.data.columns import column
from assay_workers.data.labels import Classes, folded, label_names
from assay_workers.data.tables import Table

CHECKED = "correct_label"


def read_review(table: Table, classes: Classes) -> pl.DataFrame:
    """The `number` and `label` of each row that has an answer."""
    numbers = column(table, "row", "row").cast(pl.Float64, strict=False)
    answers = label_names(column(table, CHECKED, CHECKED), single_label=True)
    names = {folded(name): name for name in classes.type.categories}
    labels: dict[int, str] = {}
    for number, answer in zip(numbers, answers, strict=True):
        if answer is None:
            continue
        if number is None or not number.is_integer() or not 0 < number < 2**32:
            raise InputError(f"{table.name}: leave the numbers in the column 'row' as they were.")
        # A name like -1 or @home comes back with the quote that kept it from being a formula.
        label = names.get(folded(answer)) or names.get(folded(answer.removeprefix("'")))
        if label is None:
            advice = suggest(answer, names.values())
            raise InputError(f"{table.name}, row {number:.0f}: {answer!r} is not a class. {advice}")
        if labels.setdefault(int(number), label) != label:
            raise InputError(f"{table.name} gives row {number:.0f} two labels. Keep one.")
    if not labels:
        raise InputError(f"{table.name} has no answers. Fill in its column {CHECKED!r}.")
    schema = pl.Schema({"number": pl.UInt32(), "label": classes.type})
    return pl.DataFrame(sorted(labels.items()), schema=schema, orient="row")


def apply_review(test: pl.DataFrame, reviewed: pl.DataFrame) -> pl.DataFrame:
    strangers = reviewed.join(test, on="number", how="anti")["number"]
    if len(strangers):
        raise InputError(
            f"Row {strangers.min()!s} was reviewed but is not a test row. The review belongs to "
            "another file, or the file has changed since: check it again without the review."
        )
    return test.update(reviewed.with_columns(reviewed=True), on="number")
