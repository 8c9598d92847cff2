"""What an mcq run would ask for, before anything is sent."""

from collections.abc import Iterator

from assay_shared.artifacts import ArtifactStore
from assay_shared.records.mcq import QuestionFacts
from assay_workers.language_models.client import Estimate, estimate
from assay_workers.questions.prompts import answer_request, grade_request
from assay_workers.questions.question import from_table
from assay_workers.studies.mcq.answer import GRADING, answering
from assay_workers.studies.mcq.plan import McqPlan


def estimate_models(plan: McqPlan, store: ArtifactStore) -> Iterator[Estimate]:
    for dataset in plan.datasets:
        yield from _estimates(plan, dataset, store)


def _estimates(plan: McqPlan, dataset: str, store: ArtifactStore) -> Iterator[Estimate]:
    facts = plan.datasets[dataset].prepare.source
    if isinstance(facts, QuestionFacts):
        questions, is_graded = from_table(store.get_table(facts.table)), facts.kind == "rubric"
        requests = [answer_request(question, facts.kind) for question in questions]
    else:
        questions, requests, is_graded = [], [], bool(facts.rubric)
    for entry in plan.entries:
        yield estimate(entry.endpoint, requests, answering(entry.mode), dataset)
    if plan.grader and is_graded:
        # No answer exists yet, so some hundreds of words stand in for each.
        requests = [grade_request(question, "word " * 300) for question in questions]
        count = len(requests) * len(plan.entries)
        yield estimate(plan.grader, requests, GRADING, dataset, count=count)
