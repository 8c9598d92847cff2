"""How likely a causal language model finds each token of a text."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from assay_shared.arrays import Ints
from assay_shared.errors import InputError
from assay_workers.models.fast_layers import product
from assay_workers.models.inference import Model, running
from assay_workers.scorers.contract import EMPTY
from assay_workers.scorers.prefix_trees import Tree, grow_trees

READ_TREES = frozenset({"gpt2", "gpt_neox", "llama", "mistral", "qwen2", "qwen3"})
"""They go by the mask and the positions that they are given, and their logits are one product."""

_VOCABULARY_AT_ONCE = 2_048
_LOGITS_AT_ONCE = 2**25


class _Window(NamedTuple):
    text: int
    inputs: list[int]
    targets: list[int]
    """The tokens that follow each of the last inputs. Those before are only context."""


def mean_log_probabilities(
    texts: list[str], name: str, revision: str, device: str, max_tokens: int
) -> list[float | str]:
    with running("AutoModelForCausalLM", name, revision, device) as model:
        width, config = min(max_tokens, model.max_tokens), model.network.config
        encoded = model.tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]
        parts = list(_windows(encoded, _opening_token(model, name), width))
        sees_all = width <= (getattr(config, "sliding_window", None) or width)
        read = _read_trees if config.model_type in READ_TREES and sees_all else _read_apart
        sums = read(model, parts)
    totals = np.bincount(np.array([part.text for part in parts], np.int64), sums, len(texts))
    return [total / len(ids) if ids else EMPTY for total, ids in zip(totals, encoded, strict=True)]


def _opening_token(model: Model, name: str) -> int:
    """Without one before it, a text's first token could not be scored."""
    for token in (model.tokenizer.bos_token_id, model.tokenizer.eos_token_id):
        if token is not None:
            return int(token)
    raise InputError(
        f"The model {name!r} has no token for the start or the end of a text. "
        "Choose a causal language model, such as openai-community/gpt2."
    )


def _windows(encoded: list[list[int]], opening: int, width: int) -> Iterator[_Window]:
    """After a text's first window, each begins with half a window that was scored already."""
    for place, ids in enumerate(encoded):
        inputs, scored = [opening, *ids[:-1]], 0
        while scored < len(ids):
            start = max(scored - width // 2, 0)
            yield _Window(place, inputs[start : start + width], ids[scored : start + width])
            scored = start + width


def _read_apart(model: Model, parts: Sequence[_Window]) -> list[float]:
    """Through the model's own head, which may scale or cap its logits."""

    def read(places: Ints) -> list[float]:
        batch = [parts[place] for place in places]
        logits = model.network(**model.padded([part.inputs for part in batch]), use_cache=False)[0]
        return [
            -torch.nn.functional.cross_entropy(
                row[: len(part.inputs)][-len(part.targets) :],
                torch.tensor(part.targets, device=model.device),
                reduction="sum",
            ).item()
            for row, part in zip(logits, batch, strict=True)
        ]

    lengths = [len(part.inputs) for part in parts]
    return model.in_batches(lengths, read, tokens=_LOGITS_AT_ONCE // len(model.tokenizer))


def _read_trees(model: Model, parts: Sequence[_Window]) -> list[float]:
    trees = grow_trees([part.inputs for part in parts])
    read = partial(_read_batch, model, parts, trees)
    by_tree = model.in_batches([len(tree.tokens) for tree in trees], read)
    sums = {place: total for some in by_tree for place, total in some.items()}
    return [sums[place] for place in range(len(parts))]


def _read_batch(
    model: Model, parts: Sequence[_Window], trees: Sequence[Tree], places: Ints
) -> list[dict[int, float]]:
    """For each tree, the summed log probability of each of its windows."""
    batch = [trees[place] for place in places]
    targets: list[int] = []
    nodes, starts, offset = [], [], 0
    for tree in batch:
        for place, path in tree.paths.items():
            starts.append(len(targets))
            targets += parts[place].targets
            nodes += [offset + node for node in path[-len(parts[place].targets) :]]
        offset += len(tree.tokens)
    states, head = _states(model, batch), model.network.get_output_embeddings().weight
    # Windows that share a beginning also share its steps, from a node to the next token.
    steps, step_of = np.unique(np.array(nodes) * len(head) + targets, return_inverse=True)
    at, to = (torch.from_numpy(each).to(model.device) for each in np.divmod(steps, len(head)))
    logs = (states[at] * head[to]).sum(1) - _log_totals(states, head)[at]
    sums = iter(np.add.reduceat(logs.cpu().double().numpy()[step_of], starts))
    return [{place: next(sums) for place in tree.paths} for tree in batch]


def _states(model: Model, batch: Sequence[Tree]) -> Tensor:
    """The last layer's output for each node, which sees only itself and its ancestors."""
    given = model.padded(
        [tree.tokens for tree in batch],
        position_ids=[tree.depths for tree in batch],
        ends=[tree.ends for tree in batch],
    )
    is_node, ends = given.pop("attention_mask").bool(), given.pop("ends")[:, None, None, :]
    seen = torch.arange(is_node.shape[1], device=model.device)
    seeing = seen[:, None]
    sees = (seen == seeing) | ((seen < seeing) & (seeing < ends))
    mask = torch.where(sees, 0.0, torch.finfo(torch.float32).min)
    states: Tensor = model.network.base_model(**given, attention_mask=mask, use_cache=False)[0]
    return states[is_node]


def _log_totals(states: Tensor, head: Tensor) -> Tensor:
    """The logarithm of softmax's denominator, from a slice of the vocabulary at a time."""
    totals = []
    for words in head.split(_VOCABULARY_AT_ONCE):  # type: ignore[no-untyped-call]
        logits = product(states, words)
        most = logits.amax(1, keepdim=True)
        totals.append(logits.sub_(most).exp_().sum(1).log() + most[:, 0])
    return torch.stack(totals).logsumexp(0)
