"""What the step `judge` settled, and what that cost."""

from collections import Counter
from collections.abc import Iterator

from assay_shared.cleaning.audit_results import JudgeResult
from assay_shared.records.usage import Usage, UsageRecord
from assay_workers.cleaners.judge import SETTLED
from assay_workers.studies.cleaning.asking import subject
from assay_workers.studies.cleaning.judging import PURPOSE
from assay_workers.studies.cleaning.report.measured import Measured
from assay_workers.studies.study import History


def judge_results(measured: Measured, history: History) -> Iterator[JudgeResult]:
    usage = [record for record in history.of(UsageRecord) if record.purpose == PURPOSE]
    outcomes: dict[tuple[str, str | None, str], list[dict[str, int]]] = {
        arm: [draw.judged for draw in draws.values()] for arm, draws in measured.draws.items()
    }
    for (dataset, cleaner), dispute in sorted(measured.disputes.items()):
        outcomes[dataset, None, cleaner] = [dispute.judged]
    for (dataset, defects, cleaner), seeds in outcomes.items():
        if measured.plan.cleaner(cleaner).asks_a_model:
            totals = sum(map(Counter[str], seeds), Counter[str]())
            means = {outcome: rows / len(seeds) for outcome, rows in totals.most_common()}
            about = subject(dataset, defects, cleaner)
            yield JudgeResult(
                dataset=dataset,
                defects=defects,
                cleaner=cleaner,
                settled={outcome: means.pop(outcome, 0) for outcome in SETTLED},
                unsettled=means,
                usage=Usage.of(record for record in usage if record.subject == about),
            )
