"""Running an encoder whose one output is a score."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from assay_shared.arrays import Ints
from assay_shared.errors import InputError
from assay_workers.models.inference import Model, running
from assay_workers.scorers.contract import EMPTY, TOO_LONG
from assay_workers.scorers.windows import windows

Tokens = Sequence[Sequence[int]]


def score_texts(texts: list[str], name: str, revision: str, device: str) -> list[float | str]:
    with _running(name, revision, device) as model:
        parts = windows(model, texts)
        outputs = _outputs(model, [part.tokens for part in parts])
    owners = np.array([part.text for part in parts], np.int64)
    sizes = np.array([part.size for part in parts])
    totals, counts = (np.bincount(owners, each, len(texts)) for each in (sizes * outputs, sizes))
    return [total / count if count else EMPTY for total, count in zip(totals, counts, strict=True)]


def score_pairs(
    pairs: Sequence[tuple[str, str]], name: str, revision: str, device: str
) -> list[float | str]:
    """A pair that does not fit has no score, since what was cut off may be all that differs."""
    with _running(name, revision, device) as model:
        encoded = model.tokenizer(*map(list, zip(*pairs, strict=True)), verbose=False)
        limit = model.max_tokens
        fitting = [place for place, ids in enumerate(encoded["input_ids"]) if len(ids) <= limit]
        columns = {
            column: [encoded[column][place] for place in fitting]
            for column in ("input_ids", "token_type_ids")
            if column in encoded
        }
        scores = dict(zip(fitting, _outputs(model, **columns), strict=True))
    return [scores.get(place, TOO_LONG) for place in range(len(pairs))]


@contextmanager
def _running(name: str, revision: str, device: str) -> Iterator[Model]:
    with running("AutoModelForSequenceClassification", name, revision, device) as model:
        if (outputs := model.network.config.num_labels) != 1:
            raise InputError(
                f"The model {name!r} has {outputs} outputs, so it gives classes and not a score. "
                "Choose one that has a single output."
            )
        yield model


def _outputs(model: Model, input_ids: Tokens, **others: Tokens) -> list[float]:
    def run(places: Ints) -> list[float]:
        rest = {name: [rows[place] for place in places] for name, rows in others.items()}
        arguments = model.padded([input_ids[place] for place in places], **rest)
        return list(model.network(**arguments).logits[:, 0].tolist())

    return model.in_batches(list(map(len, input_ids)), run)
