"""A suite with every name resolved and every combination spelled out. The ledger keeps it."""

from functools import cached_property

from pydantic import Field

from assay_shared.choice import Choice
from assay_shared.cleaning.suite import Audit, Gate, Pair, Protocol
from assay_shared.records.cleaning import Arm, Draw
from assay_shared.suite import Device
from assay_shared.validation import Model
from assay_workers.registry import CONTROLS
from assay_workers.studies.cleaning.prepare import Prepare
from assay_workers.studies.recipe import Recipe

BASELINE = "none"


class PlannedDataset(Model):
    origin: str
    """File names or a Hub id, for people to read."""
    prepare: Prepare
    doubt_test_labels: bool

    @property
    def has_labels(self) -> bool:
        return self.prepare.has_labels


class PlannedArm(Model):
    arm: Arm
    seeds: dict[str, list[int]]
    """By probe."""


class PlannedAudit(Model):
    audit: Audit
    draw: Draw

    @property
    def unit_name(self) -> str:
        return f"audit {self.draw.dataset} {self.audit.name}"


class Plan(Model):
    datasets: dict[str, PlannedDataset]
    defects: dict[str, Recipe]
    cleaners: dict[str, Recipe]
    """An arm's cleaner is one of these, or else a version of its dataset."""
    probes: dict[str, Recipe]
    arms: list[PlannedArm]
    protocol: Protocol
    compare: list[Pair]
    margin: float
    gate: Gate | None
    estimate_noise: bool
    row_text: bool
    device: Device = "cpu"
    audits: list[PlannedAudit] = Field(default_factory=list)

    @cached_property
    def first_anonymizer(self) -> Choice | None:
        """If there is one, no row's text is shown to anyone but through an anonymizer."""
        return next(filter(None, (recipe.anonymizer for recipe in self.cleaners.values())), None)

    def fits(self) -> list[tuple[Draw, str]]:
        return [fit for fit in self._cases() if self.datasets[fit[0].dataset].has_labels]

    def _cases(self) -> list[tuple[Draw, str]]:
        return [
            (Draw(*planned.arm, seed), probe)
            for planned in self.arms
            for probe, seeds in planned.seeds.items()
            for seed in seeds
        ]

    def draws(self) -> list[Draw]:
        """Those of the arms, and those whose size a control has to match."""
        named = [draw for draw, _ in self._cases()]
        matched = filter(None, map(self.matched_draw, named))
        return list(dict.fromkeys([*named, *matched]))

    def cleaner(self, name: str) -> Recipe:
        """A version's rows are left as they are."""
        return self.cleaners.get(name, self.cleaners[BASELINE])

    def matched_draw(self, draw: Draw) -> Draw | None:
        like = matched_cleaner(self.cleaner(draw.cleaner))
        return draw._replace(cleaner=like) if like else None

    def common_probes(self, arm: Arm, other: Arm) -> list[str]:
        ours, theirs = (self._seeds[side] for side in (arm, other))
        return [probe for probe in ours if not set(ours[probe]).isdisjoint(theirs.get(probe, ()))]

    @cached_property
    def _seeds(self) -> dict[Arm, dict[str, list[int]]]:
        return {planned.arm: planned.seeds for planned in self.arms}

    def may_dispute(self, dataset: str, side: str) -> bool:
        """Whether a cleaner or a version gets a say on a dataset's test labels."""
        if not self.datasets[dataset].doubt_test_labels or side == BASELINE:
            return False
        recipe = self.cleaner(side)
        if recipe.steps and not recipe.for_labels().steps:
            return False
        return CONTROLS.isdisjoint(recipe.asks_for)

    def pairs(self) -> list[tuple[Arm, Arm]]:
        """Every arm with its baseline, then the pairs that the suite asks for."""
        arms = self._seeds
        pairs = [(arm, arm._replace(cleaner=BASELINE)) for arm in arms]
        for pair in self.compare:
            pairs += [
                (arm, arm._replace(cleaner=pair.baseline))
                for arm in arms
                if arm.cleaner == pair.cleaner
            ]
        return [
            (arm, other)
            for arm, other in dict.fromkeys(pairs)
            if other != arm and other in arms and self.datasets[arm.dataset].has_labels
        ]


def without_leakage(recipe: Recipe) -> list[Choice]:
    return [step for step in recipe.steps if step.name != "leakage"]


def matched_cleaner(recipe: Recipe) -> str | None:
    """The cleaner whose number of kept rows the control `random` matches."""
    return next((str(step.options["like"]) for step in recipe.steps if step.name == "random"), None)
