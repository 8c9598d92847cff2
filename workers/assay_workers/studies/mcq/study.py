"""The mcq study."""

from assay_workers.studies.mcq.answer import Answer
from assay_workers.studies.mcq.prepare import PrepareQuestions
from assay_workers.studies.mcq.report.build import build_report
from assay_workers.studies.mcq.stages import Planner
from assay_workers.studies.study import Study

STUDY = Study(
    Planner,
    stages={"prepare": Planner.prepare, "answer": Planner.answer},
    work=(PrepareQuestions, Answer),
    report=build_report,
)
