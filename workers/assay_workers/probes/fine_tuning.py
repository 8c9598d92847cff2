"""The training loop of `transformer`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from assay_shared.arrays import Ints
from assay_shared.errors import InputError
from assay_workers.devices import lock, within_memory
from assay_workers.models.pretrained import load_classifier, load_tokenizer, spread
from assay_workers.probes.problem import Problem, Texts
from assay_workers.text import luck

_WARM_UP_SHARE, _WEIGHT_DECAY, _GRADIENT_NORM = 0.1, 0.01, 1.0
_BATCHES_PER_SORT = 16
_FIRST_WITH_BFLOAT16 = (8, 0)
_REMEDY = "Lower `max_tokens`, choose a smaller model, or start workers with --gpus-per-worker."


class _Encoded:
    """Texts as a model's tokens. They are padded once, and a batch is cut to its longest."""

    def __init__(self, tokenizer: Any, texts: Texts, max_tokens: int) -> None:
        self._columns = tokenizer(
            texts.strings.to_list(),
            truncation=True,
            max_length=max_tokens,
            padding=True,
            padding_side="right",
            return_attention_mask=True,
            return_tensors="np",
        )
        self.lengths: Ints = self._columns["attention_mask"].sum(axis=1)

    def batch(self, rows: Ints, device: str) -> dict[str, Tensor]:
        width = max(self.lengths[rows].max(), 1)
        return {
            name: torch.from_numpy(column[rows, :width]).to(device, non_blocking=True)
            for name, column in self._columns.items()
        }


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
            _Encoded(tokenizer, texts, max_tokens) for texts in (problem.train, problem.test)
        )
        rng = np.random.default_rng(self.seed)
        batches = [
            batch
            for order in luck.shuffles(problem.train.tokens, self.epochs, rng)
            for batch in batches_by_length(order, train.lengths, self.batch_size, rng)
        ]
        attempt = partial(self._attempt, problem, train, test, batches)
        return within_memory(attempt, self.batch_size, _REMEDY)

    def _attempt(
        self, problem: Problem, train: _Encoded, test: _Encoded, batches: list[Ints], at_once: int
    ) -> Ints:
        """From the start, since memory may have run out halfway through an update."""
        with _seeded(self.devices, self.seed):
            network = load_classifier(self.model, self.revision, problem.classes, self.seed)
            self._check_positions(network, max(train.lengths.max(), test.lengths.max()))
            spread(network, self.devices)
            self._train(network.train(), train, problem.labels.astype(np.int64), batches, at_once)
            return self._predict(network.eval(), test, at_once)

    def _check_positions(self, network: Any, longest: int) -> None:
        """On a GPU, a position past the table's end would spoil the worker for every later unit."""
        table = getattr(
            getattr(network.base_model, "embeddings", None), "position_embeddings", None
        )
        if isinstance(table, torch.nn.Embedding):
            # RoBERTa and its kin count positions from after the padding token's number.
            most = table.num_embeddings - (
                0 if table.padding_idx is None else table.padding_idx + 1
            )
            if longest > most:
                raise InputError(f"{self.model!r} reads at most {most} tokens. Lower `max_tokens`.")

    def _train(
        self, network: Any, texts: _Encoded, labels: Ints, batches: list[Ints], at_once: int
    ) -> None:
        parameters = list(network.parameters())
        groups = [
            {"params": [one for one in parameters if one.ndim > 1], "weight_decay": _WEIGHT_DECAY},
            {"params": [one for one in parameters if one.ndim <= 1], "weight_decay": 0.0},
        ]
        optimizer = torch.optim.AdamW(groups, self.learning_rate, fused=True)
        scaler = torch.amp.GradScaler(
            torch.device(self.devices[0]).type, enabled=_precision(self.devices) == torch.float16
        )
        for step, batch in enumerate(batches):
            for rows in _parts(batch, at_once):
                truth = torch.from_numpy(labels[rows]).to(self.devices[0], non_blocking=True)
                loss = cross_entropy(self._scores(network, texts, rows), truth, reduction="sum")
                torch.autograd.backward(scaler.scale(loss / len(batch)))
            for group in optimizer.param_groups:
                group["lr"] = self.learning_rate * _rise_and_fall((step + 0.5) / len(batches))
            scaler.unscale_(optimizer)
            torch.nn.utils.clip_grad_norm_(parameters, _GRADIENT_NORM)
            scaler.step(optimizer)
            scaler.update()
            optimizer.zero_grad()

    @torch.no_grad()
    def _predict(self, network: Any, texts: _Encoded, at_once: int) -> Ints:
        order = texts.lengths.argsort(kind="stable")
        scores = torch.cat([self._scores(network, texts, rows) for rows in _parts(order, at_once)])
        if not scores.isfinite().all():
            raise InputError(f"Fine-tuning {self.model!r} diverged. Lower `learning_rate`.")
        return scores.argmax(1).cpu().numpy()[order.argsort()]

    def _scores(self, network: Any, texts: _Encoded, rows: Ints) -> Tensor:
        device, precision = self.devices[0], _precision(self.devices)
        with torch.autocast(torch.device(device).type, precision, enabled=precision is not None):
            scores: Tensor = network(**texts.batch(rows, device)).logits
        return scores.float()


def batches_by_length(
    order: Ints, lengths: Ints, size: int, rng: np.random.Generator
) -> list[Ints]:
    """Little padding, and still random: sort stretches of a random order, then mix the batches."""
    batches = [
        batch
        for stretch in _parts(order, size * _BATCHES_PER_SORT)
        for batch in _parts(stretch[lengths[stretch].argsort(kind="stable")], size)
    ]
    return [batches[place] for place in rng.permutation(len(batches))]


def _parts(rows: Ints, size: int) -> list[Ints]:
    return np.split(rows, range(size, len(rows), size))


def _rise_and_fall(progress: float) -> float:
    return min(progress / _WARM_UP_SHARE, (1 - progress) / (1 - _WARM_UP_SHARE))


def _precision(devices: tuple[str, ...]) -> torch.dtype | None:
    """Of matrix products. Weights and their updates stay in single precision."""
    if devices[0] == "cpu":
        return None
    oldest = min(map(torch.cuda.get_device_capability, devices))
    return torch.bfloat16 if oldest >= _FIRST_WITH_BFLOAT16 else torch.float16


@contextmanager
def _seeded(devices: tuple[str, ...], seed: int) -> Iterator[None]:
    """Seed dropout on these devices alone. `torch.manual_seed` would reach other threads' too."""
    with lock(devices[0]):
        generators = [_generator(device) for device in devices]
        states = [generator.get_state() for generator in generators]
        try:
            for place, generator in enumerate(generators):
                generator.manual_seed(seed + place + 1)
            yield
        finally:
            for generator, state in zip(generators, states, strict=True):
                generator.set_state(state)


def _generator(device: str) -> torch.Generator:
    if device == "cpu":
        return torch.default_generator
    torch.cuda.init()  # type: ignore[no-untyped-call]
    return torch.cuda.default_generators[torch.device(device).index]
