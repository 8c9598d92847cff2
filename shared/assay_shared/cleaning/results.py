"""What a cleaning run found: the content of its results.json. Metrics are fractions."""

import statistics
from collections.abc import Sequence

from pydantic import Field, JsonValue

from assay_shared.cleaning.audit_results import AuditResult, JudgeResult, ModelAgreement
from assay_shared.cleaning.hygiene_results import HygieneResult
from assay_shared.cleaning.privacy_results import PrivacyResult
from assay_shared.cleaning.suite import Protocol
from assay_shared.records.cleaning import NoiseRate, OfArm, TextCounts
from assay_shared.results import BaseResults, GateResult, Judgement, Verdict
from assay_shared.suite import Metric
from assay_shared.validation import Model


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
    def of(cls, values: Sequence[float]) -> Spread:
        std = statistics.stdev(values) if len(values) > 1 else 0.0
        return cls(
            mean=statistics.fmean(values),
            std=std,
            min=min(values),
            max=max(values),
            values=list(values),
        )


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


class _Contest(OfArm):
    baseline: str
    probe: str


class Comparison(Judgement, _Contest):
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


class Method(Model):
    protocol: Protocol
    margin: float
    recipes: dict[str, dict[str, list[JsonValue]]]
    """The steps and options behind each name, under `defects`, `cleaners` and `probes`."""
    versions: dict[str, str]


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
