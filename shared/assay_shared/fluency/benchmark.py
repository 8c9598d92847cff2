"""What the benchmark of scorers finds on one dataset."""

from typing import Literal

from assay_shared.fluency.panels import Kind
from assay_shared.validation import Model

ScorerMetric = Literal["spearman", "kendall", "strict_accuracy", "tie_aware_accuracy"]

HEADLINES: dict[Kind, ScorerMetric] = {"rated": "spearman", "pairs": "tie_aware_accuracy"}
"""The metric by which scorers are ranked."""


class Figure(Model):
    scorer: str
    metric: ScorerMetric
    value: float
    ci_low: float
    ci_high: float


class Difference(Model):
    """`scorer` minus `baseline`, on the same rows. The interval is not adjusted."""

    scorer: str
    baseline: str
    metric: ScorerMetric
    delta: float
    ci_low: float
    ci_high: float
    p_value: float
    p_adjusted: float
    """By Holm's correction over the dataset's differences in this metric."""


class Benchmark(Model):
    kind: Kind
    rows: int
    clusters: int
    unscored: dict[str, int]
    """For each scorer, the rows in which a text has no finite score."""
    figures: list[Figure]
    """None if nothing can be measured: under two clusters, or ratings that are all equal."""
    differences: list[Difference]

    def headline(self, scorer: str) -> Figure | None:
        wanted = scorer, HEADLINES[self.kind]
        return next((one for one in self.figures if (one.scorer, one.metric) == wanted), None)
