"""What every run records about itself."""

from typing import Literal

from assay_shared.validation import Model

RunStatus = Literal["completed", "partial", "failed"]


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
