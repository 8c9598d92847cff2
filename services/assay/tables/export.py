"""Writing the tables. They are made in a scratch folder, and moved in only once all are whole."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import filterfalse
from pathlib import Path
from typing import Any, Literal, get_args

import polars as pl
from pydantic import TypeAdapter, ValidationError

from assay.output.folder import OutputFolder, hash_file
from assay.output.measurements import batches, line_models, line_type, problem_in
from assay.tables.analysis import ANALYSIS_TABLES, analysis_tables
from assay.tables.columns import Flattener
from assay.tables.privacy import BY_ROW, by_row
from assay_shared.artifacts import ArtifactStore
from assay_shared.errors import InputError, listed
from assay_shared.records import SCHEMA_VERSION
from assay_workers.files.write import inert_in_spreadsheets

Format = Literal["parquet", "csv", "jsonl"]

MANIFEST = "manifest.json"

_CACHED_RECORDS = 128  # So few stay in the processor's cache while each column is read from them.


def table_files() -> list[str]:
    """All that an export may have written, in any format."""
    names = (*line_models(), *ANALYSIS_TABLES, BY_ROW)
    return [MANIFEST, *(f"{name}.{format}" for name in names for format in get_args(Format))]


def write_tables(
    lines: Iterable[bytes],
    source: str,
    folder: OutputFolder,
    format: Format = "parquet",
    store: ArtifactStore | None = None,
) -> dict[str, int]:
    """Returns the number of rows in each table. `source` is what an error calls the lines."""
    with folder.scratch() as scratch:
        records, run_ids = _read(lines, source, scratch)
        _require_each_once(records["run"], source)
        tables = records | analysis_tables(records)
        if store and records["seal"].collect().is_empty():  # An import brings no artifacts.
            tables |= by_row(records["privacy"], store, scratch)
        files = {name: scratch / f"{name}.{format}" for name in tables}
        pl.collect_all([_sink(tables[name], files[name]) for name in tables], engine="streaming")
        entries = {name: _entry(tables[name], files[name]) for name in tables}
        manifest = {
            "schema_version": SCHEMA_VERSION,
            "format": format,
            "run_ids": sorted(run_ids),
            "records": sum(entries[name]["rows"] for name in records),
            "tables": entries,
        }
        (scratch / MANIFEST).write_text(json.dumps(manifest, indent=1), "utf-8")
        drafts = [*files.values(), scratch / MANIFEST]
        folder.replace_with(drafts)
    # Tables in another format, which the manifest no longer lists, may be of another run.
    folder.delete(set(table_files()) - {draft.name for draft in drafts})
    return {name: entry["rows"] for name, entry in entries.items()}


def _read(
    lines: Iterable[bytes], source: str, scratch: Path
) -> tuple[dict[str, pl.LazyFrame], set[str]]:
    """Each batch but the last waits on disk."""
    spilled: dict[str, list[Path]] = defaultdict(list)
    latest: Mapping[str, pl.DataFrame] = {}
    run_ids, number = set(), 1
    for batch in batches(lines):
        for name, table in latest.items():
            spilled[name].append(scratch / f"{name}-{number}.part")
            table.write_ipc(spilled[name][-1], compression="lz4")
        latest = _flattened(batch, number, source)
        run_ids |= {run_id for table in latest.values() for run_id in table["run_id"].unique()}
        number += len(batch)
    if not run_ids:
        raise InputError(f"{source} has no records.")
    tables = {}
    for name, model in line_models().items():
        last = (latest[name] if name in latest else Flattener(model).table()).lazy()
        parts = spilled[name]
        tables[name] = pl.concat([pl.scan_ipc(parts, glob=False), last]) if parts else last
    return tables, run_ids


def _require_each_once(runs: pl.LazyFrame, source: str) -> None:
    """A run that has ended has one `run` record. Its seeds and its costs would count twice."""
    ids = runs.select("run_id").collect().to_series()
    if repeated := sorted(set(ids.filter(ids.is_duplicated()))):
        raise InputError(
            f"{source} holds run {listed(repeated)} more than once. Join each run's file only once."
        )


def _flattened(lines: list[bytes], first_number: int, source: str) -> dict[str, pl.DataFrame]:
    try:
        return _by_type(list(filterfalse(bytes.isspace, lines)))
    except (ValidationError, OverflowError, TypeError) as error:
        if half := len(lines) // 2:  # Narrow it down to the first line that fails alone.
            _flattened(lines[:half], first_number, source)
            _flattened(lines[half:], first_number + half, source)
            raise
        problem = "A number or a time is out of range."
        if isinstance(error, ValidationError):
            problem = problem_in(error)
        raise InputError(
            f"{source}, line {first_number}: {problem} No table was written. Copy the file again "
            "or, if a newer Assay wrote it, upgrade this one."
        ) from None


def _by_type(lines: list[bytes]) -> dict[str, pl.DataFrame]:
    flatteners: dict[str, Flattener] = {}
    validate = _adapter().validator.validate_json
    for start in range(0, len(lines), _CACHED_RECORDS):
        records = defaultdict(list)
        for line in lines[start : start + _CACHED_RECORDS]:
            record = validate(line, strict=True)
            records[record.record_type].append(record)
        for name, own in records.items():
            if name not in flatteners:
                flatteners[name] = Flattener(line_models()[name])
            flatteners[name].add(own)
    return {name: flattener.table() for name, flattener in flatteners.items()}


@cache
def _adapter() -> TypeAdapter[Any]:
    return TypeAdapter(line_type())


def _sink(table: pl.LazyFrame, path: Path) -> pl.LazyFrame:
    if path.suffix == ".parquet":
        return table.sink_parquet(path, lazy=True)
    if path.suffix == ".jsonl":
        return table.sink_ndjson(path, lazy=True)
    inert = table.map_batches(inert_in_spreadsheets, streamable=True)
    return inert.sink_csv(path, include_bom=True, lazy=True)


def _entry(table: pl.LazyFrame, path: Path) -> dict[str, Any]:
    return {
        "file": path.name,
        "rows": table.select(pl.len()).collect().item(),
        "bytes": path.stat().st_size,
        "sha256": hash_file(path),
        "columns": {name: str(kind.base_type()) for name, kind in table.collect_schema().items()},
    }
