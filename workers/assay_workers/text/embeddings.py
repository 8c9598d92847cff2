"""Texts as sentence embeddings, computed once in each process."""

import logging
import threading
from collections import OrderedDict
from functools import cache
from typing import Any

import numpy as np
import polars as pl
import xxhash
from numpy.typing import NDArray

from assay_shared.errors import InputError

Vectors = NDArray[np.float32]

_CACHE_BYTES = 2**29
_ENTRY_BYTES = 300  # A key and an array's header.
_TEXTS_PER_TOKENIZATION = 1024


class _Cache:
    """The vectors that were used last, up to a size."""

    def __init__(self, limit_bytes: int) -> None:
        self._vectors: OrderedDict[tuple[str, int], Vectors] = OrderedDict()
        self._free_bytes = limit_bytes

    def get(self, key: tuple[str, int]) -> Vectors | None:
        if key in self._vectors:
            self._vectors.move_to_end(key)
        return self._vectors.get(key)

    def add(self, key: tuple[str, int], vector: Vectors) -> None:
        self._vectors[key] = vector.copy()  # A view would keep its whole batch alive.
        self._free_bytes -= vector.nbytes + _ENTRY_BYTES
        while self._free_bytes < 0:
            _, oldest = self._vectors.popitem(last=False)
            self._free_bytes += oldest.nbytes + _ENTRY_BYTES


_cache = _Cache(_CACHE_BYTES)
# One thread embeds at a time: torch already uses every core, tokenizers cannot be shared, and
# the threads that wait usually want the same texts.
_lock = threading.Lock()


def embed(texts: pl.Series, model: str) -> Vectors:
    """A row of unit length for each text, from a sentence-transformers model's id or folder."""
    distinct = texts.unique(maintain_order=True)
    keys = [(model, xxhash.xxh3_128_intdigest(text)) for text in distinct.cast(pl.Binary)]
    with _lock:
        encoder = _load(model)
        vectors = np.empty((len(keys), encoder.get_embedding_dimension()), np.float32)
        missing = []
        for place, key in enumerate(keys):
            if (known := _cache.get(key)) is None:
                missing.append(place)
            else:
                vectors[place] = known
        for batch in _unpadded_batches(encoder, distinct, missing):
            vectors[batch] = encoder.encode(
                distinct[batch].to_list(), normalize_embeddings=True, show_progress_bar=False
            )
            for place in batch:
                _cache.add(keys[place], vectors[place])
    return vectors.take(texts.cast(pl.Enum(distinct)).to_physical().to_numpy(), axis=0)


def _unpadded_batches(encoder: Any, texts: pl.Series, places: list[int]) -> list[list[int]]:
    """Group places by their texts' number of tokens.

    Padding costs time and changes the order of sums, so a vector would depend on its neighbours.
    """
    batches: dict[int, list[int]] = {}
    for start in range(0, len(places), _TEXTS_PER_TOKENIZATION):
        some = places[start : start + _TEXTS_PER_TOKENIZATION]
        mask = encoder.preprocess(texts[some].to_list()).get("attention_mask")
        lengths = [0] * len(some) if mask is None else mask.sum(1).tolist()  # Static models: none.
        for place, length in zip(some, lengths, strict=True):
            batches.setdefault(length, []).append(place)
    return list(batches.values())


@cache
def _load(model: str) -> Any:
    from sentence_transformers import SentenceTransformer
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()  # type: ignore[no-untyped-call]
    for library in ("huggingface_hub", "sentence_transformers", "transformers"):
        logging.getLogger(library).setLevel(logging.ERROR)
    try:
        # Steps run in the CPU pool, and give the same result on a worker that has a GPU.
        return SentenceTransformer(model, device="cpu", trust_remote_code=False)
    except Exception as error:  # The Hub, the network and each file format raise their own.
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Cannot load the embedding model {model!r} ({type(error).__name__}: {cause}). "
            "Give the Hugging Face id of a sentence-transformers model that needs no code of its "
            "own or, on a machine without internet, the folder of a downloaded one."
        ) from error
