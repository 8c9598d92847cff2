"""What the fluency study makes and measures. A model's own fields are what is stored for reuse."""

from typing import Literal, NamedTuple

from assay_shared.fluency.benchmark import Benchmark
from assay_shared.fluency.building import Split
from assay_shared.validation import Model

PanelName = Literal["development", "final", "own"]
"""`own` is the validation and test splits of the built datasets."""
Subject = Literal["candidates", PanelName]


class Scorer(NamedTuple):
    name: str
    step: int | None = None
    """For a checkpoint of the evaluator with that name."""


class Texts(Model):
    table: str
    """An artifact with the column `text`."""
    rows: int


class Cases(Model):
    """A dataset on which scorers are measured."""

    table: str
    texts: Texts
    """Each distinct text of the cases."""
    weight: float = 0
    checksum: str | None = None
    in_development: int = 0
    """Rows that were removed for sharing a text with the development panel."""


class Assignment(Model):
    rows: int
    shards: list[str]


class AssignmentRecord(Assignment):
    record_type: Literal["assignment"] = "assignment"
    workflow: str
    reused: bool


class Edits(Model):
    made: Texts
    failed: dict[str, int]
    """By reason."""
    failures: str


class EditsRecord(Edits):
    """Of one shard of an assignment."""

    record_type: Literal["edits"] = "edits"
    workflow: str
    shard: int
    reused: bool
    settled: bool = True
    """Not so while some requests are still to be tried again."""


class Splitting(Model):
    manifest: str
    sources: dict[Split, int]


class SplitRecord(Splitting):
    record_type: Literal["split"] = "split"
    reused: bool


class Scores(Model):
    scores: str
    rows: int
    errors: dict[str, int]
    seconds: float | None
    """Without loading the model. Null for a judge."""
    device: str


class ScoresRecord(Scores):
    """One scorer's, for the rows of the artifact `texts` from `start`."""

    record_type: Literal["scores"] = "scores"
    scorer: str
    step: int | None
    on: Subject
    texts: str
    start: int
    reused: bool
    settled: bool = True


class Built(Model):
    rows: dict[Split, int]
    files: dict[str, str]
    held_out: dict[Split, Cases]


class BuiltRecord(Built):
    record_type: Literal["built"] = "built"
    dataset: str
    reused: bool


class Progress(Model):
    """Of an evaluator's training, at a checkpoint."""

    step: int
    steps: int
    examples: int
    loss: float
    seconds: float
    """Since the checkpoint before."""
    device: str


class Checkpoint(Progress):
    files: dict[str, str]
    """The artifact behind each file of its model folder."""


class CheckpointRecord(Checkpoint):
    record_type: Literal["checkpoint"] = "checkpoint"
    evaluator: str
    reused: bool


class Rank(Model):
    place: int
    """The checkpoint in place 1 is the chosen one."""
    mean_rank: float
    headlines: dict[str, float | None]
    """By dataset of the development panel."""


class RankRecord(Rank):
    record_type: Literal["rank"] = "rank"
    evaluator: str
    step: int


class PanelBenchmark(Benchmark):
    panel: PanelName
    dataset: str
    weight: float
    checksum: str | None
    hash: str
    """Of the rows that were measured."""
    in_development: int
    in_training: int
    """Rows that were removed for sharing a text with an evaluator's training split."""


class BenchmarkRecord(PanelBenchmark):
    record_type: Literal["benchmark"] = "benchmark"


FluencyRecord = (
    AssignmentRecord
    | EditsRecord
    | SplitRecord
    | ScoresRecord
    | BuiltRecord
    | CheckpointRecord
    | RankRecord
    | BenchmarkRecord
)
