"""The fluency study."""

from collections.abc import Callable, Iterable

from assay_workers.studies.fluency.build import Build, SplitSources
from assay_workers.studies.fluency.measure import Compare, RankCheckpoints
from assay_workers.studies.fluency.perturb import Assign, Perturb
from assay_workers.studies.fluency.plan import MAX_LAYERS
from assay_workers.studies.fluency.report.build import build_report
from assay_workers.studies.fluency.score import Score
from assay_workers.studies.fluency.stages import Planner
from assay_workers.studies.fluency.train import Train
from assay_workers.studies.study import History, Planned, Study


def _stage(name: str, *given: int) -> Callable[[History], Iterable[Planned]]:
    return lambda history: getattr(Planner(history), name)(*given)


_BY_LAYER = {
    f"{name}_{layer}".removesuffix("_1"): _stage(name, layer)
    for layer in range(1, MAX_LAYERS + 1)
    for name in ("assign", "perturb")
}
_LATER = ("split", "score", "build", "train", "select", "rank", "evaluate", "compare")

STUDY = Study(
    stages=_BY_LAYER | {name: _stage(name) for name in _LATER},
    work=(Assign, Perturb, SplitSources, Score, Build, Train, RankCheckpoints, Compare),
    report=build_report,
)
