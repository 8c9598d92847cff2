"""What a sweep found: the content of sweep.json. Scores are fractions."""

from pydantic import JsonValue

from assay_shared.records.run import RunStatus
from assay_shared.results import Verdict
from assay_shared.suite import Metric
from assay_shared.validation import Model


class SettingResult(Model):
    number: int
    id: str
    """Also the name of its run's output folder."""
    values: dict[str, JsonValue]
    run_id: str
    status: RunStatus
    reused: bool
    """The run had completed before this sweep began."""
    error: str | None
    has_report: bool


class Difference(Model):
    delta: float
    ci_low: float
    ci_high: float
    """The 95% interval is not adjusted."""
    p_value: float
    p_adjusted: float
    verdict: Verdict


class Place(Model):
    """A cleaner or a model, under the settings that gave it the very same results."""

    name: str
    settings: list[int]
    score: float
    costs: dict[str, float]
    effect: Difference | None
    """This less the baseline of its own run."""
    lead: Difference | None
    """The first in the ranking less this."""


class Ranking(Model):
    """Of results on the same test rows, the highest first."""

    title: str
    test_hash: str
    has_winner: bool
    """The first was shown to be better than every other."""
    places: list[Place]


class SweepResults(Model):
    schema_version: int = 1
    sweep: str
    metric: Metric
    settings: list[SettingResult]
    rankings: list[Ranking]
    effects_tested: int
    pairs_tested: int
    """The p-values of `effect` and `lead` are multiplied by these two."""
    unranked: list[str]

    @property
    def ok(self) -> bool:
        return all(setting.status == "completed" for setting in self.settings)
