"""From a suite's dataset to the unit that prepares it."""

from collections.abc import Callable
from contextlib import nullcontext

from assay_shared.artifacts import ArtifactStore
from assay_shared.cleaning.suite import Suite
from assay_shared.errors import InputError, SuiteError
from assay_shared.suite import Dataset
from assay_shared.validation import validate
from assay_workers.data.catalog import with_catalog_defaults
from assay_workers.data.hub import hub_origin
from assay_workers.data.splits import make_splits
from assay_workers.data.tables import Table, Tables
from assay_workers.files.read import find_column
from assay_workers.files.storage import unquoted
from assay_workers.studies.cleaning.plan import PlannedDataset
from assay_workers.studies.cleaning.prepare import Prepare

DEFAULT_HOLDOUT = 0.2

Read = Callable[[Dataset], Tables | None]
"""Gives a dataset's tables, unless a worker is to fetch them from the Hub."""


def plan_dataset(
    dataset: Dataset,
    suite: Suite,
    seeds: list[int],
    read: Read,
    store: ArtifactStore,
    *,
    is_private: bool,
) -> PlannedDataset:
    inherited = {
        "row_limit": suite.row_limit,
        "row_offset": suite.row_offset,
        "sampling": suite.sample.sampling,
    }
    unsaid = {key: value for key, value in inherited.items() if getattr(dataset, key) is None}
    dataset = dataset.model_copy(update=unsaid)
    reading = unquoted if is_private else nullcontext
    with reading():
        tables = read(dataset)
    dataset = with_catalog_defaults(dataset)
    if tables and is_private:
        dataset = _for_anonymizers(dataset, tables.train)
    if not (dataset.label or is_private):
        raise SuiteError("Without labels, only an anonymizer such as redact is measured.", "label")
    if tables and not dataset.label:
        tables = Tables(tables.train)
    if tables:
        origin = ", ".join(table.name for table in (tables.train, tables.test) if table)
    else:
        origin = hub_origin(dataset)
    with reading():
        source = make_splits(tables, dataset).store(store) if tables else dataset
    prepare = Prepare(
        serves=[dataset.name],
        dataset=dataset.name,
        source=source,
        holdout=dataset.holdout or DEFAULT_HOLDOUT,
        train_rows=suite.sample.train_rows,
        test_rows=suite.sample.test_rows,
        sampling=dataset.sampling or "proportional",
        seeds=seeds,
        protocol=suite.protocol,
        has_labels=bool(dataset.label),
    )
    held_out_of_own_file = bool(dataset.train and dataset.label and not dataset.test)
    return PlannedDataset(origin=origin, prepare=prepare, doubt_test_labels=held_out_of_own_file)


def _for_anonymizers(dataset: Dataset, table: Table) -> Dataset:
    """Where the suite does not say, a column `spans` is gold and no column `label` is no labels."""
    found: dict[str, str | None] = {}
    if "label" not in dataset.model_fields_set and not _has_column(table, dataset.label):
        found["label"] = None
    if "spans" not in dataset.model_fields_set and _has_column(table, "spans"):
        found["spans"] = "spans"
    return validate(Dataset, dataset.model_dump(exclude_unset=True) | found)


def _has_column(table: Table, name: str) -> bool:
    try:
        find_column(table.rows.columns, name)
    except InputError:
        return False
    return True
