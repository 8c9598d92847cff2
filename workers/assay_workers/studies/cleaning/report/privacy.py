"""What each arm's anonymizer let through. A rate divides counts that were summed over seeds."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from assay_shared.cleaning.privacy_results import Matching, PrivacyResult
from assay_shared.records.privacy import GoldCounts, PrivacyRecord
from assay_shared.records.usage import Usage, UsageRecord
from assay_shared.validation import Model
from assay_workers.studies.cleaning.asking import subject
from assay_workers.studies.cleaning.judging import PURPOSE as JUDGING
from assay_workers.studies.cleaning.report.measured import Measured
from assay_workers.studies.study import History


def privacy_results(measured: Measured, history: History) -> Iterator[PrivacyResult]:
    records = {record.draw: record for record in history.of(PrivacyRecord)}
    usage = defaultdict(list)
    for call in history.of(UsageRecord):
        if call.purpose != JUDGING:
            usage[call.subject].append(call)
    for arm, draws in measured.draws.items():
        own = [records[one.draw] for one in draws.values() if one.draw in records]
        if not own:
            continue
        known = [record.gold for record in own if record.gold]
        gold = _sum(known) if known else None
        yield PrivacyResult(
            **own[0].model_dump(include={*arm._fields, "strategy", "model", "threshold"}),
            seeds=list(draws),
            counts=_sum([record.counts for record in own]),
            test_rows_withheld=sum(one.test_rows_withheld for one in draws.values()),
            gold=gold,
            leak_rate=gold and _share(gold.leaked, gold.gold),
            exact=gold and _matching(gold, gold.exact, gold.exact),
            overlap=gold and _matching(gold, gold.predicted_overlapping, gold.gold_overlapped),
            fidelity=list(map(_sum, zip(*(record.fidelity for record in own), strict=True))),
            usage=Usage.of(usage[subject(*arm)]),
        )


def _sum[Counts: Model](seeds: Sequence[Counts]) -> Counts:
    totals: dict[str, object] = {}
    for field, first in seeds[0]:
        values = [getattr(one, field) for one in seeds]
        if isinstance(first, dict):
            totals[field] = dict(sum(map(Counter, values), Counter[str]()).most_common())
        elif isinstance(first, int | float):
            totals[field] = sum(values)
    return seeds[0].model_copy(update=totals)


def _matching(gold: GoldCounts, right: int | None, found: int) -> Matching:
    precision, recall = _share(right, gold.predicted), _share(found, gold.gold)
    f1 = None
    if precision is not None and recall is not None:
        f1 = _share(2 * precision * recall, precision + recall) or 0.0
    return Matching(precision=precision, recall=recall, f1=f1)


def _share(part: float | None, whole: float | None) -> float | None:
    return part / whole if part is not None and whole else None
