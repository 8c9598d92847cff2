"""What anonymizers found and let through. No record holds a value, or anything made from one."""

from typing import Literal

from assay_shared.records.cleaning import OfDraw
from assay_shared.validation import Model


class TextsRecord(Model):
    """The distinct texts that one token-classification model has to read."""

    record_type: Literal["texts"] = "texts"
    model: str
    revision: str
    texts: int
    shards: list[str]


class EntitiesRecord(Model):
    """One shard of them, read."""

    record_type: Literal["entities"] = "entities"
    model: str
    revision: str
    pinned: str
    """The commit that the revision stood for, or a hash of the model's folder."""
    shard: str
    texts: int
    reused_texts: int
    seconds: float
    device: str
    candidates: str


class Exposed(Model):
    """Sums over the rows that an anonymizer was given. docs/privacy.md defines each."""

    rows: int
    withheld: dict[str, int]
    """By reason."""
    entities: int
    by_label: dict[str, int]
    by_source: dict[str, int]
    still_present: int
    unreplaced_entities: int
    unreplaced_values: int
    collisions: int
    seconds: float
    input_tokens: int
    output_tokens: int


class GoldCounts(Model):
    """Sums over the rows whose spans are known."""

    gold: int
    leaked: int
    exact: int
    gold_overlapped: int
    predicted: int | None
    predicted_overlapping: int | None
    """Both are null if only planted values are known, since other finds may be right too."""
    unlocated: int
    """Gold spans that defects or an earlier step removed or respelled. They count nowhere else."""


class Fidelity(Model):
    criterion: str
    verdicts: dict[str, int]
    """Rows, by verdict."""
    checked: int
    failed: int


class Privacy(Model):
    strategy: str
    model: str | None
    threshold: float
    counts: Exposed
    gold: GoldCounts | None
    fidelity: list[Fidelity]
    table: str
    """The same for each row. As records of their own, a large run would have millions."""


class PrivacyRecord(Privacy, OfDraw):
    record_type: Literal["privacy"] = "privacy"


AnonymizingRecord = TextsRecord | EntitiesRecord | PrivacyRecord
