"""What a seal holds, once all of it has been checked. Nothing here writes."""

import io
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import polars as pl

from assay.output.folder import MEASUREMENTS
from assay.output.measurements import line_type
from assay.seals.folder import ROWS, SEAL, Seal, SealedRun, verify
from assay.seals.rows import Rebuilder, WithRows
from assay.seals.scores import Scores
from assay.seals.strict import parse
from assay.studies.front import front
from assay_shared.errors import InputError
from assay_shared.results import RESULTS
from assay_shared.suite_file import STUDIES
from assay_shared.validation import Model
from assay_workers.files.storage import naming

MAX_TABLE_BYTES = 8 * 2**30
"""Of the rebuilt tables together. Each repeats its dataset's ids and classes."""

_EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)
_CLOCK_SKEW = timedelta(days=1)


@dataclass(frozen=True)
class Contents:
    seal: Seal
    report: dict[str, bytes]
    """Rendered here from results.json, so that no page from elsewhere is ever shown."""
    tables: dict[int, pl.DataFrame]
    """By the number of the line of measurements.jsonl that each belongs to."""


def check(files: Mapping[str, bytes]) -> Contents:
    seal = verify(files)
    with naming(SEAL):
        _check_times(seal.run.created_at, seal.provenance.sealed_at)
        if seal.run.study not in STUDIES:
            raise InputError(f"A seal can hold only these studies: {', '.join(STUDIES)}.")
    with naming(RESULTS):
        report = _report(files[RESULTS], seal.run)
    return Contents(seal, report, _check_records(files, seal.run))


def _report(text: bytes, run: SealedRun) -> dict[str, bytes]:
    results = parse(text, front(run.study).results)
    claimed = (results.run_id, results.suite, results.tags, results.status)
    if claimed != (run.id, run.suite, run.tags, "completed"):
        raise InputError("It is not that of the sealed run, completed.")
    try:
        front(run.study).summary(results)
        pages = front(run.study).render(results)
    except Exception:  # Renderers take results to agree with themselves, and fail in many ways.
        raise InputError("Its parts contradict each other, so no report can be made.") from None
    return pages | {RESULTS: text}


def _check_records(files: Mapping[str, bytes], run: SealedRun) -> dict[int, pl.DataFrame]:
    rows, rebuilder, scores = io.BytesIO(files[ROWS]), Rebuilder(), Scores()
    tables: dict[int, pl.DataFrame] = {}
    statuses, table_bytes = [], 0.0
    for number, line in enumerate(io.BytesIO(files[MEASUREMENTS]), 1):
        with naming(f"{MEASUREMENTS}, line {number}"):
            record = parse(line, line_type())
            if (record.run_id, record.tags) != (run.id, run.tags) or record.record_type == "seal":
                raise InputError("It is not a record of the sealed run.")
            _check_times(record.time)
            _check_artifact_names(record)
            scores.check(record)
        if record.record_type == "run":
            statuses.append(record.status)
        elif isinstance(record, WithRows):
            with naming(f"{ROWS}, line {len(tables) + 1}"):
                table = tables[number] = rebuilder.table(record, rows.readline())
                table_bytes += table.estimated_size() + _class_bytes(table)
                if table_bytes > MAX_TABLE_BYTES:
                    raise InputError(f"The tables pass the limit of {MAX_TABLE_BYTES:,} bytes.")
    if statuses[-1:] != ["completed"]:
        raise InputError(f"{MEASUREMENTS} does not say that the run completed.")
    if rows.read(1):
        raise InputError(f"{ROWS} has lines that belong to no record.")
    return tables


def _check_artifact_names(record: Model) -> None:
    """Those that a comparison may look for, and which must not lead out of the store."""
    for field, name in record:
        if field in ("test", "table") and not re.fullmatch(r"[0-9a-f]{40}\.parquet", name):
            raise InputError(f"{field} is not the name of an artifact.")


def _class_bytes(table: pl.DataFrame) -> float:
    return sum(
        kind.categories.estimated_size() for kind in table.dtypes if isinstance(kind, pl.Enum)
    )


def _check_times(*times: datetime) -> None:
    """A run from the future would be `last` for ever."""
    if not all(_EARLIEST < time < datetime.now(UTC) + _CLOCK_SKEW for time in times):
        raise InputError("A time is before 2000 or in the future. Check both hosts' clocks.")
