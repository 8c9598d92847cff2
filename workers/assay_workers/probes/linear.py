"""Probe `linear`: sublinear TF-IDF of single tokens, then logistic regression."""

import numpy as np
from pydantic import PositiveFloat

from assay_shared.arrays import Ints
from assay_workers.models import logistic
from assay_workers.models.memory import require_memory
from assay_workers.probes.problem import Problem
from assay_workers.text.tfidf import count_tokens, inverse_frequencies, weigh
from assay_workers.text.vocabulary import most_frequent


def linear(problem: Problem, *, C: PositiveFloat = 10.0) -> Ints:  # noqa: N803
    """The model of scikit-learn's `LogisticRegression`, whose name for `C` it keeps."""
    present, labels = np.unique(problem.labels, return_inverse=True)
    vocabulary = problem.vocabulary.tokens
    known = most_frequent(vocabulary, len(vocabulary.lexicon))
    floats = (len(known) + len(labels)) * len(present)  # The weights and the residuals.
    require_memory("The probe 'linear'", 4 * floats, len(labels), len(present))

    counts = count_tokens(problem.train.tokens, known)
    weights = inverse_frequencies(counts)
    # For two classes scikit-learn fits one vector. Its two opposite halves bear half its penalty.
    inverse_penalty = C / 2 if len(present) == 2 else C
    model = logistic.fit(weigh(counts, weights), labels, len(present), inverse_penalty)
    test = weigh(count_tokens(problem.test.tokens, known), weights)
    return present[logistic.predict(model, test)]
