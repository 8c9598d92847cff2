"""Unit `dispute`: which held-out labels would the other side of a comparison call wrong?

Rows held out of a user's file share its mistakes, and can punish the arm that corrected them.
"""

from collections import Counter

import polars as pl

from assay_shared.records.cleaning import Dispute, DisputeRecord
from assay_workers.cleaners.whole_file import clean_whole_file
from assay_workers.context import Context
from assay_workers.data.versions import labels_in
from assay_workers.plugins import Family
from assay_workers.registry import CLEANERS
from assay_workers.studies.cleaning.asking import subject
from assay_workers.studies.cleaning.judging import CleanerWork
from assay_workers.studies.recipe import Recipe


class FindDisputes(CleanerWork):
    serves: list[tuple[str, str]]
    """Dataset and cleaner."""
    whole: str
    test: str
    other_side: Recipe | str
    """A cleaner, or the rows of a version."""

    def recipes(self) -> list[tuple[Family, Recipe]]:
        return [(CLEANERS, self.other_side)] if isinstance(self.other_side, Recipe) else []

    def run(self, context: Context) -> list[DisputeRecord]:
        store, device = context.store, self.devices(context)[0]
        result, reused = self.on(device).once(
            store, Dispute, lambda: self._dispute(context, device)
        )
        return [
            DisputeRecord(
                dataset=dataset, cleaner=cleaner, **dict(result), reused=reused or place > 0
            )
            for place, (dataset, cleaner) in enumerate(self.serves)
        ]

    def _dispute(self, context: Context, device: str) -> Dispute:
        dataset, cleaner = self.serves[0]
        store, judged = context.store, Counter[str]()
        whole, test = store.get_table(self.whole), store.get_table(self.test)
        decisions = None
        if isinstance(self.other_side, Recipe):
            steps = self.other_side.plugins(CLEANERS)
            offered = self.judging(context, subject(dataset, None, cleaner), judged)
            decided = clean_whole_file(whole, steps, device, **offered)
            decisions = store.put_table(decided)
            labels = _believed_labels(decided).gather(whole["number"].search_sorted(test["number"]))
        else:
            labels = labels_in(store.get_table(self.other_side), test, whole)
        settled = test.select(pl.when("reviewed").then("label").otherwise(labels).alias("label"))
        return Dispute(
            disputed_rows=int(settled["label"].ne_missing(test["label"]).sum()),
            labels=store.put_table(settled),
            decisions=decisions,
            judged=+judged,
        )


def _believed_labels(decided: pl.DataFrame) -> pl.Series:
    """A duplicate has its twin's label. A row dropped for its label has none.

    Other drops say nothing of the label: doubting those would excuse dropping the hard rows.
    """
    doubted = (pl.col("action") == "dropped") & pl.col("reason").str.contains("(^|_)label($|_)")
    own = decided.select(pl.when(~doubted.fill_null(False)).then("label")).to_series()
    return own.gather(decided.select(pl.coalesce("duplicate_of", "row")).to_series())
