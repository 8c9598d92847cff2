"""Probe `transformer`: a pretrained encoder, fine-tuned whole."""

from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from assay_shared.arrays import Ints
from assay_workers.probes.problem import Problem


def transformer(
    problem: Problem,
    *,
    seed: int,
    devices: tuple[str, ...] = ("cpu",),
    model: Annotated[str, Field(min_length=1)] = "distilbert/distilbert-base-uncased",
    revision: str = "main",
    epochs: PositiveInt = 3,
    learning_rate: PositiveFloat = 5e-5,
    batch_size: PositiveInt = 32,
    max_tokens: Annotated[int, Field(ge=4)] = 128,
) -> Ints:
    from assay_workers.probes.fine_tuning import FineTuning  # Planning needs no torch.

    tuning = FineTuning(
        model, revision, epochs, learning_rate, batch_size, max_tokens, seed, devices
    )
    return tuning.fit(problem)
