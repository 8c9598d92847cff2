"""Two mcq runs: the report's McNemar test, on the questions that both have a score for."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

import polars as pl

from assay.comparing.findings import Difference, Names
from assay.comparing.sides import Comparer, Pair, Sides, refusal
from assay.comparing.wording import title
from assay_shared.errors import ServiceError
from assay_shared.mcq.results import PairedComparison, Score
from assay_shared.records.mcq import AnswerRecord, Entry, QuestionsRecord
from assay_shared.records.usage import UsageRecord
from assay_shared.results import Verdict
from assay_workers.studies.mcq.answer import GRADING
from assay_workers.studies.mcq.report.comparisons import adjusted, compare_pairs
from assay_workers.studies.mcq.report.scores import FEW_QUESTIONS, MAX_LOST, score
from assay_workers.studies.study import History

_FIELDS = ("dataset", "model", "mode")
_OTHER_DATA = "their questions differ. Give both the same file, or the same revision."


class _Side:
    def __init__(self, history: History) -> None:
        self.datasets = {one.dataset: one for one in history.of(QuestionsRecord)}
        self.answers: dict[tuple[str, ...], list[AnswerRecord]] = defaultdict(list)
        for one in history.of(AnswerRecord):
            self.answers[one.dataset, one.model, one.mode].append(one)
        calls = history.of(UsageRecord)
        self.models = {one.endpoint: f"{one.provider}:{one.model}" for one in calls}
        self.graders = {one.subject: one.model for one in calls if one.purpose == GRADING}

    def scores(self, names: Names) -> tuple[Score, dict[int, float]]:
        """In all, and by row."""
        own = self.answers[tuple(names.values())]
        total = score(self.datasets[names["dataset"]], Entry(own[0].model, own[0].mode), own, None)
        return total, {one.row: one.score for one in own if one.score is not None}


def _scored(history: History) -> list[Names]:
    return [
        dict(zip(_FIELDS, key, strict=True))
        for key, own in sorted(_Side(history).answers.items())
        if any(one.score is not None for one in own)
    ]


def _differences(sides: Sides, pairs: Sequence[Pair], margin: float) -> list[Difference]:
    a, b = _Side(sides.a), _Side(sides.b)
    for in_a, in_b in dict.fromkeys((one.a["dataset"], one.b["dataset"]) for one in pairs):
        _require_same_questions(sides, a.datasets[in_a], b.datasets[in_b])
        _warn_if_unlike(sides, f"grader of {in_b}", a.graders.get(in_a), b.graders.get(in_b))
    for name in (one.a["model"] for one in pairs if one.a["model"] == one.b["model"]):
        _warn_if_unlike(sides, f"model behind {name}", a.models.get(name), b.models.get(name))

    tests, facts = [], []
    for pair in pairs:
        (baseline, theirs), (total, ours) = a.scores(pair.a), b.scores(pair.b)
        _warn_of_losses(sides, "A", pair.a, baseline)
        _warn_of_losses(sides, "B", pair.b, total)
        both = [(ours[row], theirs[row]) for row in ours if row in theirs]
        if not both:
            raise refusal(title(*pair), "no question has a score in both. Try `assay resume`.")
        if len(both) < FEW_QUESTIONS:
            sides.warn(f"{title(*pair)} is compared on under {FEW_QUESTIONS} questions.")
        tests.append(compare_pairs(total, baseline, both))
        score_b, score_a = map(fmean, zip(*both, strict=True))
        facts.append((score_a, score_b, len(both) / max(total.questions, baseline.questions)))
    return [
        Difference(
            **pair._asdict(),
            **test.model_dump(include={"delta", "ci_low", "ci_high", "p_value", "p_adjusted"}),
            metric="accuracy" if test.counts else "rubric",
            rows=test.pairs,
            coverage=coverage,
            score_a=score_a,
            score_b=score_b,
            verdict=_verdict(test, margin),
            counts=test.counts,
        )
        for pair, test, (score_a, score_b, coverage) in zip(
            pairs, adjusted(tests), facts, strict=True
        )
    ]


def _verdict(test: PairedComparison, margin: float) -> Verdict:
    if test.significant:
        return "helped" if test.delta > 0 else "harmed"
    is_safe = test.valid and test.ci_low is not None and test.ci_low >= -margin
    return "no_harm" if is_safe else "inconclusive"


def _warn_if_unlike(sides: Sides, what: str, in_a: str | None, in_b: str | None) -> None:
    if in_a != in_b:
        sides.warn(f"The {what} differs: {in_a} in A and {in_b} in B.")


def _warn_of_losses(sides: Sides, side: str, names: Names, total: Score) -> None:
    if lost := total.questions - total.scored:
        invalid = f" That is over {MAX_LOST:.0%}, so it is invalid and gets no verdict."
        sides.warn(
            f"In run {side}, requests failed for {lost:,} of the {total.questions:,} questions of "
            f"{title(names, names)}.{invalid if total.status == 'invalid' else ''}"
        )


def _require_same_questions(sides: Sides, a: QuestionsRecord, b: QuestionsRecord) -> None:
    """Questions with two hashes may still be two samples of the same ones, asked alike."""
    if a.table == b.table:
        return
    if (a.kind, a.available) != (b.kind, b.available):
        raise refusal(b.dataset, _OTHER_DATA)
    try:
        asked_a, asked_b = (sides.store.get_table(facts.table) for facts in (a, b))
    except ServiceError:
        raise refusal(
            b.dataset,
            "their questions have different hashes, and the store lacks the text to show that only "
            "the sample differs. Give both the same questions, `sample`, `shuffle` and `seed`.",
        ) from None
    rows_a, rows_b = (
        own.join(other, on="row", how="semi").sort("row")
        for own, other in ((asked_a, asked_b), (asked_b, asked_a))
    )
    if rows_a.is_empty():
        raise refusal(b.dataset, "they have no question in common. Give both the same `seed`.")
    options = pl.col("options")
    content = ("text", "rubric", options.list.sort(), options.list.get("right").alias("answer"))
    if not rows_a.select(content).equals(rows_b.select(content)):
        raise refusal(b.dataset, _OTHER_DATA)
    if not rows_a.equals(rows_b):
        raise refusal(
            b.dataset, "their options are shuffled differently. Give both one `shuffle` and `seed`."
        )
    sides.warn(
        f"The runs sampled other questions of {b.dataset}: {a.questions:,} in A and "
        f"{b.questions:,} in B. The {len(rows_a):,} that both have are compared."
    )


COMPARER = Comparer(_scored, _differences, gated_metric="accuracy")
