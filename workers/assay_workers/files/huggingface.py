"""Hugging Face datasets, in memory or saved with `save_to_disk`."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import polars as pl

from assay_shared.errors import InputError
from assay_workers.files import limits, storage
from assay_workers.files.columns import quoted

if TYPE_CHECKING:
    import datasets


def from_dataset(dataset: datasets.Dataset) -> pl.DataFrame:
    """The rows, with each ClassLabel as its name, or null where it is -1."""
    table = pl.DataFrame(dataset.with_format("arrow")[:])
    return _with_label_names(table, dataset.features.to_dict())


def read_saved_dataset(folder: str) -> pl.DataFrame:
    """Read from the files themselves: `datasets` takes a second to import, and globs names."""
    if splits := _listing(folder, "dataset_dict.json").get("splits"):
        if len(splits) > 1:
            folders = [f"{storage.shown(folder).rstrip('/')}/{split}" for split in splits]
            raise InputError(
                f"It holds the splits {quoted(splits)}. Name one's folder: {', '.join(folders)}."
            )
        folder = f"{folder}/{splits[0]}"
    shards = _listing(folder, "state.json").get("_data_files")
    if not shards:
        raise InputError("It is a folder, but not a saved Hugging Face dataset. Name a file in it.")
    tables, size = [], 0
    for shard in shards:
        with storage.naming(shard["filename"]):
            data = storage.load(f"{folder}/{shard['filename']}")
        limits.check_bytes(size := size + len(data), limits.MAX_BYTES)
        tables.append(read_arrow(data))
    features = _listing(folder, "dataset_info.json").get("features", {})
    return _with_label_names(pl.concat(tables), features)


def read_arrow(data: bytes) -> pl.DataFrame:
    """A file or a stream. pyarrow checks damaged data, on which polars may abort the process."""
    from pyarrow import ipc

    table = (ipc.open_file if data.startswith(b"ARROW1") else ipc.open_stream)(data).read_all()
    table.validate(full=True)
    limits.check_shape(*table.shape)
    return pl.DataFrame(table)


def _listing(folder: str, name: str) -> Any:
    location = f"{folder}/{name}"
    return json.loads(storage.load(location)) if storage.exists(location) else {}


def _with_label_names(table: pl.DataFrame, features: Mapping[str, Any]) -> pl.DataFrame:
    for column, feature in features.items():
        match feature:
            case {"_type": "ClassLabel", "names": names}:
                table = table.with_columns(label_name(pl.col(column), names))
            case {"feature": {"_type": "ClassLabel", "names": names}}:
                table = table.with_columns(
                    pl.col(column).list.eval(label_name(pl.element(), names))
                )
    return table


def label_name(label: pl.Expr, names: list[str]) -> pl.Expr:
    by_number = {-1: None, **dict(enumerate(names))}  # The Hub marks a hidden label with -1.
    return label.replace_strict(by_number, default=label.cast(pl.String), return_dtype=pl.String)
