"""Training an evaluator: an encoder with one output, which is higher for more fluent text."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
import torch

from assay_shared.arrays import Ints
from assay_shared.errors import InputError
from assay_shared.fluency.evaluators import Training
from assay_workers.devices import within_memory
from assay_workers.fluency.objectives import Examples, examples
from assay_workers.models.first_token import finish_first_token_only
from assay_workers.models.pretrained import load_classifier, load_network, load_tokenizer
from assay_workers.models.training import (
    MEMORY_REMEDY,
    Encoded,
    Trainer,
    batches_by_length,
    check_positions,
    gpu_precision,
    seeded,
)

STATE = "training_state.pt"
"""In the folder of every checkpoint but the last. Only resuming needs it."""


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    """In the Hugging Face format, with the tokenizer. It may be gone once `keep` has returned."""
    step: int
    steps: int
    examples: int
    loss: float
    """The mean since the checkpoint before."""


def train(
    built: pl.DataFrame,
    training: Training,
    keep: Callable[[Checkpoint], None],
    *,
    seed: int,
    devices: tuple[str, ...] = ("cpu",),
    resume: Path | None = None,
) -> None:
    """Train on a built dataset's rows or pairs, and hand each checkpoint to `keep`.

    `resume` is a copy of the folder of a checkpoint of the same call, other than the last. Only
    later checkpoints are made, and on the same hardware they are those of an unbroken run.
    """
    lessons = examples(built, training)
    tokenizer = load_tokenizer(training.model, training.revision)
    # Saved with it, so that longer texts are scored in windows of the length that it has seen.
    tokenizer.model_max_length = min(training.max_tokens, tokenizer.model_max_length)
    texts = Encoded(tokenizer, lessons.texts, tokenizer.model_max_length)
    batches = _batches(lessons, texts, training, seed)
    count = training.checkpoints
    ends = sorted({math.ceil(len(batches) * number / count) for number in range(1, count + 1)})

    def attempt(at_once: int) -> None:
        """From the latest checkpoint, since memory may have run out halfway through an update."""
        nonlocal resume
        with seeded(devices, seed):
            network = _load(training, seed, resume)
            check_positions(network, training.model, texts)
            trainer = Trainer(network, devices, training.learning_rate, _precision(devices))
            done = 0
            if resume:
                state = torch.load(resume / STATE, map_location="cpu", weights_only=True)
                trainer.restore(state)
                done = state["step"]
            summed_loss = partial(lessons.summed_loss, partial(trainer.outputs, texts))
            for end in (end for end in ends if end > done):
                loss = trainer.train(summed_loss, batches, range(done, end), at_once)
                if not math.isfinite(loss):
                    raise InputError(
                        f"Training {training.model!r} diverged. Lower `learning_rate`."
                    )
                folder = Path(scratch, str(end))
                network.save_pretrained(folder)
                tokenizer.save_pretrained(folder)
                if end < len(batches):
                    torch.save(trainer.state() | {"step": end}, folder / STATE)
                keep(Checkpoint(folder, end, len(batches), len(lessons.targets), loss))
                rmtree(Path(scratch, str(done)), ignore_errors=True)
                resume, done = folder, end

    with TemporaryDirectory() as scratch:
        within_memory(attempt, training.batch_size, MEMORY_REMEDY)


def _batches(lessons: Examples, texts: Encoded, training: Training, seed: int) -> list[Ints]:
    """Pairs with the same chosen text stay together, so that it is computed once."""
    rng, first = np.random.default_rng(seed), lessons.places[:, 0]
    batches = []
    for _ in range(training.epochs):
        order = rng.permutation(len(lessons.texts))[first].argsort(kind="stable")
        batches += batches_by_length(order, texts.lengths[first], training.batch_size, rng)
    return batches


def _load(training: Training, seed: int, resume: Path | None) -> Any:
    depth = {"num_hidden_layers": training.layers} if training.layers else {}
    network = load_classifier(training.model, training.revision, 1, seed, **depth)
    if resume:
        saved = load_network("AutoModelForSequenceClassification", str(resume), "main")
        network.load_state_dict(saved.state_dict())
    # Words that the corpus lacks then keep their places among the others, and steps are quicker.
    network.get_input_embeddings().requires_grad_(False)
    finish_first_token_only(network)
    return network


def _precision(devices: tuple[str, ...]) -> torch.dtype | None:
    if devices[0] != "cpu":
        return gpu_precision(devices)
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else None
