"""Presidio with its defaults, giving spans and texts as Assay does."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import polars as pl

from assay_shared.privacy import DEFAULT_MODEL
from assay_workers.privacy.spans import Span, to_table

_SPACY_MODEL = "en_core_web_lg"


def model_name() -> str:
    return _SPACY_MODEL if find_spec(_SPACY_MODEL) else DEFAULT_MODEL


def find(texts: pl.Series) -> pl.DataFrame:
    from presidio_analyzer import AnalyzerEngine
    from presidio_analyzer.predefined_recognizers import HuggingFaceNerRecognizer

    analyzer = _without_model()
    if model_name() == _SPACY_MODEL:
        analyzer = AnalyzerEngine()
    else:
        analyzer.registry.add_recognizer(HuggingFaceNerRecognizer(model_name=DEFAULT_MODEL))
    return to_table(
        Span(row, found.start, found.end, found.entity_type.lower(), float(found.score), "model")
        for row, text in enumerate(texts)
        for found in analyzer.analyze(text, "en")
    )


def pattern_redactor() -> Callable[[pl.Series], list[str]]:
    """Its pattern recognisers, called directly to spare it all other work, and its anonymizer."""
    from presidio_anonymizer import AnonymizerEngine

    recognizers, anonymizer = _without_model().registry.recognizers, AnonymizerEngine()

    def redact(text: str) -> str:
        found = [
            r for each in recognizers for r in each.analyze(text, each.supported_entities, None)
        ]
        return str(anonymizer.anonymize(text, found).text)

    return lambda texts: list(map(redact, texts))


def _without_model() -> Any:
    import tldextract
    from presidio_analyzer import AnalyzerEngine
    from presidio_analyzer.nlp_engine import NoOpNlpEngine

    # Its e-mail recogniser would download a list of domain endings, of which it has a copy.
    offline: Any = tldextract.TLDExtract(cache_dir=None, suffix_list_urls=())
    tldextract.extract = offline
    return AnalyzerEngine(nlp_engine=NoOpNlpEngine([{"lang_code": "en", "model_name": "none"}]))
