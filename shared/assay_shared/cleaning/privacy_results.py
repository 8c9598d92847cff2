"""What a cleaning run's anonymizers let through: a part of its results.json."""

from assay_shared.records.cleaning import OfArm
from assay_shared.records.privacy import Exposed, Fidelity, GoldCounts
from assay_shared.records.usage import Usage
from assay_shared.validation import Model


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
