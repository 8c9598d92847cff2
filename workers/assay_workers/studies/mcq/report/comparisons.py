"""Two entries on the same questions: two models, or a model with and without thinking."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean

from assay_shared.mcq.results import Agreement, PairedComparison, Score
from assay_shared.records.mcq import AnswerRecord, Entry
from assay_shared.statistics.paired import ALPHA, mcnemar
from assay_shared.statistics.shares import paired_difference
from assay_shared.statistics.verdicts import holm

Answers = Mapping[tuple[str, Entry], Sequence[AnswerRecord]]


def compare(scores: Sequence[Score], answers: Answers) -> list[PairedComparison]:
    """Every pair of entries on every dataset, the later in the suite against the earlier."""
    by_row = {
        key: {one.row: one.score for one in own if one.score is not None}
        for key, own in answers.items()
    }
    found = []
    for baseline, ours in combinations([one for one in scores if one.scored], 2):
        if ours.dataset == baseline.dataset:
            own, theirs = (by_row[side.dataset, side.entry] for side in (ours, baseline))
            if pairs := [(own[row], theirs[row]) for row in own if row in theirs]:
                found.append(compare_pairs(ours, baseline, pairs))
    return adjusted(found)


def compare_pairs(
    ours: Score, baseline: Score, pairs: list[tuple[float, float]]
) -> PairedComparison:
    comparison = PairedComparison(
        dataset=ours.dataset,
        **ours.entry._asdict(),
        baseline=baseline.model,
        baseline_mode=baseline.mode,
        pairs=len(pairs),
        coverage=len(pairs) / ours.questions,
        delta=fmean(own - theirs for own, theirs in pairs),
        valid=ours.status == baseline.status == "valid",
    )
    if ours.right is None:
        return comparison
    cells = Counter(pairs)
    counts = Agreement(
        both_right=cells[1, 1],
        only_ours=cells[1, 0],
        only_baseline=cells[0, 1],
        both_wrong=cells[0, 0],
    )
    low, high = paired_difference(counts.only_ours, counts.only_baseline, len(pairs))
    p_value = mcnemar(counts.only_ours, counts.only_baseline)
    return comparison.model_copy(
        update={"counts": counts, "ci_low": low, "ci_high": high, "p_value": p_value}
    )


def adjusted(comparisons: list[PairedComparison]) -> list[PairedComparison]:
    """An invalid run is never called significant, and so does not weigh on the others either."""
    tested = {
        place: one.p_value
        for place, one in enumerate(comparisons)
        if one.valid and one.p_value is not None
    }
    updates = {
        place: {"p_adjusted": p_value, "significant": p_value < ALPHA}
        for place, p_value in zip(tested, holm(list(tested.values())), strict=True)
    }
    return [one.model_copy(update=updates.get(place)) for place, one in enumerate(comparisons)]
