"""Texts as sentence embeddings, computed once in each process."""

from collections import OrderedDict, defaultdict
from functools import cache
from typing import Any

import numpy as np
import polars as pl
import xxhash
from numpy.typing import NDArray

from assay_workers.devices import lock, within_memory
from assay_workers.models.loading import loading

Vectors = NDArray[np.float32]

_CACHE_BYTES = 2**29
_ENTRY_BYTES = 300  # A key and an array's header.
_TEXTS_PER_TOKENIZATION = 1024
_CPU_BATCH, _GPU_BATCH = 32, 256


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


# Devices round differently, so each has its own vectors.
_caches: defaultdict[str, _Cache] = defaultdict(lambda: _Cache(_CACHE_BYTES))


def embed(texts: pl.Series, model: str, device: str = "cpu") -> Vectors:
    """A row of unit length for each text, from a sentence-transformers model's id or folder."""
    distinct = texts.unique(maintain_order=True)
    keys = [(model, xxhash.xxh3_128_intdigest(text)) for text in distinct.cast(pl.Binary)]
    # One thread embeds at a time: torch already fills the device, tokenizers cannot be shared, and
    # the threads that wait usually want the same texts.
    with lock(device):
        encoder, known_vectors = _load(model, device), _caches[device]
        vectors = np.empty((len(keys), encoder.get_embedding_dimension()), np.float32)
        missing = []
        for place, key in enumerate(keys):
            if (known := known_vectors.get(key)) is None:
                missing.append(place)
            else:
                vectors[place] = known
        for batch in _unpadded_batches(encoder, distinct, missing):
            vectors[batch] = _encode(encoder, distinct[batch].to_list(), device)
            for place in batch:
                known_vectors.add(keys[place], vectors[place])
    return vectors.take(texts.cast(pl.Enum(distinct)).to_physical().to_numpy(), axis=0)


def _encode(encoder: Any, texts: list[str], device: str) -> Any:
    return within_memory(
        lambda size: encoder.encode(
            texts, batch_size=size, normalize_embeddings=True, show_progress_bar=False
        ),
        min(len(texts), _CPU_BATCH if device == "cpu" else _GPU_BATCH),
        "Choose a smaller embedding model, or `device: cpu`.",
    )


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
def _load(model: str, device: str) -> Any:
    advice = (
        "Give the Hugging Face id of a sentence-transformers model that needs no code of its own"
    )
    with loading(f"the embedding model {model!r}", advice):
        from sentence_transformers import SentenceTransformer

        encoder = SentenceTransformer(model, device="cpu", trust_remote_code=False)
    return encoder.to(device)
