"""Held-out rows whose labels a person has checked."""

import polars as pl

from assay_shared.errors import InputError, suggest
from assay_shared.hashing import digest
from assay_workers.data.columns import column
from assay_workers.data.labels import Classes, label_names
from assay_workers.data.tables import Table
from assay_workers.files.columns import folded

ROW = "row"
CHECKED = "correct_label"
FINGERPRINT = "fingerprint"


def fingerprints(texts: pl.Series) -> pl.Series:
    """They tie a review to its rows. The letter keeps a spreadsheet from seeing a number."""
    return pl.Series(FINGERPRINT, [f"t{digest(text)[:6]}" for text in texts], pl.String)


def read_review(table: Table, classes: Classes) -> pl.DataFrame:
    """The `number`, `label` and `fingerprint` of each row that has an answer."""
    try:
        numbers = column(table, ROW, ROW).cast(pl.Float64, strict=False)
        checked = column(table, CHECKED, CHECKED)
    except InputError as error:
        raise InputError(f"{error} Name a review.csv that Assay wrote and you filled in.") from None
    answers = label_names(checked, single_label=True)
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
    answered = pl.DataFrame(sorted(labels.items()), schema=schema, orient="row")
    marks = table.rows.get_column(FINGERPRINT, default=pl.Series([None] * len(numbers)))
    mark_of = dict(zip(numbers, marks.cast(pl.String), strict=True))
    return answered.with_columns(
        pl.Series(FINGERPRINT, map(mark_of.get, answered["number"]), pl.String)
    )


def apply_review(test: pl.DataFrame, reviewed: pl.DataFrame) -> pl.DataFrame:
    found = reviewed.join(test.select("number", "text"), "number", "left", maintain_order="left")
    strangers = found.filter(
        pl.col("text").is_null() | (pl.col(FINGERPRINT) != fingerprints(found["text"]))
    )
    if len(strangers):
        raise InputError(
            f"Row {strangers['number'][0]} of the review is not that test row. The review is of "
            "another file, or the file has changed since: check it again without the review."
        )
    return test.update(reviewed.select("number", "label", reviewed=True), on="number")
