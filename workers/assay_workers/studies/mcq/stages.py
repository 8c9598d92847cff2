"""The mcq study's stages."""

from collections.abc import Iterator
from itertools import product

from assay_shared.records.mcq import QuestionsRecord
from assay_workers.studies.mcq.answer import Answer
from assay_workers.studies.mcq.plan import McqPlan, unit_name
from assay_workers.studies.study import History, Planned, Skipped


def prepare(history: History) -> Iterator[Planned]:
    for name, dataset in McqPlan.model_validate(history.run.plan).datasets.items():
        yield Planned(f"prepare {name}", dataset.prepare)


def answer(history: History) -> Iterator[Planned]:
    plan = McqPlan.model_validate(history.run.plan)
    prepared = {record.dataset: record for record in history.of(QuestionsRecord)}
    for dataset, planned in product(plan.datasets, plan.entries):
        name = unit_name(dataset, planned.entry)
        if dataset not in prepared:
            yield Planned(name, Skipped(f"It needs: prepare {dataset}."))
            continue
        facts = prepared[dataset]
        work = Answer(
            serves=[(dataset, *planned.entry)],
            dataset=dataset,
            kind=facts.kind,
            questions=facts.table,
            endpoint=planned.endpoint,
            mode=planned.mode,
            grader=plan.grader if facts.kind == "rubric" else None,
        )
        yield Planned(name, work)
