"""Typed measurements. A record holds numbers, names and artifacts' names, never a row's text."""

from functools import cache
from typing import Annotated

from pydantic import AwareDatetime, Field, JsonValue, TypeAdapter

from assay_shared.records.audit import AuditingRecord
from assay_shared.records.cleaning import CleaningRecord
from assay_shared.records.fluency import FluencyRecord
from assay_shared.records.mcq import McqRecord
from assay_shared.records.privacy import AnonymizingRecord
from assay_shared.records.run import RunRecord, SealRecord, StageRecord
from assay_shared.records.usage import ModelRecord
from assay_shared.suite import Tags
from assay_shared.validation import Model

SCHEMA_VERSION = 1

Record = Annotated[
    RunRecord
    | StageRecord
    | SealRecord
    | CleaningRecord
    | AuditingRecord
    | AnonymizingRecord
    | McqRecord
    | FluencyRecord
    | ModelRecord,
    Field(discriminator="record_type"),
]


class Envelope(Model):
    """What every line of measurements.jsonl has besides its record's own fields."""

    schema_version: int
    run_id: str
    tags: Tags
    time: AwareDatetime


def parse_record(body: dict[str, JsonValue]) -> Record:
    return _adapter().validate_python(body)


@cache
def _adapter() -> TypeAdapter[Record]:
    return TypeAdapter(Record)
