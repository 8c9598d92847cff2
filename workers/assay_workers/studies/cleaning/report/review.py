"""The held-out rows whose true labels would settle a verdict."""

import numpy as np
import polars as pl

from assay_shared.cleaning.results import Comparison
from assay_workers.data.review import CHECKED, ROW, fingerprints
from assay_workers.studies.cleaning.report.comparisons import by_pair
from assay_workers.studies.cleaning.report.measured import Measured

# Rows that together make up less than this share of the doubt are not worth a person's time.
_NEGLIGIBLE = 0.05


def rows_to_review(
    measured: Measured, dataset: str, comparisons: list[Comparison]
) -> pl.DataFrame | None:
    """In the file's order, with nothing to say which arm predicted what.

    Earlier answers are carried over, so that only the latest file has to be handed back.
    """
    labels = measured.labels(dataset)
    sway = np.zeros(len(labels))
    for sides, own in by_pair(comparisons).items():
        for one in [one for one in own if one.dataset == dataset and one.needs == "review"]:
            seeds = measured.common_seeds(one.probe, *sides)
            ours, theirs = (measured.predictions(side, one.probe, seeds) for side in sides)
            for rival in measured.rival_labels(*sides):
                as_given, as_disputed = (
                    (ours == side).mean(0) - (theirs == side).mean(0) for side in (labels, rival)
                )
                sway += np.abs(as_given - as_disputed)
    if not sway.any():
        return None
    least_first = np.argsort(sway, kind="stable")
    asked = np.zeros(len(labels), bool)
    asked[least_first] = sway[least_first].cumsum() > _NEGLIGIBLE * sway.sum()
    test: pl.DataFrame = measured.test(dataset)
    rows = test.filter(pl.col("reviewed") | pl.Series(asked))
    return rows.select(
        pl.col("number").alias(ROW),
        *(["^(id|text)$"] if measured.plan.row_text else []),
        "label",
        pl.when("reviewed").then("label").alias(CHECKED),
        fingerprints(rows["text"]),
    )
