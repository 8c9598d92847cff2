"""How an evaluator is trained. docs/evaluators.md describes every key."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from assay_shared.choice import Name
from assay_shared.validation import UserModel, wrong_at

MAX_CHECKPOINTS = 100

Objective = Literal["pairwise", "regression", "binary"]


class Training(UserModel):
    model: Annotated[str, Field(min_length=1)] = "FacebookAI/roberta-base"
    revision: str = "main"
    layers: PositiveInt | None = None
    """Keeps only the encoder's first ones."""

    objective: Objective = "pairwise"
    target: Name | None = None
    """The scorer whose scores a regression predicts. Without one, it is the layer."""

    epochs: Annotated[int, Field(ge=1, le=1_000)] = 1
    learning_rate: PositiveFloat = 5e-5
    batch_size: PositiveInt = 16
    max_tokens: Annotated[int, Field(ge=4)] = 128
    checkpoints: Annotated[int, Field(ge=1, le=MAX_CHECKPOINTS)] = 3
    """Evenly spaced, with the last at the end."""

    @model_validator(mode="after")
    def _only_a_regression_has_a_target(self) -> Self:
        if self.target and self.objective != "regression":
            raise wrong_at("target", "`target` needs `objective: regression`.")
        return self
