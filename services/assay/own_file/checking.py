"""From one file to a verdict, a report and a cleaned file, with no suite to write."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import polars as pl

from assay.arguments import checked
from assay.output.outcome import Outcome
from assay.own_file.cleaning import Cleaned
from assay.own_file.implied_suite import CLEANER, ImpliedSuite
from assay.own_file.inputs import Data, location_of, refuse_to_replace
from assay.runs.coordinator import Coordinator, OnProgress
from assay.runs.launch import Launch
from assay_shared.choice import Choice
from assay_shared.errors import InputError
from assay_shared.records.cleaning import DatasetRecord, DisputeRecord
from assay_shared.results import Verdict
from assay_shared.suite import Dataset
from assay_workers.cleaners.whole_file import clean_whole_file
from assay_workers.data.guess import Columns
from assay_workers.data.tables import Table
from assay_workers.execution.reporting import read_history
from assay_workers.execution.site import Site
from assay_workers.files.storage import ending
from assay_workers.files.write import encode_table
from assay_workers.models.panel import require_room
from assay_workers.registry import CLEANERS
from assay_workers.studies.cleaning.planning import make_plan

_CHANGES_FILE = "cleaned.changes.csv"
_KEPT_ENDINGS = (
    ".csv",
    ".tsv",
    ".json",
    ".jsonl",
    ".ndjson",
    ".parquet",
    ".arrow",
    ".feather",
    ".xlsx",
)
_ADVICE: dict[Verdict, str] = {
    "helped": "Use {}: it trains a better model.",
    "no_harm": "{} is safe to use, but was not shown to train a better model.",
    "harmed": "Do not use {}: it trains a worse model.",
    "inconclusive": "Keep your file for now: {} was not shown to be safe.",
}


@dataclass(frozen=True, repr=False)
class Checked(Outcome):
    columns: Columns
    verdict: Verdict
    advice: str
    cleaned: Cleaned | None
    """The whole file cleaned, held-out rows too. None when two versions were compared."""

    def _closing_lines(self) -> list[str]:
        summary = [repr(self.cleaned)] if self.cleaned else []
        return [*summary, self.advice, *super()._closing_lines()]


@checked
def check(
    data: Data,
    *,
    text: str | Sequence[str] | None = None,
    label: str | None = None,
    id: str | None = None,
    group: str | None = None,
    time: str | None = None,
    single_label: bool = False,
    test: Data | None = None,
    against: Data | None = None,
    reviewed: Data | None = None,
    output: str | PathLike[str] | None = None,
    overwrite: bool = False,
    row_text: bool = True,
    on_progress: OnProgress | None = None,
) -> Checked:
    """Would cleaning `data` train a better model? With `against`: does that version of it?

    Columns that are not named are guessed. Without `test`, a fifth of the rows are held out.
    """
    others = {"test": test, "against": against, "reviewed": reviewed}
    inputs = {"train": data} | {role: one for role, one in others.items() if one is not None}
    keys = {"text": text, "label": label, "id": id, "group": group, "time": time}
    implied = ImpliedSuite(inputs, keys | {"single_label": single_label}, row_text)
    table = implied.tables.train
    if not implied.version:
        _require_room_to_clean(table.rows.get_column(implied.columns.label))
    coordinator = Coordinator.new(table.name, output)
    folder = coordinator.folder
    suite, files = implied.suite(folder.path), implied.files(folder.path)

    cleaned_file = f"cleaned{_cleaned_ending(data, table.rows)}"
    names = [*files] if implied.version else [*files, cleaned_file, _CHANGES_FILE]
    folder.require_free(overwrite=overwrite, also=names)
    refuse_to_replace(list(inputs.values()), [str(folder.path / name) for name in names])

    cleaned = None
    with Site.opened(coordinator.settings) as site:
        plan = make_plan(suite, Path(), coordinator.settings, site.store, given=implied.tables)
        coordinator.create(site, suite, plan, Launch(by_check=True))
        outcome: Outcome = coordinator.follow(site, on_progress)
        if not outcome.results.datasets:
            raise InputError(outcome.results.failures[0].error)
        if outcome.ok and not implied.version:
            cleaned = _clean(site, coordinator.run_id, table, suite.datasets[0])
            files[cleaned_file] = encode_table(cleaned.rows, cleaned_file)
            files[_CHANGES_FILE] = encode_table(
                cleaned.changes, _CHANGES_FILE, for_spreadsheet=True
            )
    folder.write(files.items())

    verdict = outcome.results.headlines[0].verdict if outcome.ok else "inconclusive"
    advice = _ADVICE[verdict].format(implied.version or folder.path / cleaned_file)
    if cleaned and cleaned.changes.is_empty():
        advice = "Keep your file: there was nothing to clean."
    if test is not None and verdict == "harmed":
        advice += " That takes the labels of the test file to be right."
    return Checked(outcome.results, outcome.folder, implied.columns, verdict, advice, cleaned)


def _require_room_to_clean(labels: pl.Series) -> None:
    """The cleaner would refuse too, but only once the baseline had been trained."""
    classes = labels.n_unique()
    if classes <= len(labels) / 2:  # Or they are not classes, which has its own message.
        require_room(len(labels), classes)


def _cleaned_ending(data: Data, rows: pl.DataFrame) -> str:
    """The file's own, if that names a format for any table; else one that keeps its types."""
    own = ending(location_of(data) or "")
    if own in _KEPT_ENDINGS:
        return own
    return ".csv" if own and set(rows.dtypes) == {pl.String} else ".parquet"


def _clean(site: Site, run_id: str, table: Table, dataset: Dataset) -> Cleaned:
    """The run has cleaned the whole file already if it held rows out, to hear which it disputes."""
    history = read_history(site, run_id)
    [facts], disputes = history.of(DatasetRecord), history.of(DisputeRecord)
    labelled = site.store.get_table(facts.train.file)
    if disputes and disputes[0].decisions:
        decided = site.store.get_table(disputes[0].decisions)
    else:
        decided = clean_whole_file(labelled, CLEANERS.resolve(Choice.of(CLEANER)))
    return Cleaned.of(table, dataset, labelled, decided, notes=[])
