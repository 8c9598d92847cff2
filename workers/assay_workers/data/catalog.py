"""The 19 datasets of the classic benchmark, and how each is found on the Hugging Face Hub."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from assay_shared.suite import Dataset
from assay_workers.data.tables import choose_splits

_TITLED = {"text": ["title", "content"]}

CATALOG: dict[str, dict[str, Any]] = {
    "ag_news": {"hub": "fancyzhx/ag_news"},
    "imdb": {"hub": "stanfordnlp/imdb"},
    "dbpedia_14": {"hub": "fancyzhx/dbpedia_14", **_TITLED},
    "yelp_polarity": {"hub": "fancyzhx/yelp_polarity"},
    "emotion": {"hub": "dair-ai/emotion", "config": "split", "sampling": "random"},
    "rotten_tomatoes": {"hub": "cornell-movie-review-data/rotten_tomatoes"},
    "sst2": {"hub": "SetFit/sst2"},
    "amazon_polarity": {"hub": "fancyzhx/amazon_polarity", **_TITLED},
    "tweet_eval_sentiment": {"hub": "cardiffnlp/tweet_eval", "config": "sentiment"},
    "tweet_eval_irony": {"hub": "cardiffnlp/tweet_eval", "config": "irony"},
    "tweet_eval_hate": {"hub": "cardiffnlp/tweet_eval", "config": "hate"},
    "tweet_eval_emotion": {"hub": "cardiffnlp/tweet_eval", "config": "emotion"},
    "subj": {"hub": "SetFit/subj"},
    "cr": {"hub": "SetFit/CR"},
    "amazon_counterfactual": {"hub": "SetFit/amazon_counterfactual_en"},
    "yahoo_answers_topics": {
        "hub": "community-datasets/yahoo_answers_topics",
        "text": ["question_title", "question_content", "best_answer"],
        "label": "topic",
    },
    "newsgroups_20": {"hub": "SetFit/20_newsgroups"},
    "trec_coarse": {"hub": "SetFit/TREC-QC", "label": "label_coarse"},
    "tweet_sentiment_extraction": {"hub": "SetFit/tweet_sentiment_extraction"},
}


@dataclass(frozen=True)
class Shelf:
    """The datasets that a study knows by name, and the splits of one that it reads."""

    catalog: Mapping[str, Mapping[str, Any]]
    choose_splits: Callable[[Dataset, Collection[str]], tuple[str, str | None]]
    file_key: str
    """How its suites name a file of the user's own."""


TRAINING = Shelf(CATALOG, choose_splits, "train")


def with_catalog_defaults(dataset: Dataset, shelf: Shelf = TRAINING) -> Dataset:
    """Fill in what the catalog knows of a dataset and the suite did not say."""
    if dataset.train or dataset.hub or dataset.name not in shelf.catalog:
        return dataset
    said = dataset.model_dump(exclude_unset=True, exclude_none=True)
    return Dataset.model_validate({"sampling": "balanced", **shelf.catalog[dataset.name], **said})
