"""What the suites of all studies are made of. docs/suites.md describes every key."""

from typing import Annotated, Literal, Self, TypeVar

from pydantic import BeforeValidator, Field, model_validator

from assay_shared.choice import Name, Named
from assay_shared.publishing import Publishing
from assay_shared.validation import OrOne, UserModel

HUB_KEYS = "hub config revision split"

Item = TypeVar("Item")
Metric = Literal["accuracy", "macro_f1"]
Sampling = Literal["proportional", "balanced", "random"]
Tokenizer = Literal["unicode", "ascii"]
Device = Literal["auto", "cpu", "gpu"]
Trace = Literal["last_message", "all_messages"]
Tags = dict[Name, str | bool | int | float]


OneOrMore = Annotated[list[Item], Field(min_length=1), OrOne()]
Rows = Annotated[int, Field(ge=1, le=10**9)]
Offset = Annotated[int, Field(ge=0, le=10**9)]
Seed = Annotated[int, Field(ge=0, lt=2**63, strict=True)]


class NamedData(Named):
    """These keys choose rows in ASSAY_DATA_DIR or on the Hub. Each study adds those of a file."""

    hub: str | None = None
    config: str | None = None
    revision: str | None = None
    split: str | None = None

    def as_dataset(self, **keys: object) -> Dataset:
        """The form in which the readers take any study's data."""
        said = self.model_dump(include=set(NamedData.model_fields), exclude_none=True)
        return Dataset.model_validate(said | keys)


class Dataset(NamedData):
    """The user's own files if `train` is given; else a name from the catalog or the Hub."""

    train: str | None = None
    test: str | None = None
    versions: dict[Name, str] = Field(default_factory=dict)
    reviewed: str | None = None

    test_split: str | None = None

    text: OneOrMore[str] = Field(default_factory=lambda: ["text"])
    label: Annotated[
        str,
        BeforeValidator(
            lambda given: "" if given is None else given, json_schema_input_type=str | None
        ),
    ] = "label"
    """Empty for a dataset without labels, which only an anonymizer can use."""
    spans: str | None = None
    """The column of gold spans."""
    id: str | None = None
    group: str | None = None
    time: str | None = None
    single_label: bool = False

    holdout: Annotated[float, Field(gt=0, lt=1)] | None = None
    sampling: Sampling | None = None
    row_limit: Rows | None = None
    row_offset: Offset | None = None

    @model_validator(mode="after")
    def _refuse_keys_that_would_be_ignored(self) -> Self:
        self._refuse_ignored(
            (self.train, f"{HUB_KEYS} test_split", "is for the Hub, not for `train`"),
            (not self.train, "test versions reviewed", "needs `train`, the training file"),
            (self.test or self.test_split, "time holdout", "has no use beside a given test set"),
            (self.group, "time", "cannot be used with `group`: keep one"),
            (not self.label, "test test_split holdout time versions reviewed", "needs labels"),
            (self.text[1:], "spans", "counts characters of one column, so give just one as `text`"),
        )
        return self


class Policy(UserModel):
    """How a run is carried out, as opposed to what it measures."""

    retries: Annotated[int, Field(ge=0, le=20)] = 0
    backoff_seconds: Annotated[float, Field(ge=0, le=3600)] = 5
    time_limit_seconds: Annotated[float, Field(gt=0, le=10**7)] | None = None
    fail_fast: bool = False
    budget_usd: Annotated[float, Field(ge=0)] | None = None
    trace: Trace | None = None
    tables: bool = True
    wandb: Publishing | None = None


class BaseSuite(Policy):
    """The keys of every study."""

    suite: Name
    study: str
    tags: Tags = Field(default_factory=dict)
