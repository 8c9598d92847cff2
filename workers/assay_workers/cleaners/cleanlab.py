"""Step `cleanlab_issues`: the cleanlab package's confident learning, used as its guides advise."""

import threading

import numpy as np
import polars as pl

from assay_shared.arrays import Floats, Ints
from assay_workers.models.memory import require_memory
from assay_workers.options import EmbeddingModel
from assay_workers.text.tfidf import count_tokens, inverse_frequencies, weigh
from assay_workers.text.tokens import tokenize

_FOLDS = 5
# scikit-learn's solver and cleanlab each hold several tables of doubles.
_BYTES_PER_ROW_AND_CLASS = 48
# find_label_issues keeps its arguments in module globals, and units run on threads.
_lock = threading.Lock()


def cleanlab_issues(
    rows: pl.DataFrame, *, seed: int, device: str = "cpu", embeddings: EmbeddingModel | None = None
) -> pl.DataFrame:
    """Drop what `find_label_issues` flags, given out-of-fold logistic regression.

    A class with fewer rows than there are folds cannot be cross-validated, and is kept whole.
    """
    from cleanlab.filter import find_label_issues

    judged = rows.filter(pl.col("label").is_not_null(), pl.len().over("label") >= _FOLDS)
    classes, labels = np.unique(judged["label"].to_physical().to_numpy(), return_inverse=True)
    if len(classes) < 2:
        return rows
    needed = _BYTES_PER_ROW_AND_CLASS * len(judged) * len(classes)
    require_memory("cleanlab", needed, len(judged), len(classes))

    probabilities = _out_of_fold(_features(judged["text"], embeddings, device), labels, seed)
    with _lock:
        issues = find_label_issues(labels, probabilities, n_jobs=1)
    flagged = judged.select(
        "row",
        drop=issues,
        reason=pl.lit("label_issue"),
        confidence=1 - probabilities[np.arange(len(labels)), labels],
    )
    return rows.select("row").join(flagged, on="row", how="left", maintain_order="left")


def _features(texts: pl.Series, embeddings: str | None, device: str) -> object:
    """Assay's tokens, since scikit-learn's would leave a Chinese sentence in one piece."""
    from scipy.sparse import csr_array

    from assay_workers.text.embeddings import embed

    if embeddings is not None:
        return embed(texts, embeddings, device)
    tokens = tokenize(texts)
    counts = count_tokens(tokens, np.arange(len(tokens.lexicon)))
    bounds, columns, values, width = weigh(counts, inverse_frequencies(counts))
    # scikit-learn refuses a table without columns, which texts without tokens would make.
    shape = (len(texts), max(width, 1))
    return csr_array((values, columns.astype(np.int32), bounds.astype(np.int32)), shape=shape)


def _out_of_fold(features: object, labels: Ints, seed: int) -> Floats:
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    model = LogisticRegression(alpha=0.1, max_iter=1000)
    folds = StratifiedKFold(_FOLDS, shuffle=True, random_state=seed)
    return np.asarray(cross_val_predict(model, features, labels, cv=folds, method="predict_proba"))
