"""The mcq study as people meet it."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from assay.fronts.front import Front
from assay.preview import Estimated, Preview
from assay.terminal import say, show_tables, show_troubles
from assay_shared.artifacts import ArtifactStore
from assay_shared.mcq_results import McqResults
from assay_shared.mcq_suite import McqSuite
from assay_shared.records.mcq import Kind, QuestionFacts
from assay_shared.validation import Model
from assay_workers.language_models.client import estimate
from assay_workers.questions.prompts import answer_request, grade_request
from assay_workers.questions.question import from_table
from assay_workers.report.formats import plural
from assay_workers.report.tables import Table
from assay_workers.studies.mcq.answer import GRADING, answering
from assay_workers.studies.mcq.plan import McqPlan, PlannedQuestions
from assay_workers.studies.mcq.planning import make_plan
from assay_workers.studies.mcq.report import prose, tables


class PreviewedQuestions(Model):
    """The kind and the count are null for a dataset on the Hub, which is not downloaded."""

    name: str
    origin: str
    kind: Kind | None = None
    questions: int | None = None
    notes: list[str]


class McqPreview(Preview):
    datasets: list[PreviewedQuestions]
    units: int

    def _show_plan(self) -> None:
        for one in self.datasets:
            size = ""
            if one.kind and one.questions:
                size = f": {plural(one.questions, 'question')} ({tables.KINDS[one.kind]})"
            say(f"{one.name}, from {one.origin}{size}.", *(f"  {note}" for note in one.notes))
        say(f"{plural(self.units, 'unit')} would ask them, on {self.runs_on}.")


class Mcq(Front[McqSuite, McqPlan, McqResults]):
    results = McqResults
    plan = staticmethod(make_plan)

    def preview(
        self, suite: McqSuite, plan: McqPlan, store: ArtifactStore, /, **common: Any
    ) -> Preview:
        return McqPreview(
            **common,
            datasets=[_previewed(*named) for named in plan.datasets.items()],
            units=len(plan.datasets) * len(plan.entries),
            estimates=[one for name in plan.datasets for one in _estimates(plan, name, store)],
        )

    def show(self, results: McqResults) -> None:
        for dataset in results.datasets:
            say(*(f"{dataset.name}: {note}" for note in dataset.notes))
        shown = (tables.scores, tables.macro_average, tables.references, tables.spending)
        show_tables(*(make(results) for make in shown))
        say(*prose.findings(results))
        show_troubles(prose.alerts(results), results.failures)

    def summary(self, results: McqResults) -> tuple[list[str], Table]:
        lines = [*prose.scores(results), *prose.findings(results), *prose.alerts(results)]
        return lines, tables.scores(results)


def _previewed(name: str, planned: PlannedQuestions) -> PreviewedQuestions:
    facts, origin = planned.prepare.source, planned.origin
    if isinstance(facts, QuestionFacts):
        return PreviewedQuestions(
            name=name, origin=origin, kind=facts.kind, questions=facts.questions, notes=facts.notes
        )
    notes = ["Its split and columns are checked when it is downloaded."]
    return PreviewedQuestions(name=name, origin=origin, notes=notes)


def _estimates(plan: McqPlan, dataset: str, store: ArtifactStore) -> Iterator[Estimated]:
    facts = plan.datasets[dataset].prepare.source
    asked = [(answering(one.mode), one.endpoint) for one in plan.entries]
    if not isinstance(facts, QuestionFacts):
        if plan.grader and facts.rubric:
            asked.append((GRADING, plan.grader))
        yield from (Estimated(purpose=why, dataset=dataset, model=one.name) for why, one in asked)
        return
    questions = from_table(store.get_table(facts.table))
    requests = [answer_request(question, facts.kind) for question in questions]
    for purpose, endpoint in asked:
        found = estimate(endpoint, requests)
        yield Estimated(purpose=purpose, dataset=dataset, model=endpoint.name, **asdict(found))
    if plan.grader and facts.kind == "rubric":
        # No answer exists yet, so some hundreds of words stand in for each.
        answers = [f"{number} " + "word " * 300 for number in range(len(plan.entries))]
        found = estimate(plan.grader, [grade_request(q, a) for q in questions for a in answers])
        yield Estimated(purpose=GRADING, dataset=dataset, model=plan.grader.name, **asdict(found))


FRONT = Mcq()
