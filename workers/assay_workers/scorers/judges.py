"""The scorers that ask a language model to rate each text by a rubric."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean

import polars as pl

from assay_workers.judges.answers import closed_object, parse_object
from assay_workers.judges.quoting import as_line, instructions
from assay_workers.language_models.messages import AskModel, Reply, Request
from assay_workers.scorers.contract import TOO_LONG, as_scores
from assay_workers.scorers.judge_options import DirectAssessmentOptions, GEvalOptions, JudgeOptions

LONGEST_TEXT = 20_000

# Emphasis may wrap either part, as in "**Rating:** 4". Neither "45" nor "3-4" is a rating.
_RATING = re.compile(r"rating[*_ ]*:[\s*_\[]*(\d(?:\.\d+)?(?![.,-]?\d))?", re.IGNORECASE)


class Judge(JudgeOptions, ABC):
    @abstractmethod
    def rating(self, reply: str) -> float | None:
        """None unless the reply has one, on the rubric's scale."""

    def form(self) -> Request:
        """A request that lacks only its text."""
        system = instructions(self.protocol.filled_in(self.rubric), None)
        return Request("", system, "", max_output_tokens=self.protocol.answer_tokens)

    def requests(self, texts: Iterable[str]) -> list[Request]:
        """The first round. If it asks for probabilities, one sample of each text may be enough."""
        form = self.form()
        first = [
            replace(form, id=str(place), user=as_line(text=text))
            for place, text in enumerate(texts)
            if len(text) <= LONGEST_TEXT
        ]
        return first if form.digit_odds else first + self._resampled(first)

    def scores(self, texts: pl.Series, ask_model: AskModel) -> pl.DataFrame:
        def ask(requests: list[Request]) -> list[tuple[Request, Reply]]:
            replies = ask_model(self, requests, self._is_rated) if requests else []
            return list(zip(requests, replies, strict=True))

        answered = ask(self.requests(texts))
        without_odds = [
            request
            for request, reply in answered
            if request.digit_odds and reply.status == "ok" and not reply.digit_odds
        ]
        by_text: list[list[Reply]] = [[] for _ in texts]
        for request, reply in answered + ask(self._resampled(without_odds)):
            by_text[int(request.id)].append(reply)
        return as_scores(self._score(replies) if replies else TOO_LONG for replies in by_text)

    def _is_rated(self, _: Request, reply: str) -> bool:
        return self.rating(reply) is not None

    def _resampled(self, requests: Sequence[Request]) -> list[Request]:
        samples = 1 if self.temperature == 0 else self.samples
        return [
            replace(request, sample=sample, digit_odds=False)
            for request in requests
            for sample in range(1, samples)
        ]

    def _score(self, replies: Sequence[Reply]) -> float | str:
        """A mean of only the samples that succeeded would lean towards the answers that do."""
        if failed := [reply.status for reply in replies if reply.status != "ok"]:
            return failed[0]
        odds = {n: p for n, p in replies[0].digit_odds.items() if n in self.rubric.ratings}
        if sum(odds.values()) > 0:
            return fmean(odds, list(odds.values()))
        return fmean(self.rating(reply.text) or 0 for reply in replies)


class GEval(GEvalOptions, Judge):
    def form(self) -> Request:
        # OpenAI's own models give them only with reasoning off. A batch has no second round in
        # which to take samples, should they not come.
        offered = self.provider == "openai" and not (self.batch or self.thinking)
        likely = self.is_compatible_server or self.thinking is False
        return replace(
            super().form(),
            schema=closed_object(rating={"type": "integer", "enum": list(self.rubric.ratings)}),
            digit_odds=self.probabilities and offered and likely,
        )

    def rating(self, reply: str) -> float | None:
        given = str(parse_object(reply).get("rating"))
        return int(given) if given in map(str, self.rubric.ratings) else None


class DirectAssessment(DirectAssessmentOptions, Judge):
    def rating(self, reply: str) -> float | None:
        """The last, since the analysis may quote one from the text."""
        *_, last = ["", *_RATING.findall(reply)]
        on_scale = last and self.rubric.lowest <= float(last) <= self.rubric.highest
        return float(last) if on_scale else None


JUDGES: dict[str, type[Judge]] = {"g_eval": GEval, "direct_assessment": DirectAssessment}


def g_eval(texts: pl.DataFrame, /, *, ask_model: AskModel, **options: object) -> pl.DataFrame:
    """The expected rating: by the ratings' probabilities, or else the mean of several samples."""
    return GEval.model_validate(options).scores(texts["text"], ask_model)


def direct_assessment(
    texts: pl.DataFrame, /, *, ask_model: AskModel, **options: object
) -> pl.DataFrame:
    """The rating that ends an analysis in plain text."""
    return DirectAssessment.model_validate(options).scores(texts["text"], ask_model)
