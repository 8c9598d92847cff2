"""The mcq study's stages."""

from collections.abc import Iterator
from itertools import product

from assay_shared.records.mcq import QuestionsRecord
from assay_workers.studies.mcq.answer import Answer
from assay_workers.studies.mcq.plan import McqPlan, PlannedEntry, unit_name
from assay_workers.studies.study import History, Planned, Skipped


class Planner:
    def __init__(self, history: History) -> None:
        self._plan = McqPlan.model_validate(history.run.plan)
        self._prepared = {record.dataset: record for record in history.of(QuestionsRecord)}

    def prepare(self) -> Iterator[Planned]:
        for name, dataset in self._plan.datasets.items():
            yield Planned(f"prepare {name}", dataset.prepare)

    def answer(self) -> Iterator[Planned]:
        for dataset, planned in product(self._plan.datasets, self._plan.entries):
            yield Planned(unit_name(dataset, planned.entry), self._answer(dataset, planned))

    def _answer(self, dataset: str, planned: PlannedEntry) -> Answer | Skipped:
        if (facts := self._prepared.get(dataset)) is None:
            return Skipped(f"prepare {dataset}")
        return Answer(
            serves=[(dataset, *planned.entry)],
            dataset=dataset,
            kind=facts.kind,
            questions=facts.table,
            endpoint=planned.endpoint,
            mode=planned.mode,
            grader=self._plan.grader if facts.kind == "rubric" else None,
        )
