"""Step `semhash`: the SemHash package's self-deduplication, with its own defaults."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from assay_shared.errors import InputError
from assay_workers.cleaners.duplicates import drop_copies
from assay_workers.options import EmbeddingModel, Share
from assay_workers.text.embeddings import Vectors, embed


@dataclass(frozen=True)
class _Encoder:
    model: str
    device: str

    def encode(self, inputs: Sequence[str], **_: object) -> Vectors:
        return embed(pl.Series(inputs, dtype=pl.String), self.model, self.device)


def semhash(
    rows: pl.DataFrame,
    *,
    device: str = "cpu",
    embeddings: EmbeddingModel | None = None,
    threshold: Share = 0.9,
) -> pl.DataFrame:
    """Keep the first of similar texts, whatever their labels. `embeddings` replaces its model."""
    from semhash import SemHash

    records = rows.select("row", "text").to_dicts()
    encoder = None if embeddings is None else _Encoder(embeddings, device)
    try:
        index = SemHash.from_records(records, columns=["text"], model=encoder)
    except OSError as error:
        raise InputError(
            f"SemHash cannot download its default model ({type(error).__name__}). Set the option "
            "`embeddings` to the Hugging Face id or the folder of a sentence-transformers model."
        ) from error
    copies = pl.DataFrame(
        [
            (copy.record["row"], copy.duplicate_of["row"], min(copy.score, 1.0))
            for copy in index.self_deduplicate(threshold).filtered
        ],
        {"row": pl.UInt32, "duplicate_of": pl.UInt32, "confidence": pl.Float64},
        orient="row",
    )
    return drop_copies(rows, copies, reason="semantic_duplicate")
