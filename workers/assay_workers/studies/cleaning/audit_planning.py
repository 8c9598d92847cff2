"""Which draw each audit sees, and whether the suite's models can be asked at all."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

from assay_shared.cleaning.suite import Audit, Suite
from assay_shared.endpoint import Endpoint
from assay_shared.errors import Place, SuiteError, suggest, under
from assay_shared.privacy import ANONYMIZERS, options_of
from assay_shared.records.cleaning import Draw
from assay_workers.registry import CONTROLS
from assay_workers.studies.cleaning.choices import Choices
from assay_workers.studies.cleaning.plan import BASELINE, PlannedArm, PlannedAudit
from assay_workers.studies.names import refuse_repeats
from assay_workers.studies.recipe import Recipe


def plan_audits(
    audits: list[Audit], arms: list[PlannedArm], defects: Choices, cleaners: Mapping[str, Recipe]
) -> Iterator[PlannedAudit]:
    def interest(planned: PlannedArm) -> tuple[bool, bool, bool]:
        arm = planned.arm
        offers = cleaners[arm.cleaner].asks_for if arm.cleaner in cleaners else []
        is_control = arm.cleaner == BASELINE or not CONTROLS.isdisjoint(offers)
        damages = bool(defects.recipes[arm.defects].steps)
        return not is_control, damages, arm.defects in defects.listed

    refuse_repeats("audits", [audit.name for audit in audits], "Rename one with `as:`.")
    for place, audit in enumerate(audits):
        with under("audits", place):
            # Of equals, the last: suites list what they are about after what it is measured by.
            by_interest = sorted(_matching(audit, arms), key=interest)
        chosen = {planned.arm.dataset: planned for planned in by_interest}
        for dataset in dict.fromkeys(planned.arm.dataset for planned in arms):
            if planned := chosen.get(dataset):
                first_seed = next(iter(planned.seeds.values()))[0]
                yield PlannedAudit(audit=audit, draw=Draw(*planned.arm, first_seed))


def _matching(audit: Audit, arms: list[PlannedArm]) -> list[PlannedArm]:
    for key in ("defects", "cleaner"):
        if wanted := getattr(audit, key):
            known = dict.fromkeys(getattr(planned.arm, key) for planned in arms)
            if wanted not in known:
                advice = suggest(wanted, known)
                raise SuiteError(f"No arm to audit has the {key} {wanted!r}. {advice}", key)
            arms = [planned for planned in arms if getattr(planned.arm, key) == wanted]
    return arms


def check_models(suite: Suite, cleaners: Choices, *, need_keys: bool) -> None:
    for name, recipe in cleaners.recipes.items():
        if step := recipe.anonymizer:
            from assay_workers.privacy import anonymize

            with under(*cleaners.places[name]):
                later = {one.name for one in recipe.steps[recipe.steps.index(step) + 1 :]}
                if not later.isdisjoint(ANONYMIZERS):
                    raise SuiteError("A cleaner can have one anonymizer. Give each its own.")
                if "oracle" in later:
                    raise SuiteError(f"oracle would undo {step.name}. Put it first.")
                anonymize.require_ready(options_of(step), need_secret=need_keys)
    for place, model in _named_models(suite, cleaners):
        from assay_workers.language_models.client import require_ready

        with under(*place):
            require_ready(model, suite.budget_usd, need_key=need_keys)


def _named_models(suite: Suite, cleaners: Choices) -> Iterator[tuple[Place, Endpoint]]:
    for place, audit in enumerate(suite.audits):
        yield ("audits", place), audit
    for name, recipe in cleaners.recipes.items():
        if recipe.anonymizer:
            for key, model in options_of(recipe.anonymizer).language_models().items():
                yield (*cleaners.places[name], key), model
        for before, step in pairwise([None, *recipe.steps]):
            if step and step.name == "judge" and (not before or before.name != "repair_labels"):
                raise SuiteError(
                    "Put the step judge straight after evidence or repair_labels: "
                    "it settles the rows that they are unsure of.",
                    *cleaners.places[name],
                )
        yield from ((cleaners.places[name], judge) for judge in recipe.judges)
