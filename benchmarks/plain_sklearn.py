"""Five fits of TF-IDF logistic regression, each on four fifths of a CSV file, in scikit-learn.

It is the least that this can mean: default settings, and the texts vectorised only once.

    python -m benchmarks.plain_sklearn FILE [char]
"""

import sys
import warnings

import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score


def five_folds(file: str, analyzer: str = "word") -> float:
    rows, lengths = pd.read_csv(file), (1, 2 if analyzer == "char" else 1)
    vectorizer = TfidfVectorizer(sublinear_tf=True, analyzer=analyzer, ngram_range=lengths)
    features = vectorizer.fit_transform(rows["text"])
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return float(cross_val_score(LogisticRegression(), features, rows["label"], cv=5).mean())


if __name__ == "__main__":
    print(five_folds(*sys.argv[1:]))
