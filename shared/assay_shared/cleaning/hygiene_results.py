"""What a run's cleaners did to the rows: a part of its results.json."""

from assay_shared.records.cleaning import OfArm
from assay_shared.validation import Model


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
