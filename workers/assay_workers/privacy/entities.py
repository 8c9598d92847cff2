"""Finding names, places and organisations with a Hugging Face token-classification model."""

from collections.abc import Iterator
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from assay_shared.arrays import Floats, Ints
from assay_workers.privacy.casing import conventional_case, is_institution
from assay_workers.privacy.spans import Span, to_table
from assay_workers.privacy.tags import Tags

if TYPE_CHECKING:
    from assay_workers.models.inference import Model

# Taggers are trained on sentences, and attention costs more in long windows.
_WINDOW_TOKENS = 128
_TEXTS_AT_ONCE = 2048


def find_entities(texts: pl.Series, model: str, revision: str, device: str) -> pl.DataFrame:
    """Every candidate, scored by the model's probability that it is an entity of any label."""
    from assay_workers.models.inference import running

    with running("AutoModelForTokenClassification", model, revision, device) as tagger:
        tags = Tags.of(model, tagger.network.config.id2label)
        starts = range(0, len(texts), _TEXTS_AT_ONCE)
        tables = [
            to_table(_find(texts.slice(first, _TEXTS_AT_ONCE), first, tagger, tags))
            for first in starts
        ]
    return pl.concat([to_table([]), *tables])


def _find(texts: pl.Series, first_row: int, tagger: Model, tags: Tags) -> Iterator[Span]:
    tokenize = cache(tagger.tokenizer.tokenize)
    shown = [conventional_case(text, tokenize) for text in texts.fill_null("")]
    for row, (offsets, chances) in enumerate(_tag(shown, tagger)):
        for start, end, label, score in tags.entities(shown[row], offsets, chances):
            public = label == "organization" and is_institution(shown[row], start, end, tokenize)
            yield Span(
                first_row + row, start, end, "institution" if public else label, score, "model"
            )


def _tag(texts: list[str], tagger: Model) -> Iterator[tuple[Ints, Floats]]:
    """For each text, where its tokens start and end, and each one's probability of each tag."""
    size = min(_WINDOW_TOKENS, tagger.max_tokens)
    overlap = (size - tagger.tokenizer.num_special_tokens_to_add()) // 8 * 2
    windows = tagger.tokenizer(
        texts,
        truncation=True,
        max_length=size,
        stride=overlap,
        return_overflowing_tokens=True,
        return_offsets_mapping=True,
        return_special_tokens_mask=True,
    )
    ids = windows["input_ids"]
    chances = tagger.in_batches([len(window) for window in ids], partial(_chances, tagger, ids))
    owners = windows["overflow_to_sample_mapping"]
    for places in np.split(np.arange(len(ids)), np.flatnonzero(np.diff(owners)) + 1):
        offsets, kept = [], []
        for place in places:
            tokens = np.flatnonzero(np.equal(windows["special_tokens_mask"][place], 0))
            # Each of two windows tags the half of their overlap of which it sees more.
            left = 0 if place == places[0] else overlap // 2
            right = len(tokens) - (0 if place == places[-1] else overlap // 2)
            every = np.array(windows["offset_mapping"][place], np.int64).reshape(-1, 2)
            offsets.append(every[tokens[left:right]])
            kept.append(chances[place][tokens[left:right]])
        yield np.concatenate(offsets), np.concatenate(kept)


def _chances(tagger: Model, ids: list[list[int]], places: Ints) -> Any:
    logits = tagger.network(**tagger.padded([ids[place] for place in places])).logits
    return logits.float().softmax(-1).cpu().numpy()
