"""Importing a sealed run. It arrives ended, so nothing is ever computed for it."""

import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import insert

from assay.output.folder import MEASUREMENTS
from assay.output.measurements import batches
from assay.runs.launch import Launch
from assay.seals.contents import Contents, check
from assay.seals.folder import Seal, read_folder
from assay.seals.identity import REBUILT, seal_record
from assay.seals.sealing import gather
from assay_shared.errors import InputError, ServiceError
from assay_shared.ledger.ledger import Transaction
from assay_shared.ledger.scores import index_run
from assay_shared.ledger.tables import Run, StoredRecord
from assay_shared.paths import expanded
from assay_shared.records import Envelope
from assay_shared.records.run import SealRecord
from assay_shared.settings import Settings
from assay_workers.execution.site import Site
from assay_workers.files.storage import naming


class Imported(NamedTuple):
    run_id: str
    is_new: bool


def import_seal(path: Path) -> Imported:
    with naming(str(path)):
        files = read_folder(expanded(path))
        contents = check(files)
    seal = contents.seal
    with Site.opened(Settings.read()) as site:
        if not _is_present(site, seal):
            try:
                _add(site, contents, files[MEASUREMENTS])
                return Imported(seal.run.id, is_new=True)
            except ServiceError:
                if not _is_present(site, seal):  # Or else another import of it came first.
                    raise
    return Imported(seal.run.id, is_new=False)


def _is_present(site: Site, seal: Seal) -> bool:
    with site.ledger.transaction() as ledger:
        if (run := ledger.session.get(Run, seal.run.id)) is None:
            return False
        earlier = seal_record(ledger, run.id)
    content = earlier.content if earlier else None
    if not earlier and run.status == "completed":  # It ran here.
        content = gather(site, run.id, seal.provenance)[0].content
    if content != seal.content:
        raise InputError(
            f"The ledger already has a run {run.id}, with other content. Nothing was imported. "
            f"To replace it, first delete it: assay prune --run {run.id}"
        )
    return True


def _add(site: Site, contents: Contents, records: bytes) -> None:
    """The store names each file by its bytes, and is given no result for other runs to reuse."""
    seal, store = contents.seal, site.store
    tables = {number: store.put_table(table) for number, table in contents.tables.items()}
    run = Run(
        **dict(seal.run),
        plan={},
        launch=Launch(origin="a seal").model_dump(mode="json"),
        status="completed",
        report={
            name: store.put(content, name.rpartition(".")[2])
            for name, content in contents.report.items()
        },
    )
    with site.ledger.transaction() as ledger:
        ledger.add([run])
        test_tables = _add_records(ledger, records, tables)
        facts = SealRecord(**dict(seal.provenance), content=seal.content, test_tables=test_tables)
        ledger.write(run.id, [facts])
        index_run(ledger, run.id)
        store.mark(run.id)  # Last, since a mark without its run would stop `assay prune`.


def _add_records(ledger: Transaction, text: bytes, tables: Mapping[int, str]) -> dict[str, str]:
    """As they were written, not as today's models would. Returns each dataset's test table."""
    test_tables, number = {}, 0
    for batch in batches(io.BytesIO(text)):
        rows = []
        for body in map(json.loads, batch):
            number += 1
            envelope = Envelope(**{name: body.pop(name) for name in Envelope.model_fields})
            if (kind := body["record_type"]) in REBUILT:
                body[REBUILT[kind]] = tables[number]
            elif number in tables:
                test_tables[body["dataset"]] = tables[number]
            rows.append(envelope.model_dump(exclude={"tags"}) | {"record_type": kind, "body": body})
        ledger.execute(insert(StoredRecord), rows)
    return test_tables
