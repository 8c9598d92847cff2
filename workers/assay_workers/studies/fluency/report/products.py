"""The tables and model folders in a fluency run's output. Unlike the report, they hold text."""

from collections.abc import Iterator

import polars as pl

from assay_shared.artifacts import ArtifactStore
from assay_workers.report.formats import file_name
from assay_workers.studies.fluency.made import Made
from assay_workers.studies.fluency.stored import joined

EVALUATOR = "evaluator"
FOLDERS = ("candidates/", "scores/", "datasets/", "checkpoints/", f"{EVALUATOR}/")

Tables = Iterator[tuple[str, pl.DataFrame]]


def dataset_folder(name: str) -> str:
    return f"datasets/{file_name(name)}"


def products(made: Made, store: ArtifactStore) -> Iterator[tuple[str, str]]:
    """Each file's name and artifact."""
    for folder, tables in (("candidates", _candidates), ("scores", _scores)):
        for name, table in tables(made, store):
            yield f"{folder}/{name}.parquet", store.put_table(table)
    folders = {dataset_folder(name): one.files for name, one in made.built.items()}
    if made.chosen:
        folders[EVALUATOR] = made.checkpoints[made.chosen].files
    elif made.plan.stop_after == "train":  # Each evaluator's last.
        for key, one in made.checkpoints.items():
            folders[f"checkpoints/{file_name(key.name)}"] = one.files
    for folder, files in folders.items():
        yield from ((f"{folder}/{name}", artifact) for name, artifact in files.items())


def _candidates(made: Made, store: ArtifactStore) -> Tables:
    if made.plan.originals is None:
        return
    edits = [one for own in made.edits.values() for one in own]
    rows = joined([made.plan.originals.table, *(one.made.table for one in edits)], store)
    if made.split:
        yield "split", (manifest := store.get_table(made.split.manifest))
        sides = manifest.select("source", "split")
        rows = rows.join(sides, on="source", how="left", maintain_order="left")
    yield "candidates", rows
    if edits:
        yield "failures", joined((one.failures for one in edits), store)
    assigned = [
        store.get_table(shard).select(pl.lit(name).alias("run"), "copy", "edits", parent="id")
        for name, planned in made.plan.workflows.items()
        if planned.catalogue and name in made.assignments
        for shard in made.assignments[name].shards
    ]
    if assigned:
        yield "assignment", pl.concat(assigned)


def _scores(made: Made, store: ArtifactStore) -> Tables:
    of_candidates: list[pl.DataFrame] = []
    of_panels: list[pl.DataFrame] = []
    for (scorer, on), shards in made.scores.items():
        if shards and (scorer.step is None or scorer == made.chosen):
            rows = joined((one.scores for one in shards.values()), store)
            rows = rows.with_columns(scorer=pl.lit(scorer.name), panel=pl.lit(on))
            (of_candidates if on == "candidates" else of_panels).append(rows)
    if of_candidates:
        rows = pl.concat(of_candidates).sort("scorer", "candidate")
        yield "scores", rows.select("candidate", "scorer", "score").drop_nulls()
        yield "errors", rows.select("candidate", "scorer", "error").drop_nulls()
    if of_panels:
        rows = pl.concat(of_panels).select("panel", "scorer", "text", "score", "error")
        yield "panels", rows.sort(pl.all())
