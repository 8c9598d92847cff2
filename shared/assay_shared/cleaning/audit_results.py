"""What language models made of a cleaning run's rows: a part of its results.json."""

from typing import Literal

from assay_shared.endpoint import Provider
from assay_shared.records.audit import AuditedRow, Group, Issue, Unanswered
from assay_shared.records.cleaning import OfArm
from assay_shared.records.usage import Usage
from assay_shared.validation import Model

AuditStatus = Literal["completed", "partial", "failed", "pending", "over_budget", "prepared"]


class GroupScores(Model):
    group: Group
    draw_rows: int
    requested: int
    scored: int
    flagged: int
    """Scored under 5 overall."""
    means: dict[str, float] | None
    """By criterion. Null unless the audit is complete."""


class Agreement(Model):
    """Between two sides that each flag some of the same rows."""

    both: int
    only_first: int
    only_second: int
    neither: int
    share: float
    kappa: float | None
    """Cohen's. Null if both sides flag all the rows, or none."""


class AuditResult(OfArm):
    seed: int
    name: str
    model: str
    provider: Provider
    status: AuditStatus
    requested: int
    scored: int
    unscored: dict[Unanswered, int]
    unknown_ids: int
    mean_score: float | None
    lowest_score: int | None
    """Both are of the rows that the arm trains on, and null unless the audit is complete."""
    groups: list[GroupScores]
    truth: Agreement | None
    """First the injected truth, second the model."""
    unsafe: int
    issues: dict[Issue, int]
    lowest_rows: list[AuditedRow]
    cost_usd: float | None
    """Null if the price is unknown."""
    usage: Usage


class ModelAgreement(OfArm, Agreement):
    first: str
    second: str


class JudgeResult(Model):
    dataset: str
    defects: str | None
    """Null for the whole file, which is cleaned to hear which held-out labels are disputed."""
    cleaner: str
    settled: dict[str, float]
    unsettled: dict[str, float]
    """Rows by outcome, as means over seeds."""
    usage: Usage
