"""How an mcq suite is planned and previewed, and its results shown."""

from typing import TYPE_CHECKING, Any

from assay.studies.front import TEST_FIGURES, USAGE_FIGURES, Front, Section
from assay.studies.preview import Preview
from assay.terminal import say, show_tables, show_troubles
from assay_shared.artifacts import ArtifactStore
from assay_shared.mcq.results import McqResults
from assay_shared.mcq.suite import McqSuite
from assay_shared.records.mcq import Kind, QuestionFacts
from assay_shared.validation import Model
from assay_workers.report.formats import plural
from assay_workers.report.table import Table
from assay_workers.studies.mcq.estimates import estimate_models
from assay_workers.studies.mcq.plan import McqPlan, PlannedQuestions
from assay_workers.studies.mcq.planning import make_plan
from assay_workers.studies.mcq.report import prose, tables
from assay_workers.studies.mcq.report.render import render

if TYPE_CHECKING:
    from assay.comparing.sides import Comparer
    from assay.sweeps.ranking import Sweeper

_PUBLISHED = {
    "datasets": Section("name", "questions"),
    "scores": Section("dataset model mode", "status scored unparsed score ci_low ci_high"),
    "comparisons": Section(
        "dataset model mode baseline baseline_mode", f"pairs {TEST_FIGURES} significant"
    ),
    "spending": Section("model mode", USAGE_FIGURES),
}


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
    published = _PUBLISHED
    plan = staticmethod(make_plan)
    render = staticmethod(render)

    def preview(
        self, suite: McqSuite, plan: McqPlan, store: ArtifactStore, /, **common: Any
    ) -> Preview:
        return McqPreview(
            **common,
            datasets=[_previewed(*named) for named in plan.datasets.items()],
            units=len(plan.datasets) * len(plan.entries),
            estimates=list(estimate_models(plan, store)),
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

    def comparer(self) -> Comparer:
        from assay.studies.mcq.comparing import COMPARER

        return COMPARER

    def sweeper(self) -> Sweeper:
        from assay.studies.mcq.sweeping import SWEEPER

        return SWEEPER


def _previewed(name: str, planned: PlannedQuestions) -> PreviewedQuestions:
    facts, origin = planned.prepare.source, planned.origin
    if isinstance(facts, QuestionFacts):
        return PreviewedQuestions(
            name=name, origin=origin, kind=facts.kind, questions=facts.questions, notes=facts.notes
        )
    notes = ["Its split and columns are checked when it is downloaded."]
    return PreviewedQuestions(name=name, origin=origin, notes=notes)


FRONT = Mcq()
