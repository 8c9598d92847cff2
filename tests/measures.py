"""Measures of generated data, taken with scikit-learn so that they owe nothing to Assay."""

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline


def linear_accuracy(train, test):
    model = make_pipeline(
        TfidfVectorizer(sublinear_tf=True), LogisticRegression(alpha=0.1, tol=1e-3)
    )
    model.fit(train["text"].to_list(), train["label"].to_list())
    return model.score(test["text"].to_list(), test["label"].to_list())


def closest_pair(texts):
    """The greatest Jaccard similarity of two texts, as sets of words and pairs of words."""
    sets = CountVectorizer(binary=True, ngram_range=(1, 2)).fit_transform(texts)
    shared = (sets @ sets.T).toarray()
    sizes = shared.diagonal()
    return np.triu(shared / (sizes[:, None] + sizes - shared), k=1).max()
