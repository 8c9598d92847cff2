"""What people hand to `check` and `clean`: a file, a frame or a Hugging Face dataset."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from assay_shared.errors import InputError
from assay_shared.paths import resolved
from assay_workers.data.local import read_file
from assay_workers.data.tables import Table
from assay_workers.files.huggingface import from_dataset
from assay_workers.files.storage import QuotingError

if TYPE_CHECKING:
    import datasets
    import pandas

type Data = str | os.PathLike[str] | pl.DataFrame | pandas.DataFrame | datasets.Dataset


def location_of(data: Data) -> str | None:
    return os.fspath(data) if isinstance(data, str | os.PathLike) else None


def read_input(data: Data, name: str, columns: Sequence[str]) -> Table:
    """`name` is for data that has no file name."""
    if (location := location_of(data)) is not None:
        return read_file(location, Path(), list(columns))
    if isinstance(data, pl.DataFrame):
        return Table(name, data)

    import datasets
    import pandas

    if isinstance(data, datasets.Dataset):
        return Table(name, from_dataset(data))
    if isinstance(data, pandas.DataFrame):
        try:
            return Table(name, pl.from_pandas(data, include_index=any(data.index.names)))
        except (ValueError, TypeError, NotImplementedError) as error:
            remedy = "Give each column one name and one plain type"
            raise QuotingError(f"{remedy}: {error}", f"{remedy}.") from None
    raise InputError(
        f"{name}: Give a path, a polars or pandas frame or a datasets.Dataset, "
        f"not {type(data).__name__}."
    )


def refuse_to_replace(inputs: Sequence[Data | None], outputs: Sequence[str]) -> None:
    """Compare the files themselves, so that a link or another spelling does not get through."""
    for location in filter(None, (location_of(data) for data in inputs if data is not None)):
        for output in outputs:
            source, target = (resolved(name.removeprefix("file://")) for name in (location, output))
            same = all(map(os.path.exists, (source, target))) and source.samefile(target)
            if same or location == output or source in target.parents:
                raise InputError(f"{target.name} would replace the input. Choose another --output.")


def as_list(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())
