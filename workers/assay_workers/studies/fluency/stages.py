"""The fluency study's stages.

A resumed run keeps the units that it has, so none is planned until all its inputs are whole.
"""

from collections.abc import Iterable, Iterator

from assay_shared.hashing import derive_seed
from assay_shared.records.fluency import PanelName, Scorer, Subject, Texts
from assay_workers.studies.fluency.build import TRAIN_FILE, Build, SplitSources
from assay_workers.studies.fluency.made import Made, MissingError, scoring_name
from assay_workers.studies.fluency.measure import Compare, RankCheckpoints
from assay_workers.studies.fluency.perturb import Assign, Perturb
from assay_workers.studies.fluency.score import ModelFolder, Score, shards_of
from assay_workers.studies.fluency.train import Train
from assay_workers.studies.placed import usable_gpus
from assay_workers.studies.recipe import Recipe
from assay_workers.studies.study import History, Planned, Skipped, Work

Works = Iterator[Work]


class Planner:
    def __init__(self, history: History) -> None:
        self._history, self._made = history, Made(history)
        self._plan = self._made.plan

    def assign(self, layer: int) -> Iterator[Planned]:
        for name, planned in self._plan.workflows.items():
            if planned.layer == layer:
                yield from self._units(f"assign {name}", self._assign(name))

    def perturb(self, layer: int) -> Iterator[Planned]:
        for name, planned in self._plan.workflows.items():
            if planned.layer == layer and self._plan.stop_after != "assign":
                yield from self._units(f"perturb {name}", self._perturb(name))

    def split(self) -> Iterator[Planned]:
        return self._units("split", self._split())

    def score(self) -> Iterator[Planned]:
        for name, recipe in self._plan.scorers.items():
            works = self._score(Scorer(name), recipe, "candidates")
            yield from self._units(scoring_name(Scorer(name), "candidates"), works)

    def build(self) -> Iterator[Planned]:
        for name in self._plan.datasets:
            yield from self._units(f"build {name}", self._build(name))

    def train(self) -> Iterator[Planned]:
        for name in self._plan.evaluators:
            yield from self._units(f"train {name}", self._train(name))

    def select(self) -> Iterator[Planned]:
        if self._plan.panels:
            yield from self._benchmarked(self._made.checkpoints, "development")

    def rank(self) -> Iterator[Planned]:
        if self._plan.panels and self._plan.evaluators:
            yield from self._units("rank", self._rank())

    def evaluate(self) -> Iterator[Planned]:
        """The final panel is not touched until a checkpoint has been chosen."""
        if "final" in self._plan.panels and (self._made.chosen or not self._plan.evaluators):
            for panel in self._panels()[1:]:
                yield from self._benchmarked(self._made.winner(), panel)

    def compare(self) -> Iterator[Planned]:
        for panel in self._panels():
            yield from self._units(f"compare {panel}", self._compare(panel))

    def _units(self, name: str, lazily: Works) -> Iterator[Planned]:
        try:
            works = list(lazily)
        except MissingError as missing:
            if self._history.failures:  # Or else a batch was only prepared, as the suite asked.
                yield Planned(name, Skipped(str(missing)))
            return
        for number, work in enumerate(works, 1):
            yield Planned(f"{name} {number}/{len(works)}" if works[1:] else name, work)

    def _assign(self, name: str) -> Works:
        planned = self._plan.workflows[name]
        yield Assign(
            serves=[name],
            workflow=planned.workflow,
            catalogue=planned.catalogue,
            parents=[one.table for one in self._made.candidates(planned.workflow.parents)],
            seed=self._plan.seed,
        )

    def _perturb(self, name: str) -> Works:
        if name not in self._made.assignments:
            raise MissingError(f"assign {name}")
        planned = self._plan.workflows[name]
        for number, rows in enumerate(self._made.assignments[name].shards):
            yield Perturb(
                serves=[(name, number)],
                workflow=planned.workflow,
                catalogue=planned.catalogue,
                rows=rows,
                seed=self._plan.seed,
            )

    def _split(self) -> Works:
        if sizes := self._plan.split:
            originals = self._made.candidates()[0].table  # Only once every workflow has finished.
            yield SplitSources(
                serves=["all"], originals=originals, sizes=sizes, seed=self._plan.seed
            )

    def _build(self, name: str) -> Works:
        made, building = self._made, self._plan.datasets[name]
        manifest, candidates = made.manifest(), made.candidates()
        yield Build(
            serves=[name],
            building=building,
            candidates=[one.table for one in candidates],
            manifest=manifest,
            scores={
                scorer: made.scores_of(Scorer(scorer), "candidates", candidates)
                for scorer in building.scores
            },
            max_rows=self._plan.max_rows,
            seed=self._plan.seed,
        )

    def _train(self, name: str) -> Works:
        evaluator = self._plan.evaluators[name]
        yield Train(
            serves=[name],
            training=evaluator.training,
            rows=self._made.dataset(evaluator.dataset).files[TRAIN_FILE],
            seed=derive_seed(self._plan.seed, "train"),
            on_gpu_pool=self._has_gpus(),
        )

    def _benchmarked(self, checkpoints: Iterable[Scorer], on: PanelName) -> Iterator[Planned]:
        scorers: dict[Scorer, Recipe | ModelFolder] = {
            one: ModelFolder(files=self._made.checkpoints[one].files) for one in checkpoints
        }
        scorers |= {Scorer(name): recipe for name, recipe in self._plan.baselines.items()}
        for scorer, how in scorers.items():
            yield from self._units(scoring_name(scorer, on), self._score(scorer, how, on))

    def _score(self, scorer: Scorer, how: Recipe | ModelFolder, on: Subject) -> Works:
        shards = shards_of(texts := self._texts(on))
        together = isinstance(how, ModelFolder) and on == "development"  # A unit a checkpoint.
        can_use_gpu = isinstance(how, ModelFolder) or how.can_use_gpu
        for number, own in enumerate([shards] if together else [[one] for one in shards]):
            yield Score(
                serves=[(scorer, on, number)],
                scorer=how,
                shards=own,
                originals=texts[0].table if on == "candidates" else None,
                on_gpu_pool=can_use_gpu and self._has_gpus(),
            )

    def _rank(self) -> Works:
        made, texts = self._made, self._texts("development")
        scores = [
            (one, made.scores_of(one, "development", texts)) for one in made.all_checkpoints()
        ]
        yield RankCheckpoints(
            serves=["all"],
            panel=made.panel("development"),
            checkpoints=scores,
            trained_on=self._trained_on(),
        )

    def _compare(self, panel: PanelName) -> Works:
        made, plan = self._made, self._plan
        scorers = [*made.winner(), *map(Scorer, plan.baselines)]
        others = [name for name in plan.scorers if panel == "own" and name not in plan.baselines]
        for dataset, cases in made.panel(panel).items():
            scores = [(one.name, made.scores_of(one, panel, [cases.texts])) for one in scorers]
            scores += [
                (name, made.scores_of(Scorer(name), "candidates", made.candidates()))
                for name in others
            ]
            yield Compare(
                serves=[(panel, dataset)],
                cases=cases,
                scores=scores,
                trained_on=self._trained_on(),
                is_own_split=panel == "own",
            )

    def _panels(self) -> list[PanelName]:
        has_own = "final" in self._plan.panels and self._plan.datasets
        return [*self._plan.panels, "own"] if has_own else list(self._plan.panels)

    def _texts(self, on: Subject) -> list[Texts]:
        if on == "candidates":
            return self._made.candidates()
        return [one.texts for one in self._made.panel(on).values()]

    def _trained_on(self) -> list[str]:
        datasets = {one.dataset for one in self._plan.evaluators.values()}
        return sorted(self._made.dataset(name).files[TRAIN_FILE] for name in datasets)

    def _has_gpus(self) -> bool:
        return usable_gpus(self._plan.device, self._history.run) > 0
