"""Unit `clean`: damage one seed's sample, clean it, and account for every row."""

import time
from collections import Counter

import polars as pl

from assay_shared.hashing import derive_seed
from assay_shared.privacy import options_of
from assay_shared.records.cleaning import CleanedDraw, Draw, HygieneRecord
from assay_shared.records.privacy import Privacy, PrivacyRecord
from assay_shared.validation import Model
from assay_workers.cleaners.pipeline import require_kept_rows, run_steps
from assay_workers.context import Context
from assay_workers.data.draws import compact, kept_rows, make_account
from assay_workers.plugins import Family
from assay_workers.registry import CLEANERS, DEFECTS
from assay_workers.studies.cleaning.asking import subject
from assay_workers.studies.cleaning.damaging import Damage
from assay_workers.studies.cleaning.hygiene import measure_hygiene
from assay_workers.studies.cleaning.judging import CleanerWork
from assay_workers.studies.recipe import Recipe


class _Cleaned(Model):
    draw: CleanedDraw
    privacy: Privacy | None


class Clean(CleanerWork, Damage):
    serves: list[Draw]
    cleaner: Recipe
    other_kept: int | None
    gold: str | None = None

    def recipes(self) -> list[tuple[Family, Recipe]]:
        return [(DEFECTS, self.defects), (CLEANERS, self.cleaner)]

    def run(self, context: Context) -> list[HygieneRecord | PrivacyRecord]:
        store, device = context.store, self.devices(context)[0]
        here = self.on(device).model_copy(update={"cleaner": self.cleaner.pinned(CLEANERS)})
        result, reused = here.once(store, _Cleaned, lambda: here._clean(context, device))
        return [
            kind(**draw._asdict(), **dict(part), reused=reused or place > 0)
            for place, draw in enumerate(self.serves)
            for kind, part in ((HygieneRecord, result.draw), (PrivacyRecord, result.privacy))
            if part
        ]

    def _clean(self, context: Context, device: str) -> _Cleaned:
        store, about, judged = context.store, subject(*self.serves[0].arm), Counter[str]()
        sample, test = store.get_table(self.sample), store.get_table(self.test)
        source = sample
        if self.gold:
            source = sample.join(store.get_table(self.gold), "number", maintain_order="left")
        damaged, steps = self.damaged(source, test), self.cleaner.plugins(CLEANERS)
        truth = sample.select(
            pl.col("text", "label").gather(damaged["origin"]), added=damaged["added"]
        )
        offered = self.judging(context, about, judged)
        offered |= {"truth": truth, "other_kept": self.other_kept}
        exposure = None
        if self.anonymizer and self.cleaner.anonymizer:
            from assay_workers.studies.cleaning.exposure import Exposure

            numbers = sample["number"].gather(damaged["origin"])
            options = options_of(self.anonymizer.step)
            exposure = Exposure(options, damaged.with_columns(numbers), bool(self.gold))
            offered["privacy_tools"] = exposure.watching(self.anonymizer.tools(context, about))

        start = time.perf_counter()
        seed = derive_seed(self.seed, "cleaner")
        decided, transform = run_steps(damaged, steps, seed, device, **offered)
        seconds = time.perf_counter() - start

        account = make_account(damaged.drop("^gold$"), require_kept_rows(decided))
        compacted, scored = compact(account, sample), transform(test["text"])
        transformed = test.with_columns(text=scored.fill_null(""))
        draw = CleanedDraw(
            hygiene=measure_hygiene(compacted, sample),
            seconds=seconds,
            sample=self.sample,
            account=store.put_table(compacted),
            kept=store.put_table(kept_rows(compacted)),
            transformed_test=None if transformed.equals(test) else store.put_table(transformed),
            test_rows_withheld=scored.null_count(),
            judged=+judged,
            device=self.hardware,
        )
        return _Cleaned(draw=draw, privacy=exposure.measured(store) if exposure else None)
