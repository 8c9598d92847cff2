"""BERTScore: each token of one text is matched with the most similar token of the other."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from assay_shared.arrays import Ints
from assay_shared.errors import InputError
from assay_workers.models.inference import Model, running
from assay_workers.models.pretrained import count_layers
from assay_workers.scorers.contract import EMPTY
from assay_workers.scorers.windows import windows

LAYERS = {
    "bert-base-chinese": 8,
    "bert-base-multilingual-cased": 9,
    "bert-base-uncased": 9,
    "bert-large-uncased": 18,
    "deberta-large-mnli": 18,
    "deberta-xlarge-mnli": 40,
    "distilbert-base-multilingual-cased": 5,
    "distilbert-base-uncased": 5,
    "distilroberta-base": 5,
    "roberta-base": 10,
    "roberta-large": 17,
    "roberta-large-mnli": 19,
    "xlm-roberta-base": 9,
    "xlm-roberta-large": 17,
}
"""Those that the bert-score package uses, by a model's name without its owner."""

_CHARACTERS_AT_ONCE = 500_000
"""About 400 MB of a base model's vectors."""
_TOKENS_MATCHED_AT_ONCE = 1_024


class _Vectors(NamedTuple):
    tokens: Tensor
    counts: Tensor
    """False for [CLS] and [SEP], which may be another's best match but need none themselves."""


def match_pairs(
    pairs: Sequence[tuple[str, str]], name: str, revision: str, device: str, layer: int | None
) -> list[float | str]:
    depth = count_layers(name, revision)
    layer = layer or LAYERS.get(name.rstrip("/").rpartition("/")[2], depth)
    if layer > depth:
        raise InputError(f"The model {name!r} has {depth} layers, not {layer}. Lower `layer`.")
    # Pairs with one reference go together, so that it is encoded once.
    ordered = sorted(pairs)
    stretches = np.cumsum([len(one) + len(other) for one, other in ordered]) // _CHARACTERS_AT_ONCE
    scores: dict[tuple[str, str], float | str] = {}
    with running("AutoModel", name, revision, device, num_hidden_layers=layer) as model:
        for stretch in np.unique(stretches):
            some = [ordered[place] for place in np.flatnonzero(stretches == stretch)]
            vectors = _encode(model, list(dict.fromkeys(text for pair in some for text in pair)))
            for pair in some:
                one, other = map(vectors.get, pair)
                scores[pair] = _f1(one, other) if one and other else EMPTY
    return [scores[pair] for pair in pairs]


def _encode(model: Model, texts: list[str]) -> dict[str, _Vectors]:
    parts, network = windows(model, [text.strip() for text in texts]), model.network
    encoder = network.get_encoder() if network.config.is_encoder_decoder else network
    marks = list({model.tokenizer.cls_token_id, model.tokenizer.sep_token_id} - {None})

    def run(places: Ints) -> list[_Vectors]:
        batch = [parts[place] for place in places]
        given = model.padded([part.tokens for part in batch])
        states = torch.nn.functional.normalize(encoder(**given)[0], dim=2)
        counts = ~torch.isin(given["input_ids"], torch.tensor(marks, device=model.device))
        sizes = (len(part.tokens) for part in batch)
        return [_Vectors(states[row, :size], counts[row, :size]) for row, size in enumerate(sizes)]

    by_text = defaultdict(list)
    encoded = model.in_batches([len(part.tokens) for part in parts], run)
    for part, vectors in zip(parts, encoded, strict=True):
        by_text[texts[part.text]].append(vectors)
    return {
        text: some[0] if len(some) == 1 else _Vectors(*map(torch.cat, zip(*some, strict=True)))
        for text, some in by_text.items()
    }


def _f1(reference: _Vectors, text: _Vectors) -> float:
    precision, recall = _mean_best(text, reference), _mean_best(reference, text)
    return float(2 * precision * recall / (precision + recall))


def _mean_best(one: _Vectors, other: _Vectors) -> Tensor:
    slices = torch.split(one.tokens, _TOKENS_MATCHED_AT_ONCE)
    return torch.cat([(some @ other.tokens.T).amax(1) for some in slices])[one.counts].mean()
