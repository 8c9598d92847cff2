"""Cleaning a file, with every other column left as it is."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from assay.display import paragraphs
from assay.inputs import Data, as_list, read_input, refuse_to_replace
from assay.search_path import importable
from assay_shared.choice import Choice
from assay_shared.errors import listed
from assay_shared.suite import Dataset
from assay_shared.validation import validate
from assay_workers.cleaners.whole_file import clean_whole_file
from assay_workers.data.guess import Columns, UnclearColumnsError, guess_columns
from assay_workers.data.labels import label_names
from assay_workers.data.notes import twins_of_label
from assay_workers.data.splits import make_splits
from assay_workers.data.tables import Table, Tables
from assay_workers.data.write_back import write_back
from assay_workers.files.storage import ending
from assay_workers.files.write import check_writable, implies_fasttext, write_table
from assay_workers.registry import CLEANERS


@dataclass(frozen=True, repr=False)
class Cleaned:
    rows: pl.DataFrame
    """The kept rows, in their order and with all their columns."""
    changes: pl.DataFrame
    """Each dropped or changed row, with its number in the source, the reason and its old label."""
    notes: list[str]

    @classmethod
    def of(
        cls,
        table: Table,
        dataset: Dataset,
        labelled: pl.DataFrame,
        decided: pl.DataFrame,
        notes: list[str],
    ) -> "Cleaned":
        rows, changes = write_back(table, dataset, labelled, decided)
        if (changes["action"] == "relabelled").any() and (twins := twins_of_label(table, dataset)):
            notes = [
                *notes,
                f"Train on {dataset.label!r}: the old labels are still in {listed(twins)}.",
            ]
        return cls(rows, changes, notes)

    def summary(self) -> str:
        counts = Counter(self.changes.select("action", "reason").iter_rows())
        given = len(self.rows) + sum(
            rows for (action, _), rows in counts.items() if action == "dropped"
        )
        said = [
            f"{rows:,} {action} ({why.replace('_', ' ')})"
            for (action, why), rows in counts.most_common()
        ]
        return f"Kept {len(self.rows):,} of {given:,} rows: {', '.join(said) or 'nothing changed'}."

    def __repr__(self) -> str:
        return "\n".join([*self.notes, self.summary()])

    def _repr_html_(self) -> str:
        return paragraphs([*self.notes, self.summary()]) + self.changes._repr_html_()


def clean(
    data: Data,
    output: str | Path | None = None,
    *,
    text: str | Sequence[str] = (),
    label: str | None = None,
    id: str | None = None,
    cleaner: str = "evidence",
    single_label: bool = False,
) -> Cleaned:
    """Clean `data`. With `output`, write the kept rows there and the changes beside them.

    Columns that are not named are guessed. The cleaner `none` only converts.
    """
    target = str(output) if output else None
    if target:
        check_writable(target)
        refuse_to_replace([data], [target, changes_file(target)])
    with importable([Path()] if ":" in cleaner else []):
        steps = CLEANERS.resolve(validate(Choice, cleaner))
        table = read_input(data, "The data", as_list(text) + as_list(label))
        if not steps:
            return _convert(table, target, as_list(text), label, single_label)
        columns = guess_columns(table, as_list(text), label, taken=as_list(id))
        if target:
            check_writable(target, _named_for(target, table.rows, columns).columns)
        dataset = Dataset(
            name="data", text=columns.text, label=columns.label, id=id, single_label=single_label
        )
        splits = make_splits(Tables(table), dataset)
        decided = clean_whole_file(splits.train, steps)
    cleaned = Cleaned.of(table, dataset, splits.train, decided, [str(columns), *splits.notes])
    if target:
        write_table(_named_for(target, cleaned.rows, columns), target)
        write_table(cleaned.changes, changes_file(target), for_spreadsheet=True)
    return cleaned


def changes_file(output: str) -> str:
    """`cleaned.changes.csv` for `cleaned.parquet` or `cleaned.csv.gz`."""
    return f"{output[: output.lower().rindex(ending(output))]}.changes.csv"


def _convert(
    table: Table, target: str | None, text: list[str], label: str | None, single_label: bool
) -> Cleaned:
    """It needs no columns, but where they are clear, multi-label data is refused as elsewhere."""
    rows = table.rows
    with suppress(UnclearColumnsError):
        columns = guess_columns(table, text, label)
        label_names(rows[columns.label], single_label)
        rows = _named_for(target, rows, columns) if target else rows
    if target:
        write_table(rows, target)
    return Cleaned(table.rows, pl.DataFrame(schema=["row", "action", "reason"]), [])


def _named_for(target: str, rows: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    """fastText has no header, so its two columns are known by their role."""
    if implies_fasttext(target) and rows.width == 2:
        return rows.rename({columns.text[0]: "text", columns.label: "label"})
    return rows
