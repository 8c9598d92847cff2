"""From a suite to a plan. Whatever is wrong with the suite is found here, before a run exists."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

from assay_shared.artifacts import ArtifactStore
from assay_shared.choice import Choice
from assay_shared.cleaning.suite import Combination, Suite
from assay_shared.errors import Place, SuiteError, under
from assay_shared.extras import require
from assay_shared.records.cleaning import Arm
from assay_shared.settings import Settings
from assay_shared.suite import Dataset
from assay_workers.data.local import read_local
from assay_workers.data.tables import Tables
from assay_workers.registry import CLEANERS, DEFECTS, PROBES
from assay_workers.scorers.choosing import located
from assay_workers.studies.cleaning.audit_planning import check_models, plan_audits
from assay_workers.studies.cleaning.choices import Choices
from assay_workers.studies.cleaning.dataset_planning import plan_dataset
from assay_workers.studies.cleaning.plan import (
    BASELINE,
    Plan,
    PlannedArm,
    matched_cleaner,
    without_leakage,
)
from assay_workers.studies.names import refuse_repeats, require_known

MAX_FITS = 200_000


def make_plan(
    suite: Suite,
    folder: Path,
    settings: Settings,
    store: ArtifactStore,
    *,
    need_keys: bool = True,
    given: Tables | None = None,
) -> Plan:
    """`given` are the tables of its one dataset, if those have been read already."""

    def read(dataset: Dataset) -> Tables | None:
        return given or read_local(dataset, folder, settings.data_dir)

    grid = _Grid(suite, folder)
    arms = grid.arms()
    _check_names(suite, grid, arms)
    audits = list(plan_audits(suite.audits, arms, grid.defects, grid.cleaners.recipes))
    check_models(suite, grid.cleaners, need_keys=need_keys)
    if suite.device == "gpu":
        with under("device"):
            require("gpu", "Running on a GPU")
    is_private = any(recipe.anonymizer for recipe in grid.cleaners.recipes.values())
    datasets = {}
    for place, dataset in enumerate(suite.datasets):
        own = [planned for planned in arms if planned.arm.dataset == dataset.name]
        if seeds := {seed for planned in own for seeds in planned.seeds.values() for seed in seeds}:
            with under("datasets", place):
                datasets[dataset.name] = plan_dataset(
                    dataset, suite, sorted(seeds), read, store, is_private=is_private
                )
    unlabelled = {name for name, dataset in datasets.items() if not dataset.has_labels}
    _refuse_label_defects(grid.defects, [one.arm for one in arms if one.arm.dataset in unlabelled])
    labelled = [audit for audit in audits if audit.draw.dataset not in unlabelled]
    if audits and not labelled:
        raise SuiteError("An audit scores labels, and no dataset has any.", "audits")
    return Plan(
        datasets=datasets,
        defects=grid.defects.recipes,
        cleaners=grid.cleaners.recipes,
        probes=grid.probes.recipes,
        arms=arms,
        protocol=suite.protocol,
        compare=suite.compare,
        margin=suite.margin,
        gate=suite.gate,
        estimate_noise=suite.estimate_noise,
        row_text=suite.row_text and not is_private,
        device=suite.device,
        audits=labelled,
    )


class _Grid:
    def __init__(self, suite: Suite, folder: Path) -> None:
        self._suite = suite
        self.defects = Choices(DEFECTS, "defects", suite.defects)
        locate = partial(located, folder=folder)
        self.cleaners = Choices(CLEANERS, "cleaners", suite.cleaners, locate)
        self.probes = Choices(PROBES, "probes", suite.probes)
        self.cleaners.pick(Choice.of(BASELINE), ("cleaners",))
        refuse_repeats("datasets", [dataset.name for dataset in suite.datasets])
        self.datasets = {dataset.name: dataset for dataset in suite.datasets}

    def arms(self) -> list[PlannedArm]:
        seeds: dict[Arm, dict[str, dict[int, None]]] = defaultdict(lambda: defaultdict(dict))
        fits = 0
        for place, combination in enumerate(self._suite.matrix or [Combination()]):
            chosen = dict.fromkeys(combination.seed or self._suite.seeds)
            probes = self._pick(self.probes, combination.probe, ("matrix", place, "probe"))
            for arm, probe in product(self._arms_of(combination, place), probes):
                seeds[arm][probe] |= chosen
                if (fits := fits + len(chosen)) > MAX_FITS:
                    raise SuiteError(
                        f"That is over {MAX_FITS:,} fits. Split it into several suites."
                    )
        return [
            PlannedArm(arm=arm, seeds={probe: list(chosen) for probe, chosen in by_probe.items()})
            for arm, by_probe in seeds.items()
        ]

    def _arms_of(self, combination: Combination, place: int) -> Iterator[Arm]:
        defects = self._pick(self.defects, combination.defects, ("matrix", place, "defects"))
        for name in combination.dataset or self.datasets:
            require_known(name, self.datasets, "dataset", "matrix", place, "dataset")
            versions = list(self.datasets[name].versions)
            asked = combination.cleaner
            if asked:
                versions = [choice.name for choice in asked if choice.name in versions]
                asked = [choice for choice in asked if choice.name not in versions]
            cleaners = self._pick(self.cleaners, asked, ("matrix", place, "cleaner"))
            for recipe, cleaner in product(defects, [BASELINE, *cleaners, *versions]):
                yield Arm(name, recipe, cleaner)
            yield from (Arm(name, self._leak_free(recipe), BASELINE) for recipe in defects)

    def _leak_free(self, name: str) -> str:
        """These defects less any leakage. How far that inflates a score is measured from there."""
        steps = without_leakage(self.defects.recipes[name])
        if steps == self.defects.recipes[name].steps:
            return name
        for other, recipe in self.defects.recipes.items():
            if recipe.steps == steps:
                return other
        choice = (
            Choice(name=f"{name:.180} without leakage", steps=steps) if steps else Choice.of("none")
        )
        return self.defects.pick(choice, self.defects.places[name])

    @staticmethod
    def _pick(choices: Choices, asked: list[Choice] | None, place: Place) -> list[str]:
        return choices.listed if asked is None else [choices.pick(one, place) for one in asked]


def _check_names(suite: Suite, grid: _Grid, arms: list[PlannedArm]) -> None:
    cleaners = grid.cleaners.recipes
    for place, dataset in enumerate(suite.datasets):
        for name in dataset.versions.keys() & cleaners.keys():
            raise SuiteError(
                f"A cleaner is called {name!r} too.", "datasets", place, "versions", name
            )
    for name, recipe in cleaners.items():
        if like := matched_cleaner(recipe):
            unmatched = [other for other in cleaners if not matched_cleaner(cleaners[other])]
            require_known(
                like, unmatched, "cleaner to match with `like`:", *grid.cleaners.places[name]
            )
    for name, recipe in grid.probes.recipes.items():
        if len(recipe.steps) != 1:
            raise SuiteError(
                "A probe is one model, so it has no `steps`.", *grid.probes.places[name]
            )

    run = list(dict.fromkeys(planned.arm.cleaner for planned in arms))
    for place, pair in enumerate(suite.compare):
        require_known(pair.cleaner, run, "cleaner", "compare", place, "cleaner")
        require_known(pair.baseline, run, "cleaner", "compare", place, "baseline")
        beside = {
            one.arm._replace(cleaner=pair.baseline)
            for one in arms
            if one.arm.cleaner == pair.cleaner
        }
        if pair.cleaner == pair.baseline or beside.isdisjoint(one.arm for one in arms):
            raise SuiteError("A pair is two cleaners that run on the same data.", "compare", place)
    if suite.gate:
        if run == [BASELINE]:
            raise SuiteError("There is nothing to gate. Add a cleaner or a version.", "gate")
        if suite.gate.cleaner:
            require_known(suite.gate.cleaner, run[1:], "cleaner", "gate", "cleaner")
        if suite.gate.probe:
            require_known(suite.gate.probe, grid.probes.recipes, "probe", "gate", "probe")


def _refuse_label_defects(defects: Choices, unlabelled: list[Arm]) -> None:
    for arm in unlabelled:
        for step in defects.recipes[arm.defects].steps:
            if step.name in ("conflicts", "label_flips"):
                problem = f"{step.name} needs labels, and {arm.dataset} has none. Use a `matrix`."
                raise SuiteError(problem, *defects.places[arm.defects])
