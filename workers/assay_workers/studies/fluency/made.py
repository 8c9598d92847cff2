"""What a fluency run has made so far, as the stages and the report need to know it."""

from collections import defaultdict
from collections.abc import Iterable

from assay_shared.fluency.workflows import ORIGINALS
from assay_shared.records.fluency import (
    AssignmentRecord,
    BuiltRecord,
    Cases,
    CheckpointRecord,
    EditsRecord,
    PanelName,
    RankRecord,
    Scorer,
    ScoresRecord,
    SplitRecord,
    Subject,
    Texts,
)
from assay_workers.studies.fluency.plan import FluencyPlan
from assay_workers.studies.fluency.score import Shard, shards_of
from assay_workers.studies.study import History


class MissingError(Exception):
    """Its message is the name of the units that have not completed."""


class Made:
    """Everything is in the plan's order, whatever the order in which units ended."""

    def __init__(self, history: History) -> None:
        self.plan = plan = FluencyPlan.model_validate(history.run.plan)
        self.assignments = {one.workflow: one for one in history.of(AssignmentRecord)}
        self.edits: dict[str, list[EditsRecord]] = {name: [] for name in plan.workflows}
        for edits in sorted(history.of(EditsRecord), key=lambda one: one.shard):
            self.edits[edits.workflow].append(edits)
        self.split = next(iter(history.of(SplitRecord)), None)
        self.scores: dict[tuple[Scorer, Subject], dict[Shard, ScoresRecord]] = defaultdict(dict)
        for one in sorted(history.of(ScoresRecord), key=lambda one: (one.texts, one.start)):
            self.scores[Scorer(one.scorer, one.step), one.on][Shard(one.texts, one.start)] = one
        built = {one.dataset: one for one in history.of(BuiltRecord)}
        self.built = {name: built[name] for name in plan.datasets if name in built}
        self.checkpoints = {
            Scorer(name, one.step): one
            for name in plan.evaluators
            for one in history.of(CheckpointRecord)
            if one.evaluator == name
        }
        self.ranks = {Scorer(one.evaluator, one.step): one for one in history.of(RankRecord)}
        self.chosen = next((key for key, one in self.ranks.items() if one.place == 1), None)

    def candidates(self, runs: Iterable[str] | None = None) -> list[Texts]:
        """Of those workflows, or else the originals and all that was made from them."""
        tables: list[Texts] = []
        for name in dict.fromkeys(runs or [ORIGINALS, *self.plan.workflows]):
            if name == ORIGINALS:
                tables += filter(None, [self.plan.originals])
                continue
            settled = [one.made for one in self.edits[name] if one.settled]
            if name not in self.assignments or len(settled) < len(self.assignments[name].shards):
                raise MissingError(f"perturb {name}")
            tables += settled
        return tables

    def manifest(self) -> str:
        if self.split is None:
            raise MissingError("split")
        return self.split.manifest

    def dataset(self, name: str) -> BuiltRecord:
        if name not in self.built:
            raise MissingError(f"build {name}")
        return self.built[name]

    def panel(self, name: PanelName) -> dict[str, Cases]:
        if name != "own":
            return self.plan.panels[name]
        return {
            f"{dataset} ({split})": cases
            for dataset in self.plan.datasets
            for split, cases in self.dataset(dataset).held_out.items()
        }

    def scores_of(self, scorer: Scorer, on: Subject, texts: Iterable[Texts]) -> list[str]:
        found = [self.scores[scorer, on].get(shard) for shard in shards_of(texts)]
        if not all(one and one.settled for one in found):
            raise MissingError(scoring_name(scorer, on))
        return [one.scores for one in found if one]

    def all_checkpoints(self) -> list[Scorer]:
        for name in self.plan.evaluators:
            if all(one.name != name for one in self.checkpoints):
                raise MissingError(f"train {name}")
        return list(self.checkpoints)

    def winner(self) -> list[Scorer]:
        """The chosen checkpoint, if the suite trains any."""
        if self.plan.evaluators and self.chosen is None:
            raise MissingError("rank")
        return [self.chosen] if self.chosen else []


def scoring_name(scorer: Scorer, on: Subject) -> str:
    step = "" if scorer.step is None else f" step {scorer.step}"
    return f"score {on} by {scorer.name}{step}"
