"""Sealing a completed run."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path

from assay.output.folder import MEASUREMENTS
from assay.runs.managing import opened
from assay.seals.contents import check
from assay.seals.folder import ROWS, Seal, SealedRun, write_folder
from assay.seals.identity import portable_records, seal_record
from assay.seals.rows import row_lines
from assay_shared.errors import InputError, SuiteError
from assay_shared.paths import local_folder
from assay_shared.records.run import Provenance
from assay_shared.results import RESULTS
from assay_shared.validation import validate
from assay_workers.execution.reporting import read_history
from assay_workers.execution.site import Site
from assay_workers.files.storage import naming


def seal_run(name: str, output: Path | None = None, commit: str | None = None) -> Path:
    """Returns the sealed folder. An imported run keeps the provenance that it came with."""
    with opened(name) as (site, run):
        with site.ledger.transaction() as ledger:
            imported = seal_record(ledger, run.id)
        seal, files = gather(site, run.id, imported or _provenance_here(commit))
    files |= seal.own_files()
    with naming(f"Run {run.id} cannot be sealed"):
        check(files)  # Better refused now than when the job and its disk are gone.
    path = local_folder(output) if output else Path(f"{run.id}.seal")
    write_folder(path, files)
    return path


def gather(site: Site, run_id: str, provenance: Provenance) -> tuple[Seal, dict[str, bytes]]:
    with site.ledger.transaction() as ledger:
        run = ledger.run(run_id)
        records = "".join(f"{json.dumps(line)}\n" for line in portable_records(ledger, run))
    files = {
        RESULTS: site.store.get(run.report[RESULTS]),
        MEASUREMENTS: records.encode(),
        ROWS: b"".join(row_lines(read_history(site, run_id), site.store)),
    }
    identity = SealedRun(**run.model_dump(include=set(SealedRun.model_fields)))
    return Seal.over(files, identity, provenance), files


def _provenance_here(commit: str | None) -> Provenance:
    slurm = {
        name: os.environ.get(name.upper()) or None
        for name in Provenance.model_fields
        if name.startswith("slurm_")
    }
    try:
        return validate(Provenance, {"sealed_at": datetime.now(UTC), "commit": commit, **slurm})
    except SuiteError as error:
        where = "--commit" if error.place == ("commit",) else str(error.place[0]).upper()
        raise InputError(f"{where}: {error}") from None
