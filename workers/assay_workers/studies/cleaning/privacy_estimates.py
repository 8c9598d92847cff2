"""What a run's anonymizers would ask language models for, before anything is sent."""

from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from assay_shared.artifacts import ArtifactStore
from assay_shared.privacy import Anonymizer, Rewrite, options_of
from assay_shared.records.cleaning import Draw
from assay_shared.suite import Dataset
from assay_workers.language_models.client import Estimate, estimate
from assay_workers.privacy.anonymize import wanted_labels
from assay_workers.privacy.fidelity import fidelity_requests
from assay_workers.privacy.rewriting import rewriting_requests
from assay_workers.privacy.spans import Span, to_table
from assay_workers.privacy.validation import validation_requests
from assay_workers.studies.cleaning.plan import Plan

_STAND_INS, _STAND_IN_LENGTH = 200, 20


def estimate_anonymizers(plan: Plan, store: ArtifactStore) -> Iterator[Estimate]:
    """As if every row had an entity and needed every repair, and no two draws shared a row."""
    draws: dict[tuple[str, str], list[Draw]] = defaultdict(list)
    for draw in plan.draws():
        draws[draw.dataset, draw.cleaner].append(draw)
    for (dataset, cleaner), own in draws.items():
        step, prepare = plan.cleaner(cleaner).anonymizer, plan.datasets[dataset].prepare
        if not step or not options_of(step).language_models():
            continue
        texts, train, test = pl.Series(dtype=pl.String), 0, 0
        if not isinstance(prepare.source, Dataset):
            [facts] = prepare.records(store)
            rows = store.get_table(facts.train.samples[prepare.seeds[0]])
            texts = rows["text"].sample(min(_STAND_INS, len(rows)), seed=0)
            # A whole, undamaged file is the same for every seed, unless the cleaner draws on that.
            is_seeded = "seed" in plan.cleaner(cleaner).asks_for
            distinct = {
                draw
                if is_seeded or plan.defects[draw.defects].steps
                else facts.train.samples[draw.seed]
                for draw in own
            }
            train, test = len(distinct) * facts.train.rows, facts.test_rows
        yield from _estimates(options_of(step), dataset, texts, train, test)


def _estimates(
    options: Anonymizer, dataset: str, texts: pl.Series, train: int, test: int
) -> Iterator[Estimate]:
    labels = wanted_labels(options)
    spans = to_table(
        Span(row, 0, min(len(text), _STAND_IN_LENGTH), labels[0], 1, "model")
        for row, text in enumerate(texts)
    )
    asked = []
    if options.validator:
        requests = validation_requests(texts, spans, labels)
        asked.append((options.validator, "validate", requests, train + test))
    if isinstance(options, Rewrite):
        rounds = (1 + options.repairs) * (train + test)
        asked.append((options.rewriter, "rewrite", rewriting_requests(texts, spans), rounds))
    if options.evaluator:
        requests = fidelity_requests(texts, texts, spans, labels, options.strategy)
        asked.append((options.evaluator, "evaluate", requests, train))
    for endpoint, purpose, requests, rows in asked:
        count = round(rows * len(requests) / max(len(texts), 1))
        yield estimate(endpoint, requests, purpose, dataset, count=count)
