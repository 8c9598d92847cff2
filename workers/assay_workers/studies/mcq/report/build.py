"""The mcq study's report, from the ledger alone."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from assay_shared.artifacts import ArtifactStore
from assay_shared.hashing import hash_of
from assay_shared.mcq.results import McqMethod, McqResults, QuestionSetResult, Spending, Unasked
from assay_shared.records.mcq import AnswerRecord, Entry, Mode, QuestionsRecord
from assay_shared.records.usage import Usage, UsageRecord
from assay_workers.fingerprint import versions
from assay_workers.studies.mcq.answer import GRADING, answering
from assay_workers.studies.mcq.plan import McqPlan, unit_name
from assay_workers.studies.mcq.report.comparisons import compare
from assay_workers.studies.mcq.report.render import render
from assay_workers.studies.mcq.report.scores import against_references, macro_averages, score
from assay_workers.studies.study import History, Report


def build_report(history: History, _: ArtifactStore) -> Report:
    results = _results(history)
    return Report(results.status, render(results))


def _results(history: History) -> McqResults:
    plan = McqPlan.model_validate(history.run.plan)
    prepared = {record.dataset: record for record in history.of(QuestionsRecord)}
    datasets = [prepared[name] for name in plan.datasets if name in prepared]
    answers: dict[tuple[str, Entry], list[AnswerRecord]] = defaultdict(list)
    for record in history.of(AnswerRecord):
        answers[record.dataset, Entry(record.model, record.mode)].append(record)
    waiting = {unit.name for unit in history.unfinished}
    ended_badly = {unit.name for unit in history.failures}
    scores = []
    for dataset, planned in product(datasets, plan.entries):
        name = unit_name(dataset.dataset, planned.entry)
        own = answers[dataset.dataset, planned.entry]
        unasked: Unasked | None = None
        if name in waiting:
            unasked = "pending"
        elif planned.endpoint.batch == "prepare" and not own and name not in ended_badly:
            unasked = "prepared"
        scores.append(score(dataset, planned.entry, own, unasked))
    comparisons = compare(scores, answers)
    has_scores = bool(waiting) or any(one.scored for one in scores)
    return McqResults(
        **dict(history.base_results(has_scores=has_scores)),
        datasets=[
            QuestionSetResult(
                name=one.dataset,
                origin=plan.datasets[one.dataset].origin,
                kind=one.kind,
                questions=one.questions,
                available=one.available,
                hash=hash_of(one.table),
                notes=one.notes,
            )
            for one in datasets
        ],
        scores=scores,
        macro_average=list(macro_averages(scores)),
        comparisons=[one for one in comparisons if one.model != one.baseline],
        thinking=[one for one in comparisons if one.model == one.baseline],
        references=list(against_references(plan.references, scores)),
        spending=list(_spending(plan, history.of(UsageRecord))),
        method=McqMethod(
            shuffle=plan.shuffle,
            seed=plan.seed,
            grader=plan.grader.name if plan.grader else None,
            versions=versions(),
        ),
    )


def _spending(plan: McqPlan, records: list[UsageRecord]) -> Iterator[Spending]:
    spenders: list[tuple[str, Mode | None]] = [planned.entry for planned in plan.entries]
    if plan.grader:
        spenders.append((plan.grader.name, None))
    for model, mode in spenders:
        purpose = answering(mode) if mode else GRADING
        own = [one for one in records if (one.endpoint, one.purpose) == (model, purpose)]
        yield Spending(model=model, mode=mode, usage=Usage.of(own))
