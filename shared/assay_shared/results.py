"""What the results of all studies are made of."""

from typing import Literal

from assay_shared.records.run import RunStatus
from assay_shared.suite import Tags
from assay_shared.validation import Model

Verdict = Literal["helped", "harmed", "no_harm", "inconclusive"]

CANCELLED = "The run was cancelled."
FAILED_FAST = "The run stopped at its first failure."


class Failure(Model):
    unit: str
    state: str
    error: str


class GateResult(Model):
    passed: bool
    requirement: str
    unmet: list[str]


class BaseResults(Model):
    """What every study reports."""

    schema_version: int
    run_id: str
    suite: str
    tags: Tags
    status: RunStatus
    failures: list[Failure]
