"""How `transformer` trains and predicts."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from assay_shared.arrays import Ints
from assay_shared.errors import InputError
from assay_workers.devices import within_memory
from assay_workers.models.pretrained import load_classifier, load_tokenizer
from assay_workers.models.training import (
    MEMORY_REMEDY,
    Encoded,
    Trainer,
    batches_by_length,
    check_positions,
    gpu_precision,
    parts,
    seeded,
)
from assay_workers.probes.problem import Problem
from assay_workers.text import luck


@dataclass(frozen=True)
class FineTuning:
    model: str
    revision: str
    epochs: int
    learning_rate: float
    batch_size: int
    max_tokens: int
    seed: int
    devices: tuple[str, ...]

    def fit(self, problem: Problem) -> Ints:
        tokenizer = load_tokenizer(self.model, self.revision)
        max_tokens = min(self.max_tokens, tokenizer.model_max_length)
        train, test = (
            Encoded(tokenizer, texts.strings.to_list(), max_tokens)
            for texts in (problem.train, problem.test)
        )
        rng = np.random.default_rng(self.seed)
        batches = [
            batch
            for order in luck.shuffles(problem.train.tokens, self.epochs, rng)
            for batch in batches_by_length(order, train.lengths, self.batch_size, rng)
        ]
        attempt = partial(self._attempt, problem, train, test, batches)
        return within_memory(attempt, self.batch_size, MEMORY_REMEDY)

    def _attempt(
        self, problem: Problem, train: Encoded, test: Encoded, batches: list[Ints], at_once: int
    ) -> Ints:
        """From the start, since memory may have run out halfway through an update."""
        labels = problem.labels.astype(np.int64)

        def loss(rows: Ints) -> Tensor:
            truth = torch.from_numpy(labels[rows]).to(self.devices[0], non_blocking=True)
            return cross_entropy(trainer.outputs(train, rows), truth, reduction="sum")

        with seeded(self.devices, self.seed):
            network = load_classifier(self.model, self.revision, problem.classes, self.seed)
            check_positions(network, self.model, train, test)
            trainer = Trainer(network, self.devices, self.learning_rate, _precision(self.devices))
            trainer.train(loss, batches, range(len(batches)), at_once)
            network.eval()
            return self._predict(trainer, test, at_once)

    @torch.no_grad()
    def _predict(self, trainer: Trainer, texts: Encoded, at_once: int) -> Ints:
        order = texts.lengths.argsort(kind="stable")
        scores = torch.cat([trainer.outputs(texts, rows) for rows in parts(order, at_once)])
        if not scores.isfinite().all():
            raise InputError(f"Fine-tuning {self.model!r} diverged. Lower `learning_rate`.")
        return scores.argmax(1).cpu().numpy()[order.argsort()]


def _precision(devices: tuple[str, ...]) -> torch.dtype | None:
    """Single on a CPU, so that a verdict does not depend on which CPU it is."""
    return None if devices[0] == "cpu" else gpu_precision(devices)
