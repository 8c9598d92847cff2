"""A run's rows as files: what each arm trained on, what was changed, and what was predicted."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from assay.output.folder import OutputFolder
from assay.runs.managing import opened
from assay.seals.identity import seal_record
from assay_shared.errors import InputError, listed
from assay_shared.paths import local_folder
from assay_workers.data.draws import changes, expand
from assay_workers.execution.reporting import read_history
from assay_workers.files.write import check_writable, encode_table
from assay_workers.report.formats import file_name
from assay_workers.studies.cleaning.report.measured import Measured


def write_row_files(
    run_id: str, output: Path, ending: str, seed: int | None, *, overwrite: bool
) -> None:
    check_writable(f"rows.{ending}")
    folder = OutputFolder(local_folder(output))
    folder.require_free(overwrite=overwrite)
    with opened(run_id) as (site, run):
        with site.ledger.transaction() as ledger:
            if seal_record(ledger, run.id):
                raise InputError(
                    f"Run {run.id} was imported, and a seal holds no row's text. "
                    "Use `assay rows` where it ran."
                )
        history = read_history(site, run.id)
    measured = Measured(history, site.store)
    seeds = sorted(set().union(*measured.draws.values()))
    if not seeds:
        raise InputError(f"Run {run.id} has no rows. `assay status {run.id}` says how far it got.")
    if seed not in (None, *seeds):
        raise InputError(f"Run {run.id} has no rows for seed {seed}. Choose from: {listed(seeds)}.")
    # The kept rows are for training, so they stay exactly as they were.
    named = (
        (f"{stem}.{ending}", rows, not stem.endswith("kept"))
        for stem, rows in _tables(measured, seed)
    )
    folder.write(
        (name, encode_table(rows, name, for_spreadsheet=inert)) for name, rows, inert in named
    )


def _tables(measured: Measured, wanted: int | None) -> Iterator[tuple[str, pl.DataFrame]]:
    """A suite with an anonymizer gives no id, and no text but what an anonymizer made."""
    read, row = measured.store.get_table, pl.col("number").alias("row")
    private = ["id", "text", "new_text"] if measured.plan.first_anonymizer else []
    for arm, draws in measured.draws.items():
        cleaner = measured.plan.cleaner(arm.cleaner)
        not_in_kept = ["id"] if cleaner.hides_values else private
        for seed in draws if wanted is None else draws.keys() & {wanted}:
            stem = "/".join([*map(file_name, arm), f"seed-{seed}"])
            account = expand(read(draws[seed].account), read(draws[seed].sample))
            kept = account.filter("kept").select(row, "^id$", "text", "label", "defect")
            yield f"{stem}.kept", kept.drop(not_in_kept, strict=False)
            if cleaner.steps:
                yield f"{stem}.changes", changes(account).drop(private, strict=False)
            for probe in measured.plan.probes:
                if fit := measured.fits.get((arm, probe), {}).get(seed):
                    predictions = read(fit.predictions).drop(private, strict=False)
                    name = f"{stem}.{file_name(probe)}.predictions"
                    yield name, predictions.rename({"number": "row"})
