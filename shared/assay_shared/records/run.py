"""What every run records about itself."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, StringConstraints

from assay_shared.validation import Model

RunStatus = Literal["completed", "partial", "failed"]
Commit = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{7,64}$")]
SlurmId = Annotated[str, StringConstraints(pattern=r"^[0-9]{1,20}$")]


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


class Provenance(Model):
    """Where and when a run was sealed."""

    sealed_at: AwareDatetime
    commit: Commit | None
    slurm_job_id: SlurmId | None
    slurm_array_job_id: SlurmId | None
    slurm_array_task_id: SlurmId | None


class SealRecord(Provenance):
    """Only an imported run has one."""

    record_type: Literal["seal"] = "seal"
    content: str
    """A hash of all that was sealed, which tells a second import from a conflicting one."""
    test_tables: dict[str, str]
    """By dataset, the artifact that stands in for its test rows. It lacks their text."""
