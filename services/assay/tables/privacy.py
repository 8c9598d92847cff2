"""What anonymizers made of each row. It is in artifacts, so only a run's own store has it."""

from pathlib import Path

import polars as pl

from assay_shared.artifacts import ArtifactStore

BY_ROW = "privacy_row"

_DRAW = ["run_id", "dataset", "defects", "cleaner", "seed"]


def by_row(records: pl.LazyFrame, store: ArtifactStore, scratch: Path) -> dict[str, pl.LazyFrame]:
    """The tables that `privacy` records name, as one. Until it is written, they wait on disk."""
    parts = []
    for *draw, name in records.select(*_DRAW, "table").collect().iter_rows():
        (scratch / name).write_bytes(store.get(name))
        keys = pl.DataFrame([draw], _DRAW, orient="row").lazy()
        parts.append(keys.join(pl.scan_parquet(scratch / name, glob=False), how="cross"))
    return {BY_ROW: pl.concat(parts)} if parts else {}
