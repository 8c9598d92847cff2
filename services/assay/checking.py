"""From one file to a verdict, a report and a cleaned file, with no suite to write."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
import yaml

from assay.cleaning import Cleaned
from assay.coordinator import Coordinator, OnProgress, Outcome
from assay.inputs import Data, as_list, location_of, read_input, refuse_to_replace
from assay_shared.choice import Choice
from assay_shared.errors import InputError
from assay_shared.records import DisputeRecord
from assay_shared.results import Verdict
from assay_shared.suite import Dataset, Suite
from assay_shared.validation import validate
from assay_workers.cleaners.whole_file import clean_whole_file
from assay_workers.data.guess import Columns, guess_columns
from assay_workers.data.splits import StoredSplits
from assay_workers.data.tables import Table, Tables
from assay_workers.execution.advance import read_history
from assay_workers.execution.site import Site
from assay_workers.files.storage import ending, shown
from assay_workers.files.write import encode_table
from assay_workers.registry import CLEANERS
from assay_workers.studies.cleaning.planning import make_plan

# Seeds derive from the dataset's name, so it must not change with the file's.
_DATASET = "your data"
_CLEANER = "evidence"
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


def check(
    data: Data,
    *,
    text: str | Sequence[str] = (),
    label: str | None = None,
    id: str | None = None,
    group: str | None = None,
    time: str | None = None,
    single_label: bool = False,
    test: "Data | None" = None,
    against: "Data | None" = None,
    reviewed: "Data | None" = None,
    output: str | Path | None = None,
    overwrite: bool = False,
    row_text: bool = True,
    on_progress: OnProgress | None = None,
) -> Checked:
    """Would cleaning `data` train a better model? With `against`: does that version of it?

    Columns that are not named are guessed. Without `test`, a fifth of the rows are held out.
    """
    given = {"train": data, "test": test, "against": against, "reviewed": reviewed}
    inputs = {role: one for role, one in given.items() if one is not None}
    train = read_input(data, "data", as_list(text) + as_list(label))
    columns = guess_columns(train, as_list(text), label, taken=[*filter(None, (id, group, time))])
    tables = {"train": train} | {
        role: read_input(
            one, role, ["row"] if role == "reviewed" else [*columns.text, columns.label]
        )
        for role, one in inputs.items()
        if role != "train"
    }
    coordinator = Coordinator(train.name, output)
    folder = coordinator.folder

    # A frame is saved beside the suite, so that the suite can repeat the run.
    saved = {role: f"{role}.parquet" for role, one in inputs.items() if location_of(one) is None}
    files = {
        role: _from(folder.path, location_of(one) or "") for role, one in inputs.items()
    } | saved
    version = _version_name(tables)
    keys = {"id": id, "group": group, "time": time, "single_label": single_label}
    written = _write_suite(train.name, files, columns, keys, version, row_text)
    suite = validate(Suite, written)

    cleaned_file = f"cleaned{_cleaned_ending(data, train.rows)}"
    names = [
        "suite.yaml",
        *saved.values(),
        *([] if version else [cleaned_file, "cleaned.changes.csv"]),
    ]
    folder.require_free(overwrite=overwrite, also=names)
    refuse_to_replace(list(inputs.values()), [str(folder.path / name) for name in names])

    versions = {version: tables["against"]} if version else {}
    read = Tables(train, tables.get("test"), versions, tables.get("reviewed"))
    with coordinator.open_site() as site:
        plan = make_plan(suite, lambda _: read, site.store)
        outcome = coordinator.run(site, suite, plan, on_progress)
        if not outcome.results.datasets:
            raise InputError(outcome.results.failures[0].error)
        source = plan.datasets[_DATASET].prepare.source
        assert isinstance(source, StoredSplits)
        wanted = outcome.ok and not version
        cleaned = (
            _clean(site, coordinator.run_id, train, suite.datasets[0], source) if wanted else None
        )

    contents = {name: encode_table(tables[role].rows, name) for role, name in saved.items()}
    contents["suite.yaml"] = yaml.safe_dump(written, sort_keys=False, allow_unicode=True).encode()
    if cleaned:
        contents[cleaned_file] = encode_table(cleaned.rows, cleaned_file)
        contents["cleaned.changes.csv"] = encode_table(
            cleaned.changes, "changes.csv", for_spreadsheet=True
        )
    folder.write(contents.items())

    verdict = outcome.results.headlines[0].verdict if outcome.ok else "inconclusive"
    advice = _ADVICE[verdict].format(version or folder.path / cleaned_file)
    if cleaned and cleaned.changes.is_empty():
        advice = "Keep your file: there was nothing to clean."
    if test is not None and verdict == "harmed":
        advice += " That takes the labels of the test file to be right."
    return Checked(outcome.results, outcome.folder, columns, verdict, advice, cleaned)


def _write_suite(
    name: str,
    files: dict[str, str],
    columns: Columns,
    keys: dict[str, Any],
    version: str | None,
    row_text: bool,
) -> dict[str, Any]:
    dataset = {
        "name": _DATASET,
        **{role: file for role, file in files.items() if role != "against"},
    }
    options = {
        "versions": version and {version: files["against"]},
        "text": columns.text,
        "label": columns.label,
    }
    return {
        "suite": name,
        "datasets": [dataset | {key: value for key, value in (options | keys).items() if value}],
        "cleaners": ["none" if version else _CLEANER],
        "probes": ["bag", "linear"],
        "seeds": 10,
        "estimate_noise": True,
        "row_text": row_text,
    }


def _version_name(tables: dict[str, Table]) -> str | None:
    if "against" not in tables:
        return None
    name = tables["against"].name
    return "the other version" if name in ("against", "none", tables["train"].name) else name


def _from(folder: Path, location: str) -> str:
    """A file as a suite in `folder` names it. A URL loses its credentials."""
    if "://" in location:
        return shown(location)
    return os.path.relpath(Path(location).expanduser().resolve(), folder.resolve())


def _cleaned_ending(data: Data, rows: pl.DataFrame) -> str:
    """The file's own, if that names a format for any table; else one that keeps its types."""
    own = ending(location_of(data) or "")
    if own in _KEPT_ENDINGS:
        return own
    return ".csv" if own and set(rows.dtypes) == {pl.String} else ".parquet"


def _clean(
    site: Site, run_id: str, table: Table, dataset: Dataset, source: StoredSplits
) -> Cleaned:
    """The run has cleaned the whole file already if it held rows out, to hear which it disputes."""
    store = site.store
    with site.ledger.transaction() as ledger:
        disputes = read_history(ledger, ledger.run(run_id)).of(DisputeRecord)
    labelled = store.get_table(source.train)
    if disputes and disputes[0].decisions:
        decided = store.get_table(disputes[0].decisions)
    else:
        decided = clean_whole_file(labelled, CLEANERS.resolve(Choice.of(_CLEANER)))
    return Cleaned.of(table, dataset, labelled, decided, notes=[])
