"""The lines of measurements.jsonl, from the ledger or from a file, in batches of bounded size."""

import codecs
import json
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import cache, lru_cache, partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Annotated, Any, Union, get_args

from pydantic import Field, ValidationError, create_model
from pydantic_core import to_json
from sqlalchemy import Text, cast, func
from sqlmodel import col, select

from assay_shared.errors import InputError
from assay_shared.ledger.ledger import Ledger
from assay_shared.ledger.tables import Run, StoredRecord
from assay_shared.records import SCHEMA_VERSION, Envelope, Record
from assay_shared.validation import Model

MAX_LINE_BYTES = 16 * 2**20
NOT_JSON = "It is not one whole JSON object in UTF-8."

_BATCH_BYTES = 4 * 2**20
_RECORDS_A_QUERY = 5_000


class _KnownEnvelope(Envelope):
    schema_version: Annotated[int, Field(ge=1, le=SCHEMA_VERSION)]


@cache
def line_models() -> dict[str, type[Model]]:
    """By record type: the envelope's fields, then the record's."""
    return {
        kind.model_fields["record_type"].default: create_model(
            kind.__name__, __base__=(kind, _KnownEnvelope)
        )
        for kind in get_args(get_args(Record)[0])
    }


@cache
def line_type() -> Any:
    any_line: Any = Union[tuple(line_models().values())]  # noqa: UP007
    return Annotated[any_line, Field(discriminator="record_type")]


def problem_in(error: ValidationError) -> str:
    """Without the value, which may be anyone's text."""
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        return NOT_JSON
    if first["type"].startswith("union_tag"):
        return f"Its record_type is not one of {', '.join(line_models())}."
    return f"{'.'.join(map(str, first['loc']))[:120]}: {first['msg'][:200]}.".removeprefix(": ")


def ledger_lines(ledger: Ledger, run: Run) -> Iterator[bytes]:
    """Each query is a transaction of its own, so that a long export holds up no run."""
    shared = json.dumps({"run_id": run.id, "tags": run.tags})[1:-1]

    @lru_cache(maxsize=1)  # A unit's records lie together, and share their time.
    def envelope(version: int, stored_time: str) -> str:
        time = datetime.fromisoformat(stored_time)
        utc = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
        return f'{{"schema_version": {version}, {shared}, "time": {to_json(utc).decode()}, '

    for page in _pages(ledger, run.id):
        yield from [f"{envelope(version, at)}{body[1:]}\n".encode() for version, at, body in page]


def _pages(ledger: Ledger, run_id: str) -> Iterator[Sequence[Any]]:
    """Version, time and body, as text. The database finds a page while the one before is used."""
    record, number = StoredRecord, col(StoredRecord.id)
    spans = select(func.min(number), func.max(number)).where(record.run_id == run_id)
    with ledger.transaction() as transaction:
        bounds = sorted(transaction.execute(spans.group_by(number // _RECORDS_A_QUERY)))
    texts = (cast(col(column), Text) for column in (record.time, record.body))
    # The concatenation hides the index of runs, all of which Postgres might scan for each page.
    chosen = select(record.schema_version, *texts).where(col(record.run_id).concat("") == run_id)

    def read(first: int, last: int) -> Sequence[Any]:
        with ledger.transaction() as transaction:
            return transaction.execute(
                chosen.where(number.between(first, last)).order_by(number)
            ).all()

    with ThreadPoolExecutor(1) as reader:
        started = (reader.submit(read, *one) for one in bounds)
        for page, _ in pairwise(chain(started, [None])):
            yield page.result() if page else ()


def file_lines(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb", buffering=_BATCH_BYTES) as file:
            for number, line in enumerate(iter(partial(file.readline, MAX_LINE_BYTES + 1), b""), 1):
                if len(line) > MAX_LINE_BYTES:
                    raise InputError(
                        f"{path}, line {number}: It is longer than the limit of "
                        f"{MAX_LINE_BYTES // 2**20} MiB. Is this a measurements.jsonl?"
                    )
                yield line.removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Name a measurements.jsonl, or a run."
        ) from None


def batches(lines: Iterable[bytes]) -> Iterator[list[bytes]]:
    batch, size = [], 0
    for line in lines:
        batch.append(line)
        size += len(line)
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
