"""What a run would do: the answer to `--dry-run`."""

from abc import abstractmethod
from math import fsum
from typing import Literal

from assay.terminal import say, show_tables
from assay_shared.suite import Tags
from assay_shared.validation import Model
from assay_workers.language_models.messages import Estimate
from assay_workers.report.formats import MISSING, count, dollars
from assay_workers.report.table import table_of


class Preview(Model):
    suite: str
    runs_on: Literal["this machine", "the fleet"]
    tags: Tags
    estimates: list[Estimate]

    def show(self) -> None:
        self._show_plan()
        if self.estimates:
            show_tables(table_of("Estimates", 3, list(map(_in_words, self.estimates))))
            say(_total(self.estimates))
        for problem in dict.fromkeys(one.key_problem for one in self.estimates if one.key_problem):
            say(f"It cannot run yet: {problem}", style="yellow")
        say("Nothing was written.")

    @abstractmethod
    def _show_plan(self) -> None: ...


def _in_words(one: Estimate) -> dict[str, str]:
    return {
        "dataset": one.dataset,
        "model": one.model,
        "purpose": one.purpose,
        "requests": count(one.requests),
        "tokens in": count(one.input_tokens),
        "most out": count(one.max_output_tokens),
        "least cost": dollars(one.min_cost_usd) if one.input_tokens else MISSING,
        "most cost": dollars(one.max_cost_usd) if one.input_tokens else MISSING,
    }


def _total(estimates: list[Estimate]) -> str:
    known = [one for one in estimates if one.max_cost_usd is not None]
    if not known:
        return "The cost is unknown: it takes a price, and a dataset that is not on the Hub."
    least = fsum(one.min_cost_usd or 0 for one in known)
    most = fsum(one.max_cost_usd or 0 for one in known)
    return (
        f"Estimated cost: from {dollars(least)} for the input alone, to {dollars(most)} with the "
        "longest replies"
        + ("." if known == estimates else ". Where a cost is blank or unknown, it comes on top.")
    )
