"""A suite with `study: cleaning`. docs/suites.md describes every key."""

from collections import Counter
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from assay_shared.choice import Choice, Name
from assay_shared.endpoint import Endpoint
from assay_shared.suite import (
    BaseSuite,
    Dataset,
    Device,
    Item,
    Metric,
    Offset,
    OneOrMore,
    Rows,
    Sampling,
    Seed,
    Tokenizer,
)
from assay_shared.validation import OrOne, UserModel

MAX_SEEDS = 1_000
MAX_ASKED_ROWS = 10_000
MAX_ROWS_PER_REQUEST = 10


def _count_to_seeds(given: Any) -> Any:
    if isinstance(given, int) and not isinstance(given, bool):
        if not 1 <= given <= MAX_SEEDS:
            raise ValueError(f"Give a count from 1 to {MAX_SEEDS:,}, or a list such as [{given}].")
        return list(range(1, given + 1))
    return given


def _distinct(values: list[Item]) -> list[Item]:
    value, times = Counter(values).most_common(1)[0]
    if times > 1:
        raise ValueError(f"{value!r} is listed {times} times. List it once.")
    return values


Seeds = Annotated[
    list[Seed],
    Field(min_length=1, max_length=MAX_SEEDS),
    BeforeValidator(_count_to_seeds, json_schema_input_type=int | list[Seed]),
    AfterValidator(_distinct),
]


class Sample(UserModel):
    train_rows: Rows | None = None
    test_rows: Rows | None = None
    sampling: Sampling | None = None


class Protocol(UserModel):
    order: Literal["shuffled", "appended"] = "shuffled"
    vocabulary: Literal["own", "source"] = "own"
    tokenizer: Tokenizer = "unicode"
    test_overlap: Literal["drop", "keep"] = "drop"


class Combination(UserModel):
    """One entry of `matrix`. A key that is left out means all that the suite lists."""

    dataset: OneOrMore[Name] | None = None
    defects: OneOrMore[Choice] | None = None
    cleaner: OneOrMore[Choice] | None = None
    probe: OneOrMore[Choice] | None = None
    seed: OneOrMore[Seed] | None = None


class Pair(UserModel):
    cleaner: Name
    baseline: Name


class Gate(UserModel):
    """The evidence that a run must show to exit with status 0."""

    bare_key = "require"

    require: Literal["no_harm", "helped"] = "no_harm"
    min_gain: Annotated[float, Field(gt=0, lt=1)] | None = None
    metric: Metric = "macro_f1"
    cleaner: Name | None = None
    probe: Name | None = None


class Reader(Endpoint):
    """A language model that is shown rows."""

    task: Annotated[str, Field(max_length=2_000)] | None = None
    """What the labels mean, where their names do not say."""


class Audit(Reader):
    rows: Annotated[int, Field(ge=1, le=MAX_ASKED_ROWS)] = 50
    rows_per_request: Annotated[int, Field(ge=1, le=MAX_ROWS_PER_REQUEST)] = MAX_ROWS_PER_REQUEST
    defects: Name | None = None
    cleaner: Name | None = None


class Judge(Reader):
    """The options of the step `judge`."""

    rows: Annotated[int, Field(ge=1, le=MAX_ASKED_ROWS)] = 200
    """The most that it is asked about in one draw."""

    @model_validator(mode="before")
    @classmethod
    def _needs_a_suite(cls, given: Any) -> Any:
        if not given:
            raise ValueError(
                "judge needs a model, which only a suite can name. Give `assay submit` one with "
                'cleaners: [{name: judge, model: "PROVIDER:MODEL"}].'
            )
        return given


class Suite(BaseSuite):
    study: Literal["cleaning"] = "cleaning"
    datasets: OneOrMore[Dataset]
    sample: Sample = Field(default_factory=Sample)
    row_limit: Rows | None = None
    row_offset: Offset = 0
    seeds: Seeds = Field(default_factory=lambda: _count_to_seeds(10))
    defects: OneOrMore[Choice] = Field(default_factory=lambda: [Choice.of("none")])
    cleaners: OneOrMore[Choice] = Field(default_factory=lambda: [Choice.of("evidence")])
    probes: OneOrMore[Choice] = Field(
        default_factory=lambda: [Choice.of("bag"), Choice.of("linear")]
    )
    audits: Annotated[list[Audit], OrOne()] = Field(default_factory=list)
    matrix: OneOrMore[Combination] | None = None
    protocol: Protocol = Field(default_factory=Protocol)
    compare: list[Pair] = Field(default_factory=list)
    margin: Annotated[float, Field(ge=0, lt=1)] = 0.01
    gate: Gate | None = None
    estimate_noise: bool = False
    row_text: bool = True
    device: Device = "auto"
