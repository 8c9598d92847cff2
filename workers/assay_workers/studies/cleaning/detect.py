"""Units `gather` and `detect`: a model reads each text that an anonymizer will be given, once."""

import time

import polars as pl

from assay_shared.records.privacy import EntitiesRecord, TextsRecord
from assay_workers.context import Context
from assay_workers.plugins import Family
from assay_workers.registry import DEFECTS
from assay_workers.studies.cleaning.damaging import Damage
from assay_workers.studies.placed import PlacedWork
from assay_workers.studies.recipe import Recipe
from assay_workers.studies.study import Work


class GatherTexts(Work):
    serves: list[str]
    """A hash of its inputs, so that a resumed run with more datasets gathers again."""
    model: str
    revision: str
    draws: list[Damage]

    def recipes(self) -> list[tuple[Family, Recipe]]:
        return [(DEFECTS, draw.defects) for draw in self.draws]

    def run(self, context: Context) -> list[TextsRecord]:
        from assay_workers.privacy.candidates import keyed

        store, texts = context.store, pl.Series("text", dtype=pl.String)
        for draw in self.draws:
            sample, test = map(store.get_table, (draw.sample, draw.test))
            texts = pl.concat([texts, draw.damaged(sample, test)["text"], test["text"]]).unique()
        shards = keyed(texts).sort("shard", "key").partition_by("shard")
        names = list(map(store.put_table, shards))
        return [
            TextsRecord(model=self.model, revision=self.revision, texts=len(texts), shards=names)
        ]


class FindEntities(PlacedWork):
    serves: list[tuple[str, str, str]]
    model: str
    revision: str
    shard: str

    def run(self, context: Context) -> list[EntitiesRecord]:
        from assay_workers.models.pretrained import pin_revision
        from assay_workers.privacy.candidates import Candidates

        store, device = context.store, self.devices(context)[0]
        pinned = pin_revision(self.model, self.revision)["revision"]
        texts, start = store.get_table(self.shard), time.perf_counter()
        found, read = Candidates(store, self.model, pinned, device).of_shard(texts)
        record = EntitiesRecord(
            model=self.model,
            revision=self.revision,
            pinned=pinned,
            shard=self.shard,
            texts=len(texts),
            reused_texts=len(texts) - read,
            seconds=time.perf_counter() - start,
            device=self.on(device).hardware,
            candidates=store.put_table(found),
        )
        return [record]
