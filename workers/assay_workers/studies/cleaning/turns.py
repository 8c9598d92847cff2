"""One unit for the draws of one judged cleaner, one after another.

Side by side, two draws would each pay for a row that both are unsure of. In turn, the second finds
the first one's reply.
"""

from collections import defaultdict

from assay_shared.ledger.tables import Pool
from assay_shared.privacy import options_of
from assay_shared.records import Record
from assay_workers.context import Context
from assay_workers.plugins import Family
from assay_workers.studies.cleaning.clean import Clean
from assay_workers.studies.cleaning.dispute import FindDisputes
from assay_workers.studies.recipe import Recipe
from assay_workers.studies.study import Planned, Work


class InTurn(Work):
    parts: list[Clean | FindDisputes]

    def pool(self) -> Pool:
        return "audit"

    def recipes(self) -> list[tuple[Family, Recipe]]:
        return [recipe for part in self.parts for recipe in part.recipes()]

    def run(self, context: Context) -> list[Record]:
        return [record for part in self.parts for record in part.run(context)]


def take_turns(planned: list[Planned]) -> list[Planned]:
    """Batches stay apart, since each turn could take a day."""
    judged: dict[tuple[str, str], list[Clean | FindDisputes]] = defaultdict(list)
    others = []
    for one in planned:
        work = one.work
        if isinstance(work, Clean | FindDisputes) and _asks_directly(work):
            judged[_turn(work)].append(work)
        else:
            others.append(one)
    return others + [
        Planned(
            f"clean {dataset} {cleaner} x{len(parts)}",
            InTurn(serves=[served for part in parts for served in part.serves], parts=parts),
        )
        for (dataset, cleaner), parts in judged.items()
    ]


def _turn(work: Clean | FindDisputes) -> tuple[str, str]:
    """Its dataset and cleaner. Anonymizers with one validator ask it the same, so they share."""
    if isinstance(work, FindDisputes):
        return work.serves[0]
    if (step := work.cleaner.anonymizer) and (validator := options_of(step).validator):
        return work.serves[0].dataset, f"with {validator.name}"
    return work.serves[0].dataset, work.serves[0].cleaner


def _asks_directly(work: Clean | FindDisputes) -> bool:
    models = work.language_models()
    return bool(models) and not any(model.batch for model in models)
