"""The 19 datasets of the classic benchmark, and how each is found on the Hugging Face Hub."""

from typing import Any

from assay_shared.suite import Dataset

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


def with_catalog_defaults(dataset: Dataset) -> Dataset:
    """Fill in what the catalog knows of a dataset and the suite did not say."""
    if dataset.train or dataset.hub or dataset.name not in CATALOG:
        return dataset
    said = dataset.model_dump(exclude_unset=True, exclude_none=True)
    return Dataset.model_validate({"sampling": "balanced"} | CATALOG[dataset.name] | said)
