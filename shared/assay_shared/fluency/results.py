"""What a fluency run found: the content of its results.json."""

from typing import Literal, NamedTuple

from pydantic import JsonValue

from assay_shared.fluency.benchmark import Figure
from assay_shared.fluency.building import Pairs, Split
from assay_shared.fluency.suite import Stage
from assay_shared.fluency.workflows import Method
from assay_shared.records.fluency import PanelBenchmark, PanelName, Progress, Rank, Subject
from assay_shared.records.usage import Usage
from assay_shared.results import BaseResults
from assay_shared.validation import Model


class CorpusResult(Model):
    name: str
    origin: str
    texts: int


class WorkflowResult(Model):
    name: str
    method: Method
    parents: list[str]
    assigned: int | None
    candidates: int
    failed: dict[str, int]
    """By reason."""


class ScoringResult(Model):
    """An evaluator's is that of its chosen checkpoint."""

    scorer: str
    on: Subject
    texts: int
    errors: dict[str, int]
    texts_per_second: float | None
    """Null for a judge. Reused scores count with the time that they first took."""
    device: str
    reused: int


class DatasetResult(Model):
    name: str
    pairs: Pairs
    rows: dict[Split, int]
    folder: str


class CheckpointResult(Progress):
    evaluator: str
    reused: bool
    rank: Rank | None


class Spending(Model):
    purpose: str
    subject: str
    """A workflow or a scorer."""
    model: str
    usage: Usage


class FluencyMethod(Model):
    seed: int
    stop_after: Stage
    max_rows: int | None
    settings: dict[str, dict[str, JsonValue]]
    """The options of each evaluator and scorer, by its name."""
    versions: dict[str, str]


class PlacedFigure(NamedTuple):
    panel: PanelName
    dataset: str
    figure: Figure


class FluencyResults(BaseResults):
    study: Literal["fluency"] = "fluency"
    only_prepared: bool
    """A batch was written out and not sent, so the run went no further."""
    corpora: list[CorpusResult]
    originals: int
    workflows: list[WorkflowResult]
    sources: dict[Split, int]
    datasets: list[DatasetResult]
    checkpoints: list[CheckpointResult]
    """The chosen one first, once they are ranked."""
    benchmarks: list[PanelBenchmark]
    scoring: list[ScoringResult]
    spending: list[Spending]
    method: FluencyMethod

    @property
    def chosen(self) -> CheckpointResult | None:
        return next((one for one in self.checkpoints if one.rank), None)

    @property
    def figures(self) -> list[PlacedFigure]:
        return [
            PlacedFigure(one.panel, one.dataset, figure)
            for one in self.benchmarks
            for figure in one.figures
        ]
