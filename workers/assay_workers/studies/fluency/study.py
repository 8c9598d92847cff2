"""The fluency study."""

from functools import partial

from assay_workers.studies.fluency.build import Build, SplitSources
from assay_workers.studies.fluency.measure import Compare, RankCheckpoints
from assay_workers.studies.fluency.perturb import Assign, Perturb
from assay_workers.studies.fluency.plan import MAX_LAYERS
from assay_workers.studies.fluency.report.build import build_report
from assay_workers.studies.fluency.score import Score
from assay_workers.studies.fluency.stages import Planner
from assay_workers.studies.fluency.train import Train
from assay_workers.studies.study import Study

_BY_LAYER = {
    f"{stage.__name__}_{layer}".removesuffix("_1"): partial(stage, layer=layer)
    for layer in range(1, MAX_LAYERS + 1)
    for stage in (Planner.assign, Planner.perturb)
}

STUDY = Study(
    Planner,
    stages={
        **_BY_LAYER,
        "split": Planner.split,
        "score": Planner.score,
        "build": Planner.build,
        "train": Planner.train,
        "select": Planner.select,
        "rank": Planner.rank,
        "evaluate": Planner.evaluate,
        "compare": Planner.compare,
    },
    work=(Assign, Perturb, SplitSources, Score, Build, Train, RankCheckpoints, Compare),
    report=build_report,
)
