"""A scorer as a step, which drops the rows that score worst and keeps any that has no score."""

from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from assay_shared.choice import Choice
from assay_shared.errors import SuiteError
from assay_shared.validation import validate
from assay_workers.cleaners.family import LIMITS, Limits
from assay_workers.plugins import Family, Plugin
from assay_workers.scorers.calling import needs_references, score


@dataclass(frozen=True)
class Filter(Plugin):
    """It has its scorer's name, code and origin, so it is placed, trusted and reused as that is."""

    scorer: Plugin
    limits: Limits

    @classmethod
    def of(cls, scorers: Family, choice: Choice) -> Self:
        own = {key: value for key, value in choice.options.items() if key not in LIMITS}
        [scorer] = scorers.resolve(Choice.of(choice.name, **own))
        if needs_references(scorer):
            raise SuiteError(
                f"The scorer {choice.name!r} compares a text with its original, which a cleaner "
                "does not have. Choose one that needs none, such as perplexity."
            )
        limits = validate(Limits, {key: choice.options.get(key) for key in LIMITS})
        spelled = Choice.of(choice.name, **scorer.choice.options, **limits.model_dump())
        return cls(spelled, scorer.function, scorer.options, scorer.origin, scorer, limits)

    def takes(self, parameter: str) -> bool:
        return parameter in ("device", "ask_model") and super().takes(parameter)

    def __call__(self, *given: Any, **offered: Any) -> pl.DataFrame:
        [rows] = given
        asks, texts = self.takes("ask_model"), rows["text"]
        if asks and "shown_to_model" in offered:
            texts = offered["shown_to_model"](texts)
        scores = score(
            self.scorer, texts.to_frame("text"), offered["device"], offered.get("ask_model")
        )
        drop = self._drops(scores["score"])
        if asks:
            settled = drop.replace_strict({True: "dropped", False: "confirmed"})
            outcomes = scores["error"].fill_null(settled).set(texts.is_null(), "withheld")
            offered["model_outcomes"].update(outcomes)
        return pl.DataFrame({"row": rows["row"], "drop": drop, "reason": "low_score"})

    def _drops(self, scores: pl.Series) -> pl.Series:
        """Rows that tie stay or go together, so the worst may be fewer than their share."""
        most = round((self.limits.drop_worst or 0) * scores.count(), 6)  # 0.29 * 100 is under 29.
        drops = scores.rank("max") <= most
        if self.limits.drop_below is not None:
            drops |= scores < self.limits.drop_below
        return drops.fill_null(False)
