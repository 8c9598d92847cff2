"""From a fluency suite to a plan. Whatever is wrong with it is found here, before a run exists."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from assay_shared.artifacts import ArtifactStore
from assay_shared.choice import Choice
from assay_shared.errors import SuiteError, under
from assay_shared.extras import require
from assay_shared.fluency.building import Building
from assay_shared.fluency.evaluators import Training
from assay_shared.fluency.results import CorpusResult
from assay_shared.fluency.suite import Evaluator, FluencySuite, Stage
from assay_shared.fluency.workflows import Workflow
from assay_shared.paths import expanded
from assay_shared.records.fluency import Cases, PanelName
from assay_shared.settings import Settings
from assay_workers.fluency.candidates import originals
from assay_workers.fluency.cases import texts_of, without_texts
from assay_workers.fluency.edits.catalogue import chosen_kinds, read_catalogue
from assay_workers.fluency.edits.unimorph import read_unimorph
from assay_workers.fluency.panels.reading import read_panel
from assay_workers.fluency.split import split_sources
from assay_workers.language_models.client import require_ready
from assay_workers.registry import SCORERS
from assay_workers.scorers.calling import endpoint_of, needs_references
from assay_workers.scorers.choosing import located, resolve_scorer
from assay_workers.studies.fluency import naming
from assay_workers.studies.fluency.corpus import location, read_corpora
from assay_workers.studies.fluency.plan import FluencyPlan, PlannedEvaluator, PlannedWorkflow
from assay_workers.studies.fluency.stored import store_cases, store_texts
from assay_workers.studies.recipe import Recipe

MAX_CANDIDATES = 10_000_000

_FIRST_USED: dict[PanelName, Stage] = {"development": "select", "final": "evaluate"}


def make_plan(
    suite: FluencySuite,
    folder: Path,
    settings: Settings,
    store: ArtifactStore,
    *,
    need_keys: bool = True,
) -> FluencyPlan:
    if suite.corpus is None:
        suite = suite.model_copy(update={"workflows": [], "datasets": [], "evaluators": []})
    naming.check_names(suite)
    plan = _Planning(suite, folder, settings.data_dir, store, need_keys).plan()
    if (total := sum(plan.most_candidates().values())) > MAX_CANDIDATES:
        problem = f"That makes up to {total:,} candidates, and the limit is {MAX_CANDIDATES:,}."
        raise SuiteError(f"{problem} Give a `sample`, or lower `per_parent`.", "workflows")
    return plan


@dataclass(frozen=True)
class _Planning:
    suite: FluencySuite
    folder: Path
    data_dir: Path | None
    store: ArtifactStore
    need_keys: bool

    def plan(self) -> FluencyPlan:
        """Models come last, since they take the longest to check."""
        suite, reaches = self.suite, self.suite.reaches
        corpora: list[CorpusResult] = []
        texts = split = None
        if suite.corpus:
            with under("corpus"):
                rows, corpora = read_corpora(suite.corpus, self.folder, self.data_dir, suite.seed)
                texts = originals(rows, suite.cut)
            if reaches("split"):
                with under("split"):
                    split_sources(texts, split := suite.split, suite.seed)
        return FluencyPlan(
            corpora=corpora,
            originals=None if texts is None else store_texts(texts, self.store),
            workflows=self._workflows(),
            split=split,
            datasets={
                one.name: Building(**one.model_dump(exclude={"name"}))
                for one in suite.datasets
                if reaches("build")
            },
            panels=self._panels(),
            scorers=self._scorers("scorers", suite.scorers) if reaches("score") else {},
            baselines=self._scorers("baselines", suite.baselines) if reaches("select") else {},
            evaluators={
                one.name: self._evaluator(place, one)
                for place, one in enumerate(suite.evaluators)
                if reaches("train")
            },
            max_rows=suite.panels.max_rows,
            **suite.model_dump(include={"stop_after", "seed", "device"}),
        )

    def _workflows(self) -> dict[str, PlannedWorkflow]:
        planned, layers = {}, naming.layers_made(self.suite.workflows)
        for place, workflow in enumerate(self.suite.workflows):
            with under("workflows", place):
                planned[workflow.name] = self._workflow(workflow, max(layers[workflow.name]))
        return planned

    def _workflow(self, workflow: Workflow, layer: int) -> PlannedWorkflow:
        catalogue = unimorph = None
        if workflow.model:
            with under("catalogue"):
                own = workflow.catalogue and self.folder / expanded(workflow.catalogue)
                catalogue = read_catalogue(own or None)
            chosen_kinds(catalogue, workflow.kinds)
            with under("model"):
                need_key = self.need_keys and self.suite.reaches("perturb")
                require_ready(workflow.model, self.suite.budget_usd, need_key=need_key)
        elif workflow.unimorph:
            with under("unimorph"):
                table = read_unimorph(location(workflow.unimorph, self.folder))
            unimorph = self.store.put_table(table)
        elif not all(kind.endswith("_span") for kind in workflow.rule_kinds):
            require("fluency", "Inflecting English words")
        workflow = workflow.model_copy(update={"unimorph": unimorph, "catalogue": None})
        return PlannedWorkflow(workflow=workflow, catalogue=catalogue, layer=layer)

    def _panels(self) -> dict[PanelName, dict[str, Cases]]:
        """Overlap with training is taken out later, so that baselines' scores can be reused."""
        asked, seen = self.suite.panels, pl.Series(dtype=pl.String)
        panels: dict[PanelName, dict[str, Cases]] = {
            name: {} for name, stage in _FIRST_USED.items() if self.suite.reaches(stage)
        }
        for name, panel in panels.items():
            with under("panels", name):
                datasets = read_panel(getattr(asked, name), self.folder, self.data_dir)
            for one in datasets:
                cases = without_texts(one.cases, seen)
                facts = {"weight": one.weight, "checksum": one.checksum}
                facts["in_development"] = len(one.cases) - len(cases)
                panel[one.name] = store_cases(cases, asked.max_rows, self.store, **facts)
            if not any(one.texts.rows for one in panel.values()):
                problem = "Every row of it shares a text with the development panel."
                raise SuiteError(f"{problem} Give other datasets.", "panels", name)
            seen = texts_of(one.cases for one in datasets)["text"]
        return panels

    def _scorers(self, key: str, choices: list[Choice]) -> dict[str, Recipe]:
        recipes = {}
        for place, choice in enumerate(choices):
            with under(key, place):
                scorer = resolve_scorer(here := located(choice, self.folder))
                if key == "baselines" and needs_references(scorer):
                    raise SuiteError(
                        f"{choice.name} needs each text's original, which a panel does not have. "
                        "List it under `scorers`, to measure it on the built datasets."
                    )
                if endpoint := endpoint_of(scorer):
                    require_ready(endpoint, self.suite.budget_usd, need_key=self.need_keys)
                recipe = Recipe.of(SCORERS, here).pinned(SCORERS)
            if choice.name in SCORERS.pins:  # The pin stands for the files of a folder.
                recipe = recipe.model_copy(update={"nonce": None})
            recipes[naming.name_of(choice)] = recipe
        return recipes

    def _evaluator(self, place: int, evaluator: Evaluator) -> PlannedEvaluator:
        with under("evaluators", place):
            dataset = naming.dataset_for(evaluator, self.suite.datasets)
            require("gpu", "Training an evaluator")
            model = Choice.of("evaluator", model=evaluator.model, revision=evaluator.revision)
            pinned = SCORERS.pin(located(model, self.folder)).options
        said = evaluator.model_dump(exclude={"name", "dataset"})
        return PlannedEvaluator(dataset=dataset, training=Training.model_validate(said | pinned))
