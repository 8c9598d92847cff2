"""Unit `clean`: damage one seed's sample, clean it, and account for every row."""

import time

import polars as pl

from assay_shared.hashing import derive_seed
from assay_shared.records.cleaning import CleanedDraw, Draw, HygieneRecord
from assay_workers.cleaners.pipeline import clean, require_kept_rows
from assay_workers.context import Context
from assay_workers.data.draws import compact, kept_rows, make_account
from assay_workers.defects.damage import damage
from assay_workers.plugins import Family
from assay_workers.registry import CLEANERS, DEFECTS
from assay_workers.studies.cleaning.hygiene import measure_hygiene
from assay_workers.studies.cleaning.judging import CleanerWork, Judging, subject
from assay_workers.studies.recipe import Recipe


class Clean(CleanerWork):
    serves: list[Draw]
    sample: str
    test: str
    defects: Recipe
    cleaner: Recipe
    shuffle: bool
    seed: int
    other_kept: int | None

    def recipes(self) -> list[tuple[Family, Recipe]]:
        return [(DEFECTS, self.defects), (CLEANERS, self.cleaner)]

    def run(self, context: Context) -> list[HygieneRecord]:
        store, device = context.store, self.devices(context)[0]
        here = self.on(device)
        result, reused = here.once(store, CleanedDraw, lambda: here._clean(context, device))
        return [
            HygieneRecord(**draw._asdict(), **dict(result), reused=reused or place > 0)
            for place, draw in enumerate(self.serves)
        ]

    def _clean(self, context: Context, device: str) -> CleanedDraw:
        store, judging = context.store, Judging(context, subject(*self.serves[0].arm))
        sample, test = store.get_table(self.sample), store.get_table(self.test)
        kinds, steps = self.defects.plugins(DEFECTS), self.cleaner.plugins(CLEANERS)
        damaged = damage(
            sample, test, kinds, derive_seed(self.seed, "defects"), shuffle=self.shuffle
        )
        truth = sample.select(
            pl.col("text", "label").gather(damaged["origin"]), added=damaged["added"]
        )

        start = time.perf_counter()
        seed = derive_seed(self.seed, "cleaner")
        offered = {"truth": truth, "other_kept": self.other_kept, **judging.offers()}
        decided = clean(damaged, steps, seed, device, **offered)
        seconds = time.perf_counter() - start

        account = make_account(damaged, require_kept_rows(decided))
        compacted = compact(account, sample)
        return CleanedDraw(
            hygiene=measure_hygiene(account, sample),
            seconds=seconds,
            sample=self.sample,
            account=store.put_table(compacted),
            kept=store.put_table(kept_rows(compacted)),
            judged=+judging.outcomes,
            device=self.hardware,
        )
