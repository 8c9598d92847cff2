"""Running a pretrained model over many texts: loaded once in each process, and in batches."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from assay_shared.arrays import Ints
from assay_workers.devices import lock, within_memory
from assay_workers.models.fast_layers import speed_up
from assay_workers.models.first_token import finish_first_token_only
from assay_workers.models.pretrained import load_network, load_tokenizer, position_limit

_MODELS_KEPT = 2
# On a CPU, larger batches fall out of the caches.
_CPU_TOKENS, _GPU_TOKENS = 1024, 16384
_PADDING_SHARE = 0.1
_USUAL_LIMIT, _NO_LIMIT = 512, 10**9


@dataclass(frozen=True)
class Model:
    network: Any
    tokenizer: Any
    device: str

    @property
    def max_tokens(self) -> int:
        """The longest input that it can read, special tokens included."""
        limits = (position_limit(self.network) or _NO_LIMIT, self.tokenizer.model_max_length)
        return int(min(limits)) if min(limits) < _NO_LIMIT else _USUAL_LIMIT

    def padded(self, sequences: Sequence[Sequence[int]], **others: Any) -> dict[str, Tensor]:
        """The network's arguments for token ids, and for others such as `token_type_ids`."""
        lengths = np.array([len(sequence) for sequence in sequences])
        mask = np.arange(lengths.max()) < lengths[:, None]
        columns = {"attention_mask": mask.astype(np.int64)}
        for name, rows in {"input_ids": sequences, **others}.items():
            padding = self.tokenizer.pad_token_id if name == "input_ids" else 0
            columns[name] = np.full(mask.shape, padding or 0, np.int64)
            columns[name][mask] = np.concatenate(rows)
        return {name: torch.from_numpy(column).to(self.device) for name, column in columns.items()}

    def in_batches[Result](
        self,
        lengths: Sequence[int] | Ints,
        work: Callable[[Ints], Sequence[Result]],
        tokens: int = _GPU_TOKENS,
    ) -> list[Result]:
        """One result for each input, in order. `work` takes the places of some of a like length.

        If memory runs out, `work` is called again with fewer, so it should change nothing.
        """
        results: list[Any] = [None] * len(lengths)

        def attempt(batch: Ints, size: int) -> None:
            for places in np.split(batch, range(size, len(batch), size)):
                for place, result in zip(places, work(places), strict=True):
                    results[place] = result

        budget = min(tokens, _CPU_TOKENS) if self.device == "cpu" else tokens
        for batch in batches_within(np.asarray(lengths, np.int64), budget):
            within_memory(
                partial(attempt, batch), len(batch), "Choose a smaller model, or `device: cpu`."
            )
        return results


@contextmanager
def running(
    auto_class: str, model: str, revision: str, device: str, **config: int
) -> Iterator[Model]:
    """A model for this thread alone, without gradients.

    `auto_class` is the name of one of transformers', and `config` overrides the model's own.
    """
    # Torch already fills the device, and tokenizers cannot be shared.
    with lock(device):
        files = Path(model).glob("*") if Path(model).is_dir() else ()
        written = frozenset((path, path.stat().st_mtime_ns) for path in files)
        loaded = _load(auto_class, model, revision, device, written, **config)
        with torch.inference_mode():
            yield loaded


@lru_cache(_MODELS_KEPT)
def _load(
    auto_class: str, model: str, revision: str, device: str, _written: object, **config: int
) -> Model:
    """A folder that has been written to since is another model."""
    network: nn.Module = load_network(auto_class, model, revision, **config)
    finish_first_token_only(network)
    if device == "cpu":
        speed_up(network)
    return Model(network.to(device), load_tokenizer(model, revision, pads=False), device)


def batches_within(lengths: Ints, tokens: int) -> Iterator[Ints]:
    """Places, longest first, in batches of so many tokens, of which few are padding."""
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        width = max(lengths[order[0]], 1)
        padding = np.cumsum(width - lengths[order[: max(tokens // width, 1)]])
        size = max(np.count_nonzero(padding <= tokens * _PADDING_SHARE), 1)
        yield order[:size]
        order = order[size:]
