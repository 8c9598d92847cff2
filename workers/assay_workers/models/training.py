"""The training loop, for any encoder and any loss."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor

from assay_shared.arrays import Ints
from assay_shared.errors import InputError
from assay_workers.devices import lock
from assay_workers.models.pretrained import position_limit, spread

MEMORY_REMEDY = (
    "Lower `max_tokens`, choose a smaller model, or start workers with --gpus-per-worker."
)

_WARM_UP_SHARE, _WEIGHT_DECAY, _GRADIENT_NORM = 0.1, 0.01, 1.0
_BATCHES_PER_SORT = 16
_FIRST_WITH_BFLOAT16 = (8, 0)


class Encoded:
    """Texts as a model's tokens. They are padded once, and a batch is cut to its longest."""

    def __init__(self, tokenizer: Any, texts: list[str], max_tokens: int) -> None:
        self._columns = tokenizer(
            texts,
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


class Trainer:
    """Use it within `seeded`. `precision` is that of matrix products; weights stay single."""

    def __init__(
        self,
        network: Any,
        devices: tuple[str, ...],
        learning_rate: float,
        precision: torch.dtype | None,
    ) -> None:
        spread(network, devices)
        self._network, self._devices = network, devices
        self._learning_rate, self._precision = learning_rate, precision
        self._parameters = parameters = [one for one in network.parameters() if one.requires_grad]
        groups = [
            {"params": [one for one in parameters if one.ndim > 1], "weight_decay": _WEIGHT_DECAY},
            {"params": [one for one in parameters if one.ndim <= 1], "weight_decay": 0.0},
        ]
        self._optimizer = torch.optim.AdamW(groups, learning_rate, fused=True)
        self._kind = torch.device(devices[0]).type
        self._scaler = torch.amp.GradScaler(self._kind, enabled=precision == torch.float16)

    def outputs(self, texts: Encoded, rows: Ints) -> Tensor:
        with torch.autocast(self._kind, self._precision, enabled=self._precision is not None):
            outputs: Tensor = self._network(**texts.batch(rows, self._devices[0])).logits
        return outputs.float()

    def train(
        self,
        summed_loss: Callable[[Ints], Tensor],
        batches: Sequence[Ints],
        steps: range,
        at_once: int,
    ) -> float:
        """Take these steps of the schedule that `batches` make, and return their mean loss."""
        self._network.train()
        total = torch.zeros((), device=self._devices[0])
        for step in steps:
            for rows in parts(batches[step], at_once):
                loss = summed_loss(rows) / len(batches[step])
                torch.autograd.backward(self._scaler.scale(loss))
                total += loss.detach()
            for group in self._optimizer.param_groups:
                group["lr"] = self._learning_rate * _rise_and_fall((step + 0.5) / len(batches))
            self._scaler.unscale_(self._optimizer)
            torch.nn.utils.clip_grad_norm_(self._parameters, _GRADIENT_NORM)
            self._scaler.step(self._optimizer)
            self._scaler.update()
            self._optimizer.zero_grad()
        return total.item() / max(len(steps), 1)

    def state(self) -> dict[str, Any]:
        """All that later steps depend on, but for the weights."""
        return {
            "optimizer": self._optimizer.state_dict(),
            "scaler": self._scaler.state_dict(),
            "devices": [self._kind, len(self._devices)],
            "random": [_generator(device).get_state() for device in self._devices],
        }

    def restore(self, state: dict[str, Any]) -> None:
        """On other hardware, training goes on with that hardware's own dropout and scaling."""
        self._optimizer.load_state_dict(state["optimizer"])
        if state["scaler"]:
            self._scaler.load_state_dict(state["scaler"])
        if state["devices"] == [self._kind, len(self._devices)]:
            for device, random in zip(self._devices, state["random"], strict=True):
                _generator(device).set_state(random)


def check_positions(network: Any, model: str, *texts: Encoded) -> None:
    longest = max(int(some.lengths.max()) for some in texts)
    if longest > (most := position_limit(network) or longest):
        raise InputError(f"{model!r} reads at most {most} tokens. Lower `max_tokens`.")


def batches_by_length(
    order: Ints, lengths: Ints, size: int, rng: np.random.Generator
) -> list[Ints]:
    """Little padding, and still random: sort stretches of a random order, then mix the batches."""
    batches = [
        batch
        for stretch in parts(order, size * _BATCHES_PER_SORT)
        for batch in parts(stretch[lengths[stretch].argsort(kind="stable")], size)
    ]
    return [batches[place] for place in rng.permutation(len(batches))]


def parts(rows: Ints, size: int) -> list[Ints]:
    return np.split(rows, range(size, len(rows), size))


def gpu_precision(devices: tuple[str, ...]) -> torch.dtype:
    oldest = min(map(torch.cuda.get_device_capability, devices))
    return torch.bfloat16 if oldest >= _FIRST_WITH_BFLOAT16 else torch.float16


@contextmanager
def seeded(devices: tuple[str, ...], seed: int) -> Iterator[None]:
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


def _rise_and_fall(progress: float) -> float:
    return min(progress / _WARM_UP_SHARE, (1 - progress) / (1 - _WARM_UP_SHARE))


def _generator(device: str) -> torch.Generator:
    if device == "cpu":
        return torch.default_generator
    torch.cuda.init()  # type: ignore[no-untyped-call]
    return torch.cuda.default_generators[torch.device(device).index]
