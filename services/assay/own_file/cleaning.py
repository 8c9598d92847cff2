"""Cleaning a file, with every other column left as it is."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl
from pydantic import JsonValue

from assay.arguments import checked
from assay.output.notebook import paragraphs
from assay.own_file.inputs import Data, as_list, read_input, refuse_to_replace
from assay.search_path import importable
from assay_shared.choice import Choice
from assay_shared.errors import InputError, SuiteError, listed
from assay_shared.privacy import ANONYMIZERS
from assay_shared.suite import Dataset
from assay_shared.validation import validate
from assay_workers.cleaners.whole_file import clean_whole_file
from assay_workers.data.guess import UnclearColumnsError, guess_columns
from assay_workers.data.labels import label_names
from assay_workers.data.notes import twins_of_label
from assay_workers.data.splits import make_splits
from assay_workers.data.tables import Table, Tables
from assay_workers.data.write_back import write_back
from assay_workers.files.storage import ending, unquoted
from assay_workers.files.write import check_writable, implies_fasttext, write_table
from assay_workers.plugins import Plugin
from assay_workers.registry import CLEANERS

if TYPE_CHECKING:
    from assay.runs.coordinator import OnProgress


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
    ) -> Cleaned:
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


@checked
def clean(
    data: Data,
    output: str | PathLike[str] | None = None,
    *,
    text: str | Sequence[str] | None = None,
    label: str | None = None,
    id: str | None = None,
    cleaner: str = "evidence",
    options: Mapping[str, JsonValue] | None = None,
    single_label: bool = False,
    redact: str | Sequence[str] | None = None,
    drop: str | Sequence[str] | None = None,
    keep: str | Sequence[str] | None = None,
    on_progress: OnProgress | None = None,
) -> Cleaned:
    """Clean `data`. With `output`, write the kept rows there and the changes beside them.

    Columns that are not named are guessed. `options` are the cleaner's; `none` only converts.
    An anonymizer refuses other columns with personal data, unless `redact`, `drop` or `keep`
    names them, and tells `on_progress` how far it is.
    """
    target = None if output is None else fspath(output)
    if target is not None:
        check_writable(target)
        refuse_to_replace([data], [target, changes_file(target)])
    with importable([Path()] if ":" in cleaner else []):
        steps = _steps(cleaner, options or {})
        if cleaner in ANONYMIZERS:
            roles = map(as_list, (text, redact, drop, keep, label, id))
            return _anonymize(data, target, steps[0].choice, list(roles), on_progress)
        if redact or drop or keep:
            raise InputError(
                f"--redact, --drop and --keep need one of the cleaners {listed(ANONYMIZERS)}."
            )
        table = read_input(data, "The data", as_list(text) + as_list(label))
        if not steps:
            return _convert(table, target, as_list(text), label, single_label)
        columns = guess_columns(table, as_list(text), label, taken=as_list(id))
        if target:
            check_writable(target, _named_for(target, table.rows, columns.text).columns)
        dataset = Dataset(
            name="data", text=columns.text, label=columns.label, id=id, single_label=single_label
        )
        splits = make_splits(Tables(table), dataset)
        decided = clean_whole_file(splits.train, steps)
    cleaned = Cleaned.of(table, dataset, splits.train, decided, [str(columns), *splits.notes])
    return _written(cleaned, target, columns.text)


def changes_file(output: str) -> str:
    """`cleaned.changes.csv` for `cleaned.parquet` or `cleaned.csv.gz`."""
    return f"{output[: output.lower().rindex(ending(output))]}.changes.csv"


def _steps(cleaner: str, options: Mapping[str, JsonValue]) -> list[Plugin]:
    if reserved := {"name", "steps", "as"} & options.keys():
        raise InputError(f"{min(reserved)!r} is no option of a cleaner here. Use it in a suite.")
    try:
        choice = validate(Choice, {"name": cleaner, **options})
        CLEANERS.require_one_meaning(choice)
        return CLEANERS.resolve(choice)
    except SuiteError as error:
        raise InputError(f"--cleaner {cleaner}: {error.with_place()}") from None


def _anonymize(
    data: Data,
    target: str | None,
    step: Choice,
    columns: list[list[str]],
    on_progress: OnProgress | None,
) -> Cleaned:
    from assay.anonymizing.lending import require_usable, tools_for
    from assay.anonymizing.table import Anonymization, Roles

    options, roles = validate(ANONYMIZERS[step.name], step.options), Roles(*columns)
    require_usable(options)
    with unquoted():
        table = read_input(data, "The data", [name for names in roles for name in names])
    work = Anonymization(table, roles, options, on_progress or (lambda progress: None))
    if target:
        check_writable(target, _named_for(target, work.rows, work.roles.text).columns)
    with tools_for(options) as tools:
        return _written(Cleaned(*work.run(tools)), target, work.roles.text)


def _written(cleaned: Cleaned, target: str | None, text: Sequence[str]) -> Cleaned:
    if target:
        write_table(_named_for(target, cleaned.rows, text), target)
        write_table(cleaned.changes, changes_file(target), for_spreadsheet=True)
    return cleaned


def _convert(
    table: Table, target: str | None, text: list[str], label: str | None, single_label: bool
) -> Cleaned:
    """It needs no columns, but where they are clear, multi-label data is refused as elsewhere."""
    rows = table.rows
    with suppress(UnclearColumnsError):
        columns = guess_columns(table, text, label)
        label_names(rows[columns.label], single_label)
        rows = _named_for(target, rows, columns.text) if target else rows
    if target:
        write_table(rows, target)
    return Cleaned(table.rows, pl.DataFrame(schema=["row", "action", "reason"]), [])


def _named_for(target: str, rows: pl.DataFrame, text: Sequence[str]) -> pl.DataFrame:
    """fastText has no header, so its two columns are known by their role."""
    if implies_fasttext(target) and rows.width == 2 and len(text) == 1:
        return rows.rename(lambda name: "text" if name == text[0] else "label")
    return rows
