"""The cleaning study."""

from assay_workers.studies.cleaning.audit import ScoreSample
from assay_workers.studies.cleaning.clean import Clean
from assay_workers.studies.cleaning.detect import FindEntities, GatherTexts
from assay_workers.studies.cleaning.dispute import FindDisputes
from assay_workers.studies.cleaning.fit import Fit
from assay_workers.studies.cleaning.fit_bags import FitBags
from assay_workers.studies.cleaning.noise import EstimateNoise
from assay_workers.studies.cleaning.packing import pack_bags
from assay_workers.studies.cleaning.prepare import Prepare
from assay_workers.studies.cleaning.report.build import build_report
from assay_workers.studies.cleaning.stages import Planner
from assay_workers.studies.cleaning.turns import InTurn, take_turns
from assay_workers.studies.study import Study

STUDY = Study(
    Planner,
    stages={
        "prepare": Planner.prepare,
        "gather": Planner.gather,
        "detect": Planner.detect,
        "clean": Planner.clean,
        "match": Planner.match,
        "fit": Planner.fit,
    },
    work=(
        *(Prepare, GatherTexts, FindEntities, Clean, FindDisputes, InTurn),
        *(EstimateNoise, Fit, FitBags, ScoreSample),
    ),
    report=build_report,
    pack=lambda history, planned: pack_bags(history, take_turns(planned)),
)
