"""Reading a panel's file and its datasets."""

from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import polars as pl

from assay_shared.errors import InputError, SuiteError, under
from assay_shared.fluency.panels import Panel, PanelDataset, Shipped
from assay_shared.paths import expanded
from assay_shared.suite_file import SuiteFile
from assay_shared.validation import validate
from assay_workers.data.catalog import Shelf
from assay_workers.data.hub import download
from assay_workers.data.local import read_file, read_local
from assay_workers.data.tables import Tables, choose_splits
from assay_workers.fluency.panels.rows import as_cases, pinned_rows

_SHELF = Shelf({}, lambda dataset, splits: (choose_splits(dataset, splits)[0], None), "file")


@dataclass(frozen=True)
class PanelSet:
    name: str
    weight: float
    checksum: str
    """Of what was read. It has been verified if the panel gives one."""
    cases: pl.DataFrame


def read_panel(panel: str, folder: Path, data_dir: Path | None) -> list[PanelSet]:
    """A shipped panel by its name, or a file that is relative to `folder`.

    A dataset with the name of one in the panel that is extended takes its place, unread.
    """
    file, content = _open(panel, folder)
    sources = [*([_open(content.extends, folder)] if content.extends else []), (file, content)]
    entries = {
        spec.name: (source, place, spec)
        for source, listed in sources
        for place, spec in enumerate(listed.datasets)
    }
    if not any(spec.weight for *_, spec in entries.values()):
        raise InputError(f"{file.path}: every weight is 0. Give a dataset a higher one.")
    found = []
    for source, place, spec in entries.values():
        with source.located(), under("datasets", place):
            found.append(_read_dataset(spec, source.path.parent, data_dir))
    return found


def _open(panel: str, folder: Path) -> tuple[SuiteFile, Panel]:
    shipped = Path(__file__).with_name(f"{panel}.yaml") if panel in get_args(Shipped) else None
    file = SuiteFile.read(shipped or folder / expanded(panel), "panel", "`datasets:`")
    with file.located():
        content = validate(Panel, file.content)
        names = set()
        for place, spec in enumerate(content.datasets):
            if spec.name in names:
                raise SuiteError(f"{spec.name!r} is listed twice. Rename one.", "datasets", place)
            names.add(spec.name)
    return file, content


def _read_dataset(spec: PanelDataset, folder: Path, data_dir: Path | None) -> PanelSet:
    try:
        tables = _tables(spec, folder, data_dir)
    except InputError as error:
        if spec.obtain is None:
            raise
        cause = f" ({error})" if spec.file or spec.hub or _has_copy(spec, data_dir) else ""
        raise InputError(f"{spec.name} is not at hand{cause}. {spec.obtain}") from None
    rows, checksum = pinned_rows(tables.train, spec, tables.class_order)
    if spec.checksum not in (None, checksum):
        raise SuiteError(
            f"The content of {tables.train.name} has the checksum {checksum}, not {spec.checksum}. "
            "Restore the data or, to accept it, give this checksum in a panel of your own.",
            "checksum",
        )
    return PanelSet(spec.name, spec.weight, checksum, as_cases(rows, spec))


def _has_copy(spec: PanelDataset, data_dir: Path | None) -> bool:
    return data_dir is not None and (data_dir / (spec.source or spec.name)).exists()


def _tables(spec: PanelDataset, folder: Path, data_dir: Path | None) -> Tables:
    if spec.file:
        columns = [spec.text, spec.rating, spec.chosen, spec.rejected]
        with under("file"):
            return Tables(read_file(spec.file, folder, list(filter(None, columns))))
    dataset = spec.as_dataset(name=spec.source or spec.name, label=spec.rating or spec.chosen)
    return read_local(dataset, folder, data_dir, _SHELF) or download(dataset, _SHELF)
