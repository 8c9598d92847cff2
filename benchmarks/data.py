"""What the benchmarks run on: public datasets from ASSAY_DATA_DIR, or generated stand-ins."""

import gzip
import tempfile
from functools import cache
from pathlib import Path

import polars as pl

from assay_shared.settings import Settings
from benchmarks.generate import generate_rows

# Training rows, classes and words a row.
_SHAPES = {"ag_news": (30_000, 4, 38), "imdb": (6_000, 2, 230), "banking77": (10_000, 77, 12)}

_scratch = tempfile.TemporaryDirectory(prefix="assay-bench-")


def scratch() -> Path:
    """A new, empty folder, which is removed at exit."""
    return Path(tempfile.mkdtemp(dir=_scratch.name))


def public_folder(name: str) -> Path | None:
    root = Settings.read().data_dir
    return (root / name).resolve() if root and (root / name).is_dir() else None


def title(name: str) -> str:
    return name if public_folder(name) else f"rows generated like {name}"


@cache
def folder_of(name: str) -> Path:
    """With train.jsonl.gz and test.jsonl.gz, whose labels are numbers."""
    if public := public_folder(name):
        return public
    folder = scratch() / name
    folder.mkdir()
    count, classes, words = _SHAPES[name]
    for seed, (split, size) in enumerate({"train": count, "test": 4_000}.items()):
        rows = generate_rows(size, classes, seed, words).with_columns(pl.col("label").to_physical())
        (folder / f"{split}.jsonl.gz").write_bytes(gzip.compress(rows.write_ndjson().encode(), 1))
    return folder


def read_split(name: str, split: str) -> pl.DataFrame:
    rows = pl.read_ndjson(folder_of(name) / f"{split}.jsonl.gz")
    classes = pl.Enum(rows["label"].unique().sort().cast(pl.String))
    return rows.select("text", pl.col("label").cast(pl.String).cast(classes))
