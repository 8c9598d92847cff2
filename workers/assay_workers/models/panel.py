"""What a few different models make of each text, without having seen its label."""

import numpy as np
import polars as pl

from assay_shared.arrays import Bools, Floats
from assay_workers.models.folds import naive_bayes, support_vectors, sweeps
from assay_workers.models.memory import require_memory
from assay_workers.text.equality import TRIMMED, stable_hashes
from assay_workers.text.ngrams import ngram_features
from assay_workers.text.tfidf import Sparse

# Held out, a smaller class has too few rows left to be recognised by.
_FEWEST_ROWS = 5
# Two rounds of four models' scores, and the probabilities made from them.
_BYTES_PER_ROW_AND_CLASS = 48


class Panel:
    """Models that give opinions on rows, each without having seen that row's text."""

    def __init__(self, rows: pl.DataFrame, embeddings: str | None, device: str = "cpu") -> None:
        """`rows` are what `judgeable` returned, and not none."""
        self.labels = rows["class"].to_numpy()
        self._groups = rows["group"].to_numpy()
        self._classes = int(self.labels.max()) + 1
        require_room(len(rows), self._classes)
        self._terms = ngram_features(rows["text"])
        self._vectors = None if embeddings is None else _embedded(rows["text"], embeddings, device)

    def opinions(self, trusted: Bools) -> Floats:
        """Scores by model, row and class, learned from the trusted rows of other folds."""
        terms, vectors = self._terms, self._vectors
        models = 3 if vectors is None else 4
        opinions = np.empty((models, len(self.labels), self._classes), np.float32)
        for sweep in sweeps(self.labels, self._groups, trusted, len(terms.values)):
            ratios = naive_bayes(terms, sweep)
            scores = [
                # Best where every word says a little, as in topics.
                sweep.held_out(terms, ratios),
                # Best where classes share most of their words, as in intents.
                sweep.held_out(terms, support_vectors(terms, sweep)),
                # Best where a few keywords decide, as in emotions.
                sweep.held_out(terms, support_vectors(terms, sweep, scales=ratios)),
            ]
            if vectors is not None:
                scores.append(sweep.held_out(vectors, support_vectors(vectors, sweep)))
            opinions[:, :, sweep.classes] = scores
        for opinion in opinions:
            _standardise(opinion, trusted)
        return opinions


def require_room(rows: int, classes: int) -> None:
    require_memory("Weighing the labels", _BYTES_PER_ROW_AND_CLASS * rows * classes, rows, classes)


def judgeable(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows of the classes that are large enough to learn; none unless two are.

    Their order looks random, and depends only on their texts and labels. Equal texts share a
    `group`, and `class` numbers the labels that are left.
    """
    rows = rows.filter(pl.col("label").is_not_null(), pl.len().over("label") >= _FEWEST_ROWS)
    if rows["label"].n_unique() < 2:
        rows = rows.clear()
    hashes = stable_hashes(rows.select(TRIMMED).to_series())
    keyed = rows.with_columns(pl.col("label").to_physical().alias("class"), group=hashes)
    numbered = keyed.with_columns(pl.col("group", "class").rank("dense").cast(pl.Int64) - 1)
    return numbered.sort("group", "class", "text", maintain_order=True)


def _embedded(texts: pl.Series, model: str, device: str) -> Sparse:
    from assay_workers.text.embeddings import embed

    vectors = embed(texts, model, device)
    vectors = vectors - vectors.mean(axis=0)  # What all the texts share only slows the solver.
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)
    count, width = vectors.shape
    bounds = np.arange(count + 1, dtype=np.uint64) * np.uint64(width)
    return Sparse(bounds, np.tile(np.arange(width, dtype=np.uint32), count), vectors.ravel(), width)


def _standardise(scores: Floats, trusted: Bools) -> None:
    """Put classes on one scale, then temper the rows whose scores are extreme.

    A strong keyword drives all of a row's scores apart, yet says little about the order of the
    runners-up. Two classes have no runners-up, so their spread is left alone.
    """
    scores -= scores[trusted].mean(axis=0, dtype=np.float64)
    scores /= np.sqrt(np.square(scores[trusted]).mean(axis=0, dtype=np.float64)).clip(min=1e-6)
    scores /= np.sqrt(1 + 3 * (1 - 2 / scores.shape[1]) * scores.var(axis=1, keepdims=True))
