"""Unit `prepare`: fix a dataset's test rows once, and draw each seed's training sample."""

import polars as pl

from assay_shared.artifacts import ArtifactStore
from assay_shared.cleaning.suite import Protocol
from assay_shared.errors import InputError, listed
from assay_shared.hashing import derive_seed
from assay_shared.records.cleaning import DatasetFacts, DatasetRecord, TrainingRows
from assay_shared.suite import Dataset, Sampling
from assay_workers.context import Context
from assay_workers.data.holdout import group_numbers, hold_out
from assay_workers.data.hub import download
from assay_workers.data.labels import class_names
from assay_workers.data.review import apply_review
from assay_workers.data.sampling import sample
from assay_workers.data.splits import StoredSplits, make_splits
from assay_workers.data.versions import without_test_rows
from assay_workers.studies.cleaning.hygiene import count_texts
from assay_workers.studies.study import Work
from assay_workers.text.equality import TRIMMED
from assay_workers.text.tokens import tokenize

_RARE = 5


class Prepare(Work):
    serves: list[str]
    dataset: str
    """The name is an input too, since seeds derive from it."""
    source: StoredSplits | Dataset
    """Rows that the coordinator read, or a dataset to fetch from the Hub."""
    holdout: float
    train_rows: int | None
    test_rows: int | None
    sampling: Sampling
    seeds: list[int]
    protocol: Protocol
    has_labels: bool = True

    def run(self, context: Context) -> list[DatasetRecord]:
        return self.records(context.store)

    def records(self, store: ArtifactStore) -> list[DatasetRecord]:
        if isinstance(self.source, Dataset):
            # A name on the Hub may come to mean other rows, so only the rows can be a key.
            stored = make_splits(download(self.source), self.source).store(store)
            return self.model_copy(update={"source": stored}).records(store)
        source = self.source
        facts, reused = self.once(store, DatasetFacts, lambda: self._prepare(source, store))
        return [DatasetRecord(dataset=name, reused=reused, **dict(facts)) for name in self.serves]

    def _prepare(self, source: StoredSplits, store: ArtifactStore) -> DatasetFacts:
        whole = store.get_table(source.train)
        if source.test:
            train, test = whole, store.get_table(source.test)
        elif self.has_labels:
            train, test = hold_out(whole, self.holdout, derive_seed(self.dataset, "holdout"))
        else:
            train, test = whole, whole.clear()
        versions = {name: store.get_table(rows) for name, rows in source.versions.items()}
        usable = given = [train, *versions.values()]
        notes = source.notes
        if versions:
            usable, doubts = without_test_rows(train, versions, test, held_out=not source.test)
            notes = notes + doubts
        files = zip([source.train, *source.versions.values()], given, usable, strict=True)
        sampled = [self._draw_samples(*file, len(usable[0]), store) for file in files]

        seen = usable[0].select(TRIMMED).to_series().implode()
        test = test.with_columns(in_train=TRIMMED.is_in(seen), reviewed=False)
        scored = self._choose_test_rows(test) if len(test) else test.with_columns(cluster="number")
        if source.reviewed:
            scored = apply_review(scored, store.get_table(source.reviewed))

        classes = class_names(whole["label"]) if self.has_labels else []
        sizes = dict(whole["label"].value_counts().iter_rows())
        lengths = whole["text"].str.len_chars()
        return DatasetFacts(
            classes=classes,
            class_rows=[sizes.get(name, 0) for name in classes],
            texts=count_texts(whole),
            median_length=int(lengths.quantile(0.5) or 0),
            longest=int(lengths.quantile(1) or 0),
            train=sampled[0],
            versions=dict(zip(source.versions, sampled[1:], strict=True)),
            test_available=len(test),
            test_overlap=int(test["in_train"].sum()),
            test_rows=len(scored),
            reviewed_rows=int(scored["reviewed"].sum()),
            test=store.put_table(scored),
            split=_how_split(source, whole) if self.has_labels else "none",
            notes=notes + (_class_notes(usable[0], scored) if self.has_labels else []),
            gold=source.gold,
        )

    def _draw_samples(
        self,
        file: str,
        given: pl.DataFrame,
        usable: pl.DataFrame,
        baseline_rows: int,
        store: ArtifactStore,
    ) -> TrainingRows:
        if usable.is_empty():
            raise InputError("A version has no rows left once the test rows are taken out.")
        # A version is sampled at the same rate, so that having more rows still counts for it.
        size = self.train_rows and max(round(self.train_rows * len(usable) / baseline_rows), 1)
        has_versions = isinstance(self.source, StoredSplits) and self.source.versions
        key = "id" if "id" in usable.columns else "text"
        keys = tokenize(usable[key]) if size and has_versions else None
        samples: dict[int, str] = {}
        for seed in self.seeds:
            rows = sample(
                usable, size, self.sampling, derive_seed(seed, self.dataset, "sample"), keys
            )
            if self.has_labels and rows["label"].n_unique() < 2:
                raise InputError(f"A sample of {len(rows):,} rows has one class. Two are needed.")
            if rows is usable:
                samples = dict.fromkeys(self.seeds, store.put_table(rows))
                break
            samples[seed] = store.put_table(rows)
        removed = len(given) - len(usable)
        return TrainingRows(
            file=file,
            available=len(usable),
            rows=len(rows),
            test_rows_removed=removed,
            samples=samples,
        )

    def _choose_test_rows(self, test: pl.DataFrame) -> pl.DataFrame:
        eligible = test.remove("in_train") if self.protocol.test_overlap == "drop" else test
        if eligible.is_empty():
            raise InputError("Every test text is also a training text. Give another test set.")
        rows = sample(eligible, self.test_rows, self.sampling, derive_seed(self.dataset, "test"))
        grouped = "group" in rows.columns
        return rows.with_columns(
            cluster=group_numbers(rows) if grouped else pl.col("number").first().over(TRIMMED)
        )


def _how_split(source: StoredSplits, whole: pl.DataFrame) -> str:
    if source.test:
        return "given"
    return next((key for key in ("time", "group") if key in whole.columns), "class")


def _class_notes(train: pl.DataFrame, test: pl.DataFrame) -> list[str]:
    sizes = dict(train["label"].value_counts().sort("label").iter_rows())
    tested = test["label"].unique().sort().to_list()
    kinds = {
        f"Classes with under {_RARE} training rows, all kept": [
            n for n in sizes if sizes[n] < _RARE
        ],
        "Classes that only the test rows have, which no model can get right": [
            name for name in tested if name not in sizes
        ],
        "Classes with no test rows, which are not scored": sorted(set(sizes).difference(tested)),
    }
    return [f"{kind}: {listed(map(repr, names))}." for kind, names in kinds.items() if names]
