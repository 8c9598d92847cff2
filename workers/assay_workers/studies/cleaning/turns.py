"""One unit for the draws of one judged cleaner, one after another.

Side by side, two draws would each pay for a row that both are unsure of. In turn, the second finds
the first one's reply.
"""

from collections import defaultdict

from assay_shared.ledger.tables import Pool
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
        if isinstance(work, Clean | FindDisputes) and work.asks_a_model() and not _batches(work):
            judged[_dataset_and_cleaner(work)].append(work)
        else:
            others.append(one)
    return others + [
        Planned(
            f"clean {dataset} {cleaner} x{len(parts)}",
            InTurn(serves=[served for part in parts for served in part.serves], parts=parts),
        )
        for (dataset, cleaner), parts in judged.items()
    ]


def _dataset_and_cleaner(work: Clean | FindDisputes) -> tuple[str, str]:
    if isinstance(work, FindDisputes):
        return work.serves[0]
    return work.serves[0].dataset, work.serves[0].cleaner


def _batches(work: Work) -> bool:
    steps = (step for _, recipe in work.recipes() for step in recipe.steps)
    return any(step.name == "judge" and step.options.get("batch") for step in steps)
