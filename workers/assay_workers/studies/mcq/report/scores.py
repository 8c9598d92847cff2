"""Each model's score on each dataset, and what is set beside it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np

from assay_shared.mcq.results import (
    MacroAverage,
    Mark,
    PositionBias,
    ReferenceResult,
    Score,
    Unasked,
)
from assay_shared.mcq.suite import Reference
from assay_shared.records.mcq import AnswerRecord, Entry, QuestionsRecord
from assay_shared.statistics.paired import ALPHA
from assay_shared.statistics.position_bias import chi_square, expected_choices
from assay_shared.statistics.shares import wilson

MAX_LOST = 0.05
"""The share of questions without a score past which a run is invalid."""
FEW_QUESTIONS = 50


def score(
    dataset: QuestionsRecord, entry: Entry, answers: Sequence[AnswerRecord], unasked: Unasked | None
) -> Score:
    counts = Counter(answer.status for answer in answers)
    values = [answer.score for answer in answers if answer.score is not None]
    right = int(sum(values)) if values and dataset.kind != "rubric" else None
    low, high = (None, None) if right is None else wilson(right, len(values))
    reasoned, bias = sum(answer.reasoned for answer in answers), _position_bias(answers)
    is_valid = (dataset.questions - len(values)) / dataset.questions <= MAX_LOST
    marks: dict[Mark, bool] = {
        "invalid": not is_valid,
        "few_questions": len(values) < FEW_QUESTIONS,
        "no_reasoning": entry.mode == "thinking" and not reasoned,
        "unasked_reasoning": entry.mode == "plain" and reasoned > 0,
        "position_bias": bias is not None and bias.p_value < ALPHA,
    }
    return Score(
        dataset=dataset.dataset,
        **entry._asdict(),
        status=unasked or ("valid" if is_valid else "invalid" if values else "failed"),
        marks=[mark for mark, applies in marks.items() if values and applies],
        questions=dataset.questions,
        scored=len(values),
        unparsed=counts["unparsed"] + counts["refused"] + counts["cut_off"],
        refused=counts["refused"],
        cut_off=counts["cut_off"],
        failed=0 if unasked else dataset.questions - len(values) - counts["ungraded"],
        ungraded=counts["ungraded"],
        reasoned=reasoned,
        right=right,
        score=fmean(values) if values else None,
        ci_low=low,
        ci_high=high,
        position_bias=bias,
    )


def _position_bias(answers: Sequence[AnswerRecord]) -> PositionBias | None:
    """Without a shuffle, a taste for a position cannot be told from a taste for what is there."""
    usable = [one for one in answers if one.shuffled and one.chosen is not None]
    if not usable:
        return None
    options, right, chosen = np.array([(one.options, one.right, one.chosen) for one in usable]).T
    observed = np.bincount(chosen, minlength=options.max())
    expected = expected_choices(options, right, chosen)
    test = chi_square(observed, expected)
    return test and PositionBias(
        chosen=observed.tolist(),
        expected=expected.tolist(),
        chi_square=test.statistic,
        degrees_of_freedom=test.degrees_of_freedom,
        p_value=test.p_value,
    )


def macro_averages(scores: Sequence[Score]) -> Iterator[MacroAverage]:
    """Over the same datasets for every entry: those where any has a valid accuracy."""
    valid = {
        (one.entry, one.dataset): one.right / one.scored
        for one in scores
        if one.status == "valid" and one.right is not None
    }
    datasets = list(dict.fromkeys(dataset for _, dataset in valid))
    for entry in dict.fromkeys(one.entry for one in scores) if datasets else ():
        own = [valid[entry, dataset] for dataset in datasets if (entry, dataset) in valid]
        mean = fmean(own) if len(own) == len(datasets) else None
        yield MacroAverage(**entry._asdict(), datasets=datasets, score=mean)


def against_references(
    references: Sequence[Reference], scores: Sequence[Score]
) -> Iterator[ReferenceResult]:
    """An invalid score is set beside nothing."""
    for reference in references:
        for one in scores:
            if (one.dataset, *one.entry) != (reference.dataset, reference.model, reference.mode):
                continue
            measured = one.score if one.status == "valid" else None
            within = None
            if measured is not None and one.ci_low is not None and one.ci_high is not None:
                within = one.ci_low <= reference.score <= one.ci_high
            yield ReferenceResult(
                dataset=one.dataset,
                **one.entry._asdict(),
                source=reference.source,
                reference=reference.score,
                score=measured,
                gap=None if measured is None else measured - reference.score,
                in_interval=within,
            )
