"""What the results of all studies are made of."""

from typing import Literal

from assay_shared.records.run import RunStatus
from assay_shared.suite import Metric, Tags
from assay_shared.validation import Model

Verdict = Literal["helped", "harmed", "no_harm", "inconclusive"]
Need = Literal["seeds", "test_rows", "review"]

RESULTS, MARKDOWN, PAGE = "results.json", "REPORT.md", "report.html"
"""The files of every report."""

CANCELLED = "The run was cancelled."
FAILED_FAST = "The run stopped at its first failure."


class Failure(Model):
    unit: str
    state: str
    error: str


class Judgement(Model):
    """An effect, and the verdict on it."""

    metric: Metric
    seeds: int
    delta: float
    ci_low: float
    ci_high: float
    """The 95% interval is not adjusted for the number of comparisons."""
    p_value: float
    p_adjusted: float
    verdict: Verdict
    detectable: float
    needs: Need | None
    """What would most help to settle an inconclusive verdict."""
    delta_on_disputed_labels: float | None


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
