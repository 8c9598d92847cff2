"""What a run found: the content of results.json. Metrics are fractions."""

import statistics
from collections.abc import Sequence
from typing import Literal

from pydantic import Field, JsonValue

from assay_shared.endpoint import Provider
from assay_shared.records.audit import AuditedRow, Group, Issue, Unanswered
from assay_shared.records.cleaning import NoiseRate, TextCounts
from assay_shared.records.privacy import Exposed, Fidelity, GoldCounts
from assay_shared.records.run import RunStatus
from assay_shared.records.usage import Usage
from assay_shared.suite import Metric, Protocol, Tags
from assay_shared.validation import Model

Verdict = Literal["helped", "harmed", "no_harm", "inconclusive"]
AuditStatus = Literal["completed", "partial", "failed", "pending", "over_budget", "prepared"]

CANCELLED = "The run was cancelled."
FAILED_FAST = "The run stopped at its first failure."


class Failure(Model):
    unit: str
    state: str
    error: str


class Version(Model):
    name: str
    hash: str
    rows: int
    test_rows_removed: int


class DatasetResult(Model):
    name: str
    origin: str
    hash: str
    test_hash: str
    classes: list[str]
    class_rows: list[int]
    texts: TextCounts
    median_length: int
    longest: int
    label_noise: NoiseRate | None
    split: str
    sampling: str
    train_rows: int
    train_rows_requested: int | None
    train_rows_available: int
    test_rows: int
    test_rows_requested: int | None
    test_rows_available: int
    test_overlap: int
    reviewed_rows: int
    versions: list[Version]
    notes: list[str]


class Spread(Model):
    """Over seeds. `std` is the sample's, and 0 for a single seed."""

    mean: float
    std: float
    min: float
    max: float
    values: list[float]

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread":
        std = statistics.stdev(values) if len(values) > 1 else 0.0
        return cls(
            mean=statistics.fmean(values),
            std=std,
            min=min(values),
            max=max(values),
            values=list(values),
        )


class OfArm(Model):
    dataset: str
    defects: str
    cleaner: str


class ArmResult(OfArm):
    probe: str
    seeds: list[int]
    rows: Spread
    accuracy: Spread
    macro_f1: Spread
    train_seconds: Spread
    reused_fits: int


class McNemar(Model):
    seed: int
    only_cleaner: int
    only_baseline: int
    p_value: float


class Comparison(OfArm):
    baseline: str
    probe: str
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
    needs: Literal["seeds", "test_rows", "review"] | None
    """What would most help to settle an inconclusive verdict."""
    delta_on_disputed_labels: float | None
    recovered: float | None
    mcnemar: list[McNemar]


class ClassChange(Model):
    name: str
    test_rows: int
    baseline_recall: float
    recall: float


class Headline(OfArm):
    baseline: str
    verdict: Verdict
    sentence: str
    caveats: list[str]
    probes_disagree: bool
    classes: list[ClassChange]


class Summary(Model):
    """One effect for each dataset, which is the mean over its probes."""

    defects: str
    cleaner: str
    baseline: str
    metric: Metric
    datasets: list[str]
    delta: float
    wins: int
    losses: int
    p_value: float | None
    recovered: float | None


class Inflation(Model):
    """How far leaked test rows raise a score."""

    dataset: str
    defects: str
    reference: str
    probe: str
    metric: Metric
    delta: float
    ci_low: float
    ci_high: float


class MeanChange(Model):
    step: str
    action: str
    reason: str
    rows: float


class MeanFate(Model):
    defect: str | None
    action: str
    step: str | None
    rows: float


class DetectionRate(Model):
    defect: str
    injected: float
    precision: float | None
    recall: float


class HygieneResult(OfArm):
    """Counts are means over seeds."""

    given: dict[str, float]
    kept: dict[str, float]
    changes: list[MeanChange]
    fates: list[MeanFate]
    detection: list[DetectionRate]
    source_rows_lost: float
    largest_class_loss: float
    rows_per_second: float | None
    training_time_saved: float | None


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


class Matching(Model):
    """Of detected spans with gold ones."""

    precision: float | None
    recall: float | None
    f1: float | None


class PrivacyResult(OfArm):
    """Counts are sums over the seeds."""

    strategy: str
    model: str | None
    threshold: float
    seeds: list[int]
    counts: Exposed
    test_rows_withheld: int
    gold: GoldCounts | None
    leak_rate: float | None
    """Null without gold: what was missed is then unseen."""
    exact: Matching | None
    overlap: Matching | None
    fidelity: list[Fidelity]
    usage: Usage


class GateResult(Model):
    passed: bool
    requirement: str
    unmet: list[str]


class Method(Model):
    protocol: Protocol
    margin: float
    recipes: dict[str, dict[str, list[JsonValue]]]
    """The steps and options behind each name, under `defects`, `cleaners` and `probes`."""
    versions: dict[str, str]


class BaseResults(Model):
    """What every study reports."""

    schema_version: int
    run_id: str
    suite: str
    tags: Tags
    status: RunStatus
    failures: list[Failure]


class Results(BaseResults):
    gate: GateResult | None
    headlines: list[Headline]
    review_files: dict[str, int]
    """Files of held-out rows for a person to check, and how many rows each asks about."""
    datasets: list[DatasetResult]
    arms: list[ArmResult]
    comparisons: list[Comparison]
    summary: list[Summary]
    leakage: list[Inflation]
    hygiene: list[HygieneResult]
    audits: list[AuditResult]
    audit_agreement: list[ModelAgreement] = Field(default_factory=list)
    judged: list[JudgeResult] = Field(default_factory=list)
    privacy: list[PrivacyResult] = Field(default_factory=list)
    method: Method
