"""What an mcq run enters in a sweep: each model in each mode, on each dataset."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from statistics import fmean
from typing import Self

from assay.sweeps.ranking import Entrant, Sweeper
from assay.sweeps.results import Difference
from assay_shared.artifacts import ArtifactStore
from assay_shared.hashing import hash_of
from assay_shared.records.mcq import AnswerRecord, QuestionFacts, QuestionsRecord
from assay_shared.records.usage import Tokens, UsageRecord
from assay_shared.results import Verdict
from assay_shared.statistics.paired import ALPHA, mcnemar
from assay_shared.statistics.shares import paired_difference
from assay_shared.suite import Metric
from assay_workers.language_models.prices import cost_of
from assay_workers.studies.mcq.answer import answering
from assay_workers.studies.mcq.plan import McqPlan, PlannedEntry
from assay_workers.studies.study import History


def _says_it_all(plan: McqPlan) -> bool:
    """Not so if it names questions on the Hub, which can change unseen."""
    return all(isinstance(one.prepare.source, QuestionFacts) for one in plan.datasets.values())


@dataclass(kw_only=True)
class Answered(Entrant):
    right: set[int]
    questions: int

    def against(self, other: Self, tests: int) -> Difference:
        won, lost = len(self.right - other.right), len(other.right - self.right)
        low, high = paired_difference(won, lost, self.questions)
        p_value = mcnemar(won, lost)
        verdict: Verdict = "helped" if won > lost else "harmed"
        return Difference(
            delta=(won - lost) / self.questions,
            ci_low=low,
            ci_high=high,
            p_value=p_value,
            p_adjusted=min(p_value * tests, 1),
            verdict=verdict if p_value * tests < ALPHA else "inconclusive",
        )


def _entrants(history: History, store: ArtifactStore, metric: Metric) -> Iterator[Entrant | str]:
    plan = McqPlan.model_validate(history.run.plan)
    prepared = {record.dataset: record for record in history.of(QuestionsRecord)}
    for name, planned in product(plan.datasets, plan.entries):
        answers = [
            one
            for one in history.of(AnswerRecord)
            if (one.dataset, one.model, one.mode) == (name, *planned.entry)
        ]
        if prepared[name].kind == "rubric":
            yield f"{name} is not ranked, since a rubric's grades get no test."
        elif not answers:
            yield f"{planned.endpoint.name} is not ranked where its batch was only prepared."
        else:
            right = {one.row for one in answers if one.score}
            yield Answered(
                title=name,
                test_hash=hash_of(prepared[name].table),
                name=" ".join(planned.entry).removesuffix(" default"),
                identity=(planned.model_dump_json(), frozenset(right)),
                score=fmean(bool(one.score) for one in answers),
                costs=_costs(history, name, planned),
                right=right,
                questions=len(answers),
            )


def _costs(history: History, dataset: str, planned: PlannedEntry) -> dict[str, float]:
    """Reused replies count as if paid for, or the order of the settings would decide."""
    topic = (dataset, planned.endpoint.name, answering(planned.mode))
    tokens = [
        one.tokens
        for one in history.of(UsageRecord)
        if (one.subject, one.endpoint, one.purpose) == topic
    ]
    costs = {"output tokens": float(sum(tokens, Tokens()).output)}
    dollars = [cost_of(planned.endpoint, one) for one in tokens]
    return costs if None in dollars else costs | {"dollars": sum(filter(None, dollars))}


SWEEPER = Sweeper(_entrants, _says_it_all, metrics=("accuracy",))
