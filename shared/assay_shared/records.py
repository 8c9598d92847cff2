"""Typed measurements. A record holds numbers, names and artifacts' names, never a row's text."""

from functools import cache
from typing import Annotated, Literal, NamedTuple

from pydantic import AwareDatetime, Field, JsonValue, TypeAdapter

from assay_shared.suite import Tags
from assay_shared.validation import Model

SCHEMA_VERSION = 1

RunStatus = Literal["completed", "partial", "failed"]


class Arm(NamedTuple):
    dataset: str
    defects: str
    cleaner: str


class Draw(NamedTuple):
    dataset: str
    defects: str
    cleaner: str
    seed: int

    @property
    def arm(self) -> Arm:
        return Arm(self.dataset, self.defects, self.cleaner)


class RunRecord(Model):
    record_type: Literal["run"] = "run"
    suite: str
    status: RunStatus
    seconds: float
    versions: dict[str, str]


class StageRecord(Model):
    record_type: Literal["stage"] = "stage"
    stage: str
    done: int
    failed: int
    skipped: int
    seconds: float


class TextCounts(Model):
    """Texts are equal if they are once trimmed. Empty ones form no group."""

    rows: int
    empty_rows: int
    distinct_texts: int
    duplicate_groups: int
    duplicate_rows: int
    conflict_groups: int
    conflict_rows: int


class TrainingRows(Model):
    """A dataset's training split, or one version of it."""

    hash: str
    available: int
    rows: int
    """In each seed's sample."""
    test_rows_removed: int
    samples: dict[int, str]


class DatasetFacts(Model):
    classes: list[str]
    class_rows: list[int]
    """By class, in the training split."""
    only_in_test: list[str]
    merged_labels: dict[str, str]
    unlabelled_rows: int
    train: TrainingRows
    versions: dict[str, TrainingRows]
    held_out: bool
    test_available: int
    test_overlap: int
    test_rows: int
    reviewed_rows: int
    test: str
    whole: str
    """The training file's labelled rows, held-out ones included."""
    notes: list[str]


class DatasetRecord(DatasetFacts):
    record_type: Literal["dataset"] = "dataset"
    dataset: str
    reused: bool


class Change(Model):
    step: str
    action: str
    reason: str
    rows: int


class Fate(Model):
    """What became of the rows of one kind of defects, or of the sound rows (`defect` is null)."""

    defect: str | None
    action: str
    step: str | None
    rows: int


class Detection(Model):
    defect: str
    injected: int
    caught: int


class Hygiene(Model):
    given: TextCounts
    kept: TextCounts
    changes: list[Change]
    fates: list[Fate]
    detection: list[Detection]
    false_alarms: int
    source_rows_lost: int
    largest_class_loss: float
    """The largest share of a class's distinct source rows that was dropped or relabelled."""


class CleanedDraw(Model):
    hygiene: Hygiene
    seconds: float
    sample: str
    account: str
    """Every row that the cleaner was given, with the truth about it and what was decided."""
    kept: str


class _OfDraw(Model):
    dataset: str
    defects: str
    cleaner: str
    seed: int
    reused: bool

    @property
    def draw(self) -> Draw:
        return Draw(self.dataset, self.defects, self.cleaner, self.seed)


class HygieneRecord(CleanedDraw, _OfDraw):
    record_type: Literal["hygiene"] = "hygiene"


class FitScores(Model):
    rows: int
    accuracy: float
    macro_f1: float
    train_seconds: float
    device: str
    predictions: str


class FitRecord(FitScores, _OfDraw):
    record_type: Literal["fit"] = "fit"
    probe: str


class Dispute(Model):
    disputed_rows: int
    labels: str
    """The test labels as the other side has them; null where it only doubts the given one."""


class DisputeRecord(Dispute):
    record_type: Literal["dispute"] = "dispute"
    dataset: str
    cleaner: str
    reused: bool


Record = Annotated[
    RunRecord | StageRecord | DatasetRecord | HygieneRecord | FitRecord | DisputeRecord,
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
