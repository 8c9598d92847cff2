"""Datasets that need no download: the user's own files, and the folder ASSAY_DATA_DIR."""

import re
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import polars as pl
from pydantic import TypeAdapter, ValidationError

from assay_shared.errors import InputError, SuiteError, suggest, under
from assay_shared.paths import expanded
from assay_shared.suite import Dataset
from assay_workers.data.catalog import TRAINING, Shelf, with_catalog_defaults
from assay_workers.data.columns import column
from assay_workers.data.hub import HUB_ID
from assay_workers.data.review import ROW
from assay_workers.data.tables import Table, Tables
from assay_workers.files.huggingface import label_name
from assay_workers.files.read import read_table

_SPLIT_ENDING = ".jsonl.gz"


def read_local(
    dataset: Dataset, folder: Path, data_dir: Path | None, shelf: Shelf = TRAINING
) -> Tables | None:
    """The dataset's tables, or None if it is to come from the Hub."""
    if dataset.train:
        return _read_own_files(dataset, dataset.train, folder)
    if data_dir:
        if not data_dir.is_dir():
            raise InputError(
                f"ASSAY_DATA_DIR is {data_dir}, which is not a folder. "
                f"Set it to one that holds <name>/<split>{_SPLIT_ENDING}, or unset it."
            )
        copy = data_dir.joinpath(*filter(None, _place_of_copy(dataset, shelf)))
        if any(copy.glob(f"*{_SPLIT_ENDING}")):
            return _read_copy(with_catalog_defaults(dataset, shelf), copy, shelf)
    if dataset.hub and not re.fullmatch(HUB_ID, dataset.hub):
        raise SuiteError(f"{dataset.hub!r} is not a Hub id, such as 'SetFit/sst2'.", "hub")
    if not (dataset.hub or dataset.name in shelf.catalog or re.fullmatch(HUB_ID, dataset.name)):
        copies = (
            [path.parent.name for path in data_dir.glob(f"*/*{_SPLIT_ENDING}")] if data_dir else []
        )
        advice = suggest(dataset.name, [*shelf.catalog, *sorted(copies)])
        raise InputError(
            f"Unknown dataset {dataset.name!r}. {advice} "
            f"For your own file give `name` and `{shelf.file_key}`; "
            "for the Hub, an id such as 'SetFit/sst2'; for a folder of datasets, ASSAY_DATA_DIR."
        )
    return None


def read_file(location: str, folder: Path, columns: list[str]) -> Table:
    """Read a URL, or a path that is relative to `folder`."""
    if "://" in location:
        name = PurePosixPath(urlsplit(location).path).name
        return Table(name, read_table(location, expected=columns))
    path = folder / expanded(location)
    return Table(path.name, read_table(str(path), expected=columns))


def _place_of_copy(dataset: Dataset, shelf: Shelf) -> tuple[str | None, ...]:
    """A name that the suite coined stands for all that it says. Any other is only a part."""
    if dataset.hub and dataset.name not in (dataset.hub, *shelf.catalog):
        return (dataset.name,)
    return dataset.hub or dataset.name, dataset.config, dataset.revision


def _read_own_files(dataset: Dataset, train: str, folder: Path) -> Tables:
    columns = [*dataset.text, *filter(None, [dataset.label])]

    def read(location: str, *place: str, columns: list[str] = columns) -> Table:
        with under(*place):
            return read_file(location, folder, columns)

    return Tables(
        read(train, "train"),
        read(dataset.test, "test") if dataset.test else None,
        {name: read(file, "versions", name) for name, file in dataset.versions.items()},
        read(dataset.reviewed, "reviewed", columns=[ROW]) if dataset.reviewed else None,
    )


def _read_copy(dataset: Dataset, copy: Path, shelf: Shelf) -> Tables:
    files = {path.name.removesuffix(_SPLIT_ENDING): path for path in copy.glob(f"*{_SPLIT_ENDING}")}
    classes = _class_names(copy / "classes.json")

    def read(split: str) -> Table:
        rows = read_table(str(files[split]))
        if classes and dataset.label:
            label = column(Table(dataset.name, rows), dataset.label, "label")
            if label.dtype.is_integer():
                rows = rows.with_columns(label_name(pl.col(label.name), classes))
        return Table(f"{dataset.name} ({split})", rows)

    train, test = shelf.choose_splits(dataset, sorted(files))
    return Tables(read(train), read(test) if test else None, class_order=classes)


def _class_names(path: Path) -> list[str]:
    try:
        return TypeAdapter(list[str]).validate_json(path.read_bytes()) if path.exists() else []
    except ValidationError:
        raise InputError(f"{path} must be a JSON list of the classes' names.") from None
