"""How a fluency suite is planned and previewed, and its results shown."""

from typing import Any, NoReturn

from assay.studies.front import USAGE_FIGURES, Front, Section
from assay.studies.preview import Preview
from assay.terminal import say, show_tables, show_troubles
from assay_shared.artifacts import ArtifactStore
from assay_shared.errors import InputError
from assay_shared.fluency.results import CorpusResult, FluencyResults
from assay_shared.fluency.suite import FluencySuite, Stage
from assay_shared.records.fluency import PanelName
from assay_workers.report.formats import plural
from assay_workers.report.table import Table
from assay_workers.studies.fluency.estimates import estimate_models
from assay_workers.studies.fluency.plan import FluencyPlan
from assay_workers.studies.fluency.planning import make_plan
from assay_workers.studies.fluency.report import making, measuring, products, prose
from assay_workers.studies.fluency.report.render import render

_PUBLISHED = {
    "workflows": Section("name", "method assigned candidates"),
    "checkpoints": Section("evaluator step", "loss seconds"),
    "figures": Section(
        "panel dataset figure.scorer figure.metric", "figure.value figure.ci_low figure.ci_high"
    ),
    "scoring": Section("on scorer", "texts texts_per_second"),
    "spending": Section("purpose subject model", USAGE_FIGURES),
}


class FluencyPreview(Preview):
    corpora: list[CorpusResult]
    candidates: dict[str, int]
    """The originals, and the most that each workflow would make."""
    scorers: list[str]
    datasets: list[str]
    checkpoints: dict[str, int]
    """By evaluator."""
    baselines: list[str]
    panels: dict[PanelName, dict[str, int]]
    """The distinct texts of each dataset."""
    stop_after: Stage

    def _show_plan(self) -> None:
        def counted(counts: dict[str, int], noun: str) -> list[str]:
            return [f"{name} ({plural(number, noun)})" for name, number in counts.items()]

        parts = {
            "Corpus": counted({one.origin: one.texts for one in self.corpora}, "text"),
            "Candidates, at most": counted(self.candidates, "text"),
            "Scorers": self.scorers,
            "Datasets": self.datasets,
            "Evaluators": counted(self.checkpoints, "checkpoint"),
            "Baselines": self.baselines,
            **{f"The {name} panel": counted(own, "text") for name, own in self.panels.items()},
        }
        say(*(f"{title}: {', '.join(names)}." for title, names in parts.items() if names))
        say(f"It would run on {self.runs_on}, and stop after {self.stop_after}.")


class Fluency(Front[FluencySuite, FluencyPlan, FluencyResults]):
    results = FluencyResults
    published = _PUBLISHED
    products = products.FOLDERS
    plan = staticmethod(make_plan)
    render = staticmethod(render)

    def preview(
        self, suite: FluencySuite, plan: FluencyPlan, store: ArtifactStore, /, **common: Any
    ) -> Preview:
        return FluencyPreview(
            **common,
            corpora=plan.corpora,
            candidates=plan.most_candidates(),
            scorers=list(plan.scorers),
            datasets=list(plan.datasets),
            checkpoints={name: one.training.checkpoints for name, one in plan.evaluators.items()},
            baselines=list(plan.baselines),
            panels={
                panel: {name: one.texts.rows for name, one in datasets.items()}
                for panel, datasets in plan.panels.items()
            },
            stop_after=plan.stop_after,
            estimates=list(estimate_models(plan, store)),
        )

    def show(self, results: FluencyResults) -> None:
        show_tables(*making.tables(results), measuring.ranking(results))
        for panel in prose.panels(results):
            say((figures := measuring.figures(results, panel)).title, style="bold")
            show_tables(figures)
        say(*prose.findings(results))
        show_troubles(prose.alerts(results), results.failures)

    def summary(self, results: FluencyResults) -> tuple[list[str], Table]:
        lines = [*prose.findings(results), *prose.alerts(results)]
        rated = [panel for panel in prose.panels(results) if panel != "own"]
        return lines, measuring.figures(results, rated[-1]) if rated else making.workflows(results)

    def comparer(self) -> NoReturn:
        raise InputError(
            "Fluency runs are not compared. To compare evaluators on the same rows, list their "
            "folders as `baselines` of one suite."
        )

    def sweeper(self) -> NoReturn:
        raise InputError(
            "A fluency suite is not swept. List several `evaluators` or `datasets` in it, "
            "and it ranks them all on the development panel."
        )


FRONT = Fluency()
