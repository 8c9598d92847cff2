"""What an mcq run found: the content of its results.json. Scores are fractions."""

from typing import Literal

from assay_shared.records.mcq import Entry, Kind, Mode
from assay_shared.records.usage import Usage
from assay_shared.results import BaseResults
from assay_shared.validation import Model

Unasked = Literal["pending", "prepared"]
"""Its batch is with the provider, or was only written out."""
Mark = Literal["invalid", "few_questions", "no_reasoning", "unasked_reasoning", "position_bias"]


class QuestionSetResult(Model):
    name: str
    origin: str
    kind: Kind
    questions: int
    available: int
    hash: str
    notes: list[str]


class OfEntry(Model):
    model: str
    mode: Mode

    @property
    def entry(self) -> Entry:
        return Entry(self.model, self.mode)


class PositionBias(Model):
    chosen: list[int]
    expected: list[float]
    """By position, over the parsed answers to shuffled questions."""
    chi_square: float
    degrees_of_freedom: int
    p_value: float


class Score(OfEntry):
    dataset: str
    status: Literal["valid", "invalid", "failed"] | Unasked
    """`failed` means that no question has a score."""
    marks: list[Mark]
    questions: int
    scored: int
    """The questions less the failed and the ungraded."""
    unparsed: int
    """Replies with no usable answer, which score 0. The next two are among them."""
    refused: int
    cut_off: int
    failed: int
    ungraded: int
    reasoned: int
    right: int | None
    score: float | None
    ci_low: float | None
    ci_high: float | None
    """Wilson's 95% interval. A rubric's mean has none."""
    position_bias: PositionBias | None


class Agreement(Model):
    both_right: int
    only_ours: int
    only_baseline: int
    both_wrong: int


class PairedComparison(OfEntry):
    """On the questions that both have a score for. A rubric's means get no test."""

    dataset: str
    baseline: str
    baseline_mode: Mode
    pairs: int
    coverage: float
    delta: float
    valid: bool
    counts: Agreement | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    """The 95% interval is not adjusted for the number of comparisons."""
    p_value: float | None = None
    p_adjusted: float | None = None
    significant: bool = False


class MacroAverage(OfEntry):
    datasets: list[str]
    score: float | None
    """Null unless there is a valid score on every one of them."""


class ReferenceResult(OfEntry):
    dataset: str
    source: str | None
    reference: float
    score: float | None
    gap: float | None
    """The measured score minus the reference."""
    in_interval: bool | None


class Spending(Model):
    model: str
    mode: Mode | None
    """Null for the grader."""
    usage: Usage


class McqMethod(Model):
    shuffle: bool
    seed: int
    grader: str | None
    versions: dict[str, str]


class McqResults(BaseResults):
    study: Literal["mcq"] = "mcq"
    datasets: list[QuestionSetResult]
    scores: list[Score]
    macro_average: list[MacroAverage]
    comparisons: list[PairedComparison]
    thinking: list[PairedComparison]
    """Each model's thinking mode against its plain one."""
    references: list[ReferenceResult]
    spending: list[Spending]
    method: McqMethod
