"""Step `semantic_duplicates`: drop rows that say what another row says, by their embeddings."""

import numpy as np
import polars as pl

from assay_shared.arrays import Floats, Ints
from assay_workers.cleaners.duplicates import keep_one_of_each, label_parts
from assay_workers.options import EmbeddingModel, Share
from assay_workers.text.embeddings import Vectors, embed

# Similarities are held for this many texts against this many at a time.
_BLOCK = 2048
_ROUNDING = 1e-6


def semantic_duplicates(
    rows: pl.DataFrame,
    *,
    device: str = "cpu",
    model: EmbeddingModel = "sentence-transformers/all-MiniLM-L6-v2",
    threshold: Share = 0.95,
    across_labels: bool = False,
) -> pl.DataFrame:
    """Shortest first, drop each text whose cosine with a kept one reaches `threshold`.

    Embeddings put opposites close together, so labels must agree unless `across_labels`.
    """
    parted = rows.with_columns(part=label_parts(rows, across_labels))
    distinct = parted.select("part", "text").unique().sort(pl.col("text").str.len_bytes(), "text")
    vectors = embed(distinct["text"], model, device)
    found = []
    for part in distinct.with_row_index("place").partition_by("part"):
        originals, similarities = _find_originals(vectors[part["place"].to_numpy()], threshold)
        found.append(part.with_columns(group=part["place"][originals], similarity=similarities))
    grouped = parted.join(pl.concat(found), on=["part", "text"], maintain_order="left")
    return keep_one_of_each(grouped, pl.col("place"), reason="semantic_duplicate")


def _find_originals(vectors: Vectors, threshold: float) -> tuple[Ints, Floats]:
    """For each vector, the nearest earlier original if it is near enough, or else itself.

    The search is exact: an index would make the result depend on threads, and embedding takes far
    longer up to millions of rows.
    """
    originals = np.arange(len(vectors))
    similarities = np.ones(len(vectors))
    kept_blocks: list[Ints] = []
    for start in range(0, len(vectors), _BLOCK):
        block = vectors[start : start + _BLOCK]
        nearest, best = np.zeros(len(block), np.int64), np.full(len(block), -np.inf)
        for kept in kept_blocks:
            cosines = block @ vectors[kept].T
            closest = cosines.max(axis=1)
            nearer = closest > best
            nearest[nearer], best[nearer] = kept[cosines[nearer].argmax(axis=1)], closest[nearer]

        new_originals = []
        for offset, within in enumerate(block @ block.T):
            place = start + offset
            if best[offset] >= threshold - _ROUNDING:
                originals[place], similarities[place] = nearest[offset], min(best[offset], 1)
            else:
                new_originals.append(place)
                nearer = within > best
                nearest[nearer], best[nearer] = place, within[nearer]
        if new_originals:
            kept_blocks.append(np.array(new_originals))
    return originals, similarities.clip(0)
