import numpy as np
import polars as pl
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from assay_shared.errors import InputError
from assay_workers.probes.linear import linear
from assay_workers.probes.problem import Problem, Texts
from assay_workers.text.tokens import tokenize


def problem(train, labels, test, classes, vocabulary=None):
    parts = [train, test, train if vocabulary is None else vocabulary]
    strings = pl.Series([text for part in parts for text in part], dtype=pl.String)
    texts = Texts(strings, tokenize(strings))
    places = np.split(np.arange(len(strings)), np.cumsum([len(train), len(test)]))
    train, test, vocabulary = (texts.take(part) for part in places)
    return Problem(train, np.array(labels, np.int32), classes, test, vocabulary)


def overlapping_classes(count, classes):
    """Unequal classes, and texts of which many are close to a boundary."""
    rng = np.random.default_rng(classes)
    labels = (classes * rng.random(count) ** 2).astype(int)
    words = np.where(
        rng.random((count, 12)) < 0.2,
        7 * labels[:, None] + rng.integers(12, size=(count, 12)),
        rng.zipf(1.3, (count, 12)) % 1100,
    )
    return [" ".join(f"w{word}" for word in text) for text in words], labels


@pytest.mark.parametrize(("classes", "c"), [(2, 10), (2, 0.1), (5, 10), (5, 300), (150, 10)])
def test_predicts_what_scikit_learn_does_at_its_optimum(classes, c):
    texts, labels = overlapping_classes(3000, classes)
    train, test, labels = texts[:1500], texts[1500:], labels[:1500]
    tfidf = TfidfVectorizer(sublinear_tf=True)
    reference = LogisticRegression(alpha=1 / c, solver="newton-cg", tol=1e-7)
    expected = reference.fit(tfidf.fit_transform(train), labels).predict(tfidf.transform(test))

    assert (linear(problem(train, labels, test, classes), C=c) == expected).mean() > 0.995


def test_classes_absent_from_train_keep_their_numbers_and_are_never_predicted():
    given = problem(["red", "blue"], [1, 4], ["blue", "red"], classes=6)
    assert linear(given).tolist() == [4, 1]


def test_a_single_class_is_always_predicted():
    assert linear(problem(["red", "blue"], [2, 2], ["green", ""], classes=3)).tolist() == [2, 2]


def test_texts_without_tokens_get_the_commonest_class():
    assert linear(problem(["", "?", " "], [0, 1, 1], ["", "new"], classes=2)).tolist() == [1, 1]


def test_tokens_outside_the_vocabulary_are_ignored():
    train, labels = ["red", "blue", "green"], [0, 1, 1]
    assert linear(problem(train, labels, ["red"], 2)).tolist() == [0]
    assert linear(problem(train, labels, ["red"], 2, vocabulary=["pink"])).tolist() == [1]


def test_a_model_too_large_for_memory_is_refused_with_an_estimate():
    texts = [f"w{number}" for number in range(200_000)]
    given = problem(texts, np.arange(200_000) % 5000, ["w1"], classes=5000)
    with pytest.raises(InputError, match=r"about 8\.0 GB for 200,000 rows in 5,000 classes"):
        linear(given)
