"""The study's tables and model folders, into the artifact store and out of it."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from assay_shared.artifacts import ArtifactStore
from assay_shared.fluency.panels import MAX_PANEL_ROWS
from assay_shared.records.fluency import Cases, Texts
from assay_workers.fluency.cases import capped, texts_of

_CAP_SEED = 1
"""Not the suite's, so that pilots are measured on the same rows whatever their seeds."""


def store_texts(table: pl.DataFrame, store: ArtifactStore) -> Texts:
    return Texts(table=store.put_table(table), rows=len(table))


def store_cases(
    cases: pl.DataFrame, max_rows: int | None, store: ArtifactStore, **facts: Any
) -> Cases:
    cases = capped(cases, max_rows or MAX_PANEL_ROWS, _CAP_SEED)
    return Cases(table=store.put_table(cases), texts=store_texts(texts_of([cases]), store), **facts)


def joined(tables: Iterable[str], store: ArtifactStore) -> pl.DataFrame:
    return pl.concat(map(store.get_table, tables))


def tally(names: pl.Series) -> dict[str, int]:
    return dict(sorted(names.drop_nulls().value_counts().iter_rows()))


def store_folder(folder: Path, store: ArtifactStore) -> dict[str, str]:
    """No file is stored as JSON, in which `assay prune` would look for the names of others."""
    files = sorted(filter(Path.is_file, folder.iterdir()))
    return {path.name: store.put(path.read_bytes(), "model") for path in files}


@contextmanager
def as_folder(files: Mapping[str, str], store: ArtifactStore) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        for name, artifact in files.items():
            Path(folder, name).write_bytes(store.get(artifact))
        yield Path(folder)
