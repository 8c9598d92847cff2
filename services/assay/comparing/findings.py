"""What is asked of a comparison of two runs, and what it finds. Scores are fractions."""

from typing import Annotated, Literal

from pydantic import Field

from assay_shared.mcq.results import Agreement
from assay_shared.results import GateResult, Need, Verdict
from assay_shared.validation import Model, UserModel

Names = dict[str, str]
"""What tells a run's scores apart: dataset, defects, cleaner and probe; or dataset, model, mode."""


class Terms(UserModel):
    only: list[str] = Field(default_factory=list)
    """Each is FIELD=NAME, such as `cleaner=evidence`. The next two narrow one run alone."""
    only_a: list[str] = Field(default_factory=list)
    only_b: list[str] = Field(default_factory=list)
    margin: Annotated[float, Field(ge=0, lt=1)] = 0.01
    require: Literal["no_harm", "helped"] | None = None
    metric: Literal["accuracy", "macro_f1"] | None = None
    """The gate's. By default macro-F1 where there is one."""


class Difference(Model):
    """B less A, on the rows and seeds that both have. A rubric's means get no test."""

    a: Names
    b: Names
    metric: Literal["accuracy", "macro_f1", "rubric"]
    rows: int
    coverage: float
    """The paired rows' share of the larger test set."""
    score_a: float
    score_b: float
    delta: float
    verdict: Verdict
    ci_low: float | None
    ci_high: float | None
    """The 95% interval is not adjusted for the number of comparisons."""
    p_value: float | None
    p_adjusted: float | None
    seeds: int | None = None
    detectable: float | None = None
    needs: Need | None = None
    delta_on_disputed_labels: float | None = None
    counts: Agreement | None = None
    """McNemar's, in which `ours` is B."""


class Compared(Model):
    a: str
    b: str
    margin: float
    differences: list[Difference]
    warnings: list[str]
    gate: GateResult | None
