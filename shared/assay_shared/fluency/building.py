"""How a suite asks for the split and for datasets. docs/perturbations.md describes every key."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from assay_shared.choice import Name
from assay_shared.fluency.workflows import Method
from assay_shared.suite import OneOrMore, Rows
from assay_shared.validation import UserModel, wrong_at

Split = Literal["train", "validation", "test"]
Mixture = Literal["all", "balanced", "weighted", "one_method", "per_source"]
Pairs = Literal["none", "parent", "original", "layers", "across_sources"]


def _share_or_count(size: float) -> float:
    if size >= 1 and not size.is_integer():
        raise ValueError(f"Give a share under 1 or a whole number of sources, not {size}.")
    return size


Size = Annotated[float, Field(ge=0, le=10**9), AfterValidator(_share_or_count)]


class SplitSizes(UserModel):
    """Under 1, a share of the sources; from 1, a count of them."""

    train: Annotated[Size, Field(gt=0)] | None = None
    """By default, all that the others leave."""
    validation: Size = 0.1
    test: Size = 0.1

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        shares = sum(size for size in (self.train or 0, self.validation, self.test) if size < 1)
        if round(shares, 9) > 1:
            raise ValueError(f"The shares add up to {shares:g}. They may add up to 1 at most.")
        return self


class Building(UserModel):
    """Filters and the mixture choose edited candidates. Their originals always come with them."""

    methods: OneOrMore[Method] | None = None
    runs: OneOrMore[Name] | None = None
    layers: OneOrMore[Rows] | None = None

    mixture: Mixture = "all"
    weights: dict[Method, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)
    per_source: Rows | None = None

    pairs: Pairs = "none"
    scores: list[Name] = Field(default_factory=list)
    """Scoring runs, each of which gives a column."""

    @model_validator(mode="after")
    def _keys_suit_the_mixture(self) -> Self:
        for mixture, key in (("weighted", "weights"), ("per_source", "per_source")):
            self._refuse_ignored((self.mixture != mixture, key, f"is for `mixture: {mixture}`"))
            if self.mixture == mixture and not getattr(self, key):
                raise wrong_at("mixture", f"The mixture {mixture} needs `{key}`.")
        return self
