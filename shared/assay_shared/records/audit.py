"""What audits measure. A model can give only numbers and listed tags, so no text gets in."""

from typing import Annotated, Literal

from pydantic import Field

from assay_shared.validation import Model

Score = Annotated[int, Field(ge=0, le=10, strict=True)]
Issue = Literal[
    "wrong_label",
    "ambiguous",
    "off_topic",
    "no_content",
    "garbled",
    "boilerplate",
    "cut_off",
    "personal_data",
    "instructions",
]
Group = Literal["kept", "relabelled", "dropped"]
"""What the cleaner did with a row. `kept` means under its own label."""
Unanswered = Literal[
    "missing", "repeated", "malformed", "refused", "cut_off", "failed", "over_budget", "prepared"
]


class Scores(Model):
    label_consistency: Score
    clarity: Score
    signal: Score
    overall: Score
    unsafe: Annotated[bool, Field(strict=True)]
    issues: list[Issue]


class AuditedRow(Model):
    row: int
    """Its place in the draw's account."""
    number: int | None
    """Of the source row that it is, or was copied from."""
    group: Group
    spoiled: bool | None
    """Whether it has another label than its source row, or is injected junk. Null if unknown."""
    scores: Scores | None
    unscored: Unanswered | None


class AuditRecord(Model):
    record_type: Literal["audit"] = "audit"
    dataset: str
    defects: str
    cleaner: str
    seed: int
    audit: str
    group_rows: dict[Group, int]
    """In the whole draw."""
    rows: list[AuditedRow]
    unknown_ids: int
    """Answers about rows that were not sent."""


AuditingRecord = AuditRecord
