"""What the cleaning study measures."""

from typing import Literal, NamedTuple

from pydantic import Field

from assay_shared.validation import Model


class Arm(NamedTuple):
    dataset: str
    defects: str
    cleaner: str


class Draw(NamedTuple):
    dataset: str
    defects: str
    cleaner: str
    seed: int

    @property
    def arm(self) -> Arm:
        return Arm(self.dataset, self.defects, self.cleaner)


class TextCounts(Model):
    """Texts are equal if they are once trimmed. Empty ones form no group."""

    rows: int
    empty_rows: int
    distinct_texts: int
    duplicate_groups: int
    duplicate_rows: int
    conflict_groups: int
    conflict_rows: int


class TrainingRows(Model):
    """A dataset's training split, or one version of it."""

    file: str
    """Every labelled row, held-out ones included. An artifact's name is a hash of its content."""
    available: int
    rows: int
    """In each seed's sample."""
    test_rows_removed: int
    samples: dict[int, str]


class DatasetFacts(Model):
    classes: list[str]
    """Empty for a dataset without labels, which has no test rows either."""
    class_rows: list[int]
    """This and the next three describe the whole training file. Lengths are in characters."""
    texts: TextCounts
    median_length: int
    longest: int
    train: TrainingRows
    versions: dict[str, TrainingRows]
    split: str
    """`given`, or what the test rows were held out by: `class`, `group`, `time` or `none`."""
    test_available: int
    test_overlap: int
    test_rows: int
    reviewed_rows: int
    test: str
    notes: list[str]
    gold: str | None = None


class DatasetRecord(DatasetFacts):
    record_type: Literal["dataset"] = "dataset"
    dataset: str
    reused: bool


class Change(Model):
    step: str
    action: str
    reason: str
    rows: int


class Fate(Model):
    """What became of the rows of one kind of defects, or of the sound rows (`defect` is null)."""

    defect: str | None
    action: str
    step: str | None
    rows: int


class Detection(Model):
    defect: str
    injected: int
    caught: int
    false_alarms: float
    """Its part of the lost source rows: a step's are shared among the kinds that it caught."""


class Hygiene(Model):
    given: TextCounts
    kept: TextCounts
    changes: list[Change]
    fates: list[Fate]
    detection: list[Detection]
    source_rows_lost: int
    """Distinct undamaged rows of which no copy is left under its label."""
    largest_class_loss: float
    """The largest share of a class's distinct source rows that was dropped or relabelled."""


class CleanedDraw(Model):
    hygiene: Hygiene
    seconds: float
    sample: str
    account: str
    """Every row that the cleaner was given, with the truth about it and what was decided."""
    kept: str
    transformed_test: str | None = None
    """The test rows as the cleaner's steps rewrote them, if they did."""
    test_rows_withheld: int = 0
    judged: dict[str, int] = Field(default_factory=dict)
    """The rows that were meant for the step `judge`, by what became of them."""
    device: str = "cpu"


class OfArm(Model):
    dataset: str
    defects: str
    cleaner: str


class OfDraw(OfArm):
    seed: int
    reused: bool

    @property
    def draw(self) -> Draw:
        return Draw(self.dataset, self.defects, self.cleaner, self.seed)


class HygieneRecord(CleanedDraw, OfDraw):
    record_type: Literal["hygiene"] = "hygiene"


class FitScores(Model):
    rows: int
    accuracy: float
    macro_f1: float
    train_seconds: float
    """Fits that trained at once share their time in proportion to their rows."""
    device: str
    """`cpu`, or the name of the card."""
    predictions: str


class FitRecord(FitScores, OfDraw):
    record_type: Literal["fit"] = "fit"
    probe: str


class Dispute(Model):
    disputed_rows: int
    labels: str
    """The test labels as the other side has them; null where it only doubts the given one."""
    decisions: str | None
    """What a cleaner made of the whole file."""
    judged: dict[str, int] = Field(default_factory=dict)


class DisputeRecord(Dispute):
    record_type: Literal["dispute"] = "dispute"
    dataset: str
    cleaner: str
    reused: bool


class NoiseRate(Model):
    """The estimated share of a training file's labels that are wrong, with a 95% interval."""

    rate: float
    low: float
    high: float


class Noise(Model):
    label_noise: NoiseRate | None
    """Null if there are too few rows to learn two classes."""


class NoiseRecord(Noise):
    record_type: Literal["noise"] = "noise"
    dataset: str
    reused: bool


CleaningRecord = DatasetRecord | HygieneRecord | FitRecord | DisputeRecord | NoiseRecord
