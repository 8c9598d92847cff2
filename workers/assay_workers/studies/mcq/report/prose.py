"""The sentences of an mcq report."""

from collections import defaultdict
from collections.abc import Iterator

from assay_shared.mcq.results import Mark, McqResults, PairedComparison, Score
from assay_shared.records.mcq import Entry
from assay_workers.report.formats import interval, joined, percent, plural, points
from assay_workers.report.of_run import incomplete
from assay_workers.studies.mcq.report.scores import FEW_QUESTIONS, MAX_LOST

_MARKS: dict[Mark, str] = {
    "invalid": f"is invalid, since over {MAX_LOST:.0%} of the questions have no score",
    "no_reasoning": "was asked to think, but showed no reasoning",
    "unasked_reasoning": "was asked not to think, but showed reasoning",
    "position_bias": "favours some positions among the options",
}
_MANY_UNPARSED = 0.2

HOW_SCORED = (
    "A reply with no usable answer is unparsed, and scores 0; so does one that was refused or cut "
    "off. A request that got no reply is failed, and is left out of the score, as is an answer "
    "that the grader left ungraded."
)


def title(entry: Entry) -> str:
    return entry.model if entry.mode == "default" else f"{entry.model} ({entry.mode})"


def contest(one: PairedComparison) -> str:
    return f"{title(one.entry)} against {title(Entry(one.baseline, one.baseline_mode))}"


def finding(one: PairedComparison) -> str:
    if not one.valid:
        return "invalid"
    if one.p_value is None:
        return "not tested"
    return ("better" if one.delta > 0 else "worse") if one.significant else "inconclusive"


def scores(results: McqResults) -> Iterator[str]:
    for one in results.scores:
        if one.scored:
            yield f"On {one.dataset}, {title(one.entry)} scores {percent(one.score)}."


def findings(results: McqResults) -> Iterator[str]:
    tested = [
        one for one in [*results.thinking, *results.comparisons] if one.p_adjusted is not None
    ]
    if tested and not any(one.significant for one in tested):
        yield f"No clear difference was found in {plural(len(tested), 'comparison')}."
    for one in tested:
        if one.significant and one.ci_low is not None and one.ci_high is not None:
            yield (
                f"On {one.dataset}, {contest(one)} is {finding(one)}: {points(one.delta)} points "
                f"({interval(one.ci_low, one.ci_high)})."
            )


def alerts(results: McqResults) -> Iterator[str]:
    """What a reader must know before reading the scores."""
    yield from incomplete(results)
    if pending := sum(one.status == "pending" for one in results.scores):
        yield f"Still waiting for {plural(pending, 'score')}. The report will be written again."
    if any(one.status == "prepared" for one in results.scores):
        yield "Some batches were only prepared, and not sent. Set `batch: true` to send them."
    where: dict[tuple[Entry, str], list[str]] = defaultdict(list)
    for one in results.scores:
        for trouble in _troubles(one):
            where[one.entry, trouble].append(one.dataset)
    for (entry, trouble), datasets in where.items():
        yield f"On {joined(datasets)}, {title(entry)} {trouble}."


def _troubles(score: Score) -> Iterator[str]:
    yield from (_MARKS[mark] for mark in score.marks if mark in _MARKS)
    if score.unparsed > _MANY_UNPARSED * score.scored:
        mostly_cut_off = score.cut_off > score.unparsed / 2
        cause = " (most were cut off: raise max_output_tokens)" if mostly_cut_off else ""
        share = percent(score.unparsed / score.scored, 0)
        yield f"gave no usable answer in {share} of its replies{cause}"


def method(results: McqResults) -> Iterator[str]:
    order = (
        f"Options are shuffled with seed {results.method.seed}."
        if results.method.shuffle
        else "Options are in the dataset's order, so position bias is not tested."
    )
    yield (
        "Every model gets the same questions, one in each request, with no examples, and its "
        f"answer is read from the text of its reply. {order}"
    )
    yield (
        f"A score is invalid if over {MAX_LOST:.0%} of its questions are failed or ungraded. It is "
        "then never called better or worse, and stays out of the macro-average. A score on under "
        f"{FEW_QUESTIONS} questions is marked. Intervals are Wilson's, and count the choice of "
        "questions as the source of error."
    )
    if results.method.grader:
        yield (
            f"Datasets with a rubric are model-graded, by {results.method.grader}, which is not "
            "told whose answer it reads. A mean grade is no share of right answers, so it has no "
            "interval or test, and stays out of the macro-average."
        )
