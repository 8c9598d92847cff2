"""Units `split` and `build`."""

import polars as pl

from assay_shared.artifacts import ArtifactStore
from assay_shared.fluency.building import Building, SplitSizes
from assay_shared.records.fluency import Built, BuiltRecord, SplitRecord, Splitting
from assay_workers.context import Context
from assay_workers.fluency.building.dataset import build_dataset, dataset_files
from assay_workers.fluency.cases import own_cases
from assay_workers.fluency.split import split_sources
from assay_workers.studies.fluency.stored import joined, store_cases, tally
from assay_workers.studies.study import Work

TRAIN_FILE = "train.parquet"


class SplitSources(Work):
    serves: list[str]
    originals: str
    sizes: SplitSizes
    seed: int

    def run(self, context: Context) -> list[SplitRecord]:
        made, reused = self.once(context.store, Splitting, lambda: self._split(context.store))
        return [SplitRecord(**dict(made), reused=reused)]

    def _split(self, store: ArtifactStore) -> Splitting:
        manifest = split_sources(store.get_table(self.originals), self.sizes, self.seed)
        return Splitting(manifest=store.put_table(manifest), sources=tally(manifest["split"]))


class Build(Work):
    serves: list[str]
    building: Building
    candidates: list[str]
    manifest: str
    scores: dict[str, list[str]]
    max_rows: int | None
    """Of a held-out split, when scorers are measured on it."""
    seed: int

    def run(self, context: Context) -> list[BuiltRecord]:
        built, reused = self.once(context.store, Built, lambda: self._build(context.store))
        return [BuiltRecord(**dict(built), dataset=name, reused=reused) for name in self.serves]

    def _build(self, store: ArtifactStore) -> Built:
        scores = [
            joined(tables, store).select("candidate", "score", scorer=pl.lit(name))
            for name, tables in self.scores.items()
        ]
        dataset = build_dataset(
            joined(self.candidates, store),
            store.get_table(self.manifest),
            self.building,
            self.seed,
            pl.concat(scores) if scores else None,
        )
        files = dataset_files(dataset)
        return Built(
            rows={split: len(rows) for split, rows in dataset.items()},
            files={name: store.put(content, "parquet") for name, content in files.items()},
            held_out={
                split: store_cases(own_cases(rows), self.max_rows, store)
                for split, rows in dataset.items()
                if split != "train"
            },
        )
