"""What a run found, brought from the ledger and the store into its output folder."""

import logging
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from assay.output.folder import MEASUREMENTS, TRACE, OutputFolder
from assay.output.measurements import ledger_lines
from assay.output.notebook import html_table, paragraphs
from assay.seals.identity import seal_record
from assay.studies.front import front
from assay.tables.export import table_files, write_tables
from assay_shared.cleaning.results import Results
from assay_shared.errors import AssayError, InputError
from assay_shared.ledger.tables import Run
from assay_shared.records import parse_record
from assay_shared.results import PAGE, BaseResults
from assay_workers.execution.site import Site

_CALLS = ("usage", "batch")
_log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Outcome[Found: BaseResults = Results]:
    """A run that has ended. `results` is its results.json, whose shape depends on its study."""

    results: Found
    folder: Path
    study: str = field(default="cleaning", kw_only=True)

    @property
    def ok(self) -> bool:
        """No unit failed, and neither did the gate."""
        return self.results.status == "completed" and front(self.study).meets_gate(self.results)

    def __repr__(self) -> str:
        findings, _ = front(self.study).summary(self.results)
        return "\n".join([*findings, *self._closing_lines()])

    def _repr_html_(self) -> str:
        findings, scores = front(self.study).summary(self.results)
        return paragraphs(findings) + html_table(scores) + paragraphs(self._closing_lines())

    def _closing_lines(self) -> list[str]:
        return [f"Report: {self.folder / PAGE}"]


def collect(site: Site, run_id: str, folder: OutputFolder) -> Outcome[Any]:
    with site.ledger.transaction() as ledger:
        run = ledger.run(run_id)
        # An imported run names batch files and a trace that stayed where it ran.
        kinds = () if seal_record(ledger, run_id) else _CALLS
        calls = [one.body for kind in kinds for one in ledger.records(run_id, kind)]
    if run.error:
        raise AssayError(f"Run {run.id} failed. {run.error}")
    study, stored = front(run.study), dict(run.report)
    files: dict[str, bytes] = {}
    results = study.results_of(run, site.store)
    for name in study.files_to_fill_in(results):
        if not folder.may_write(name):  # It holds the answers that were asked for.
            stored.pop(name, None)
    if calls:
        from assay_workers.language_models.outputs import batch_files, trace

        records = list(map(parse_record, calls))
        files |= batch_files(records, site.store)
        if traced := trace(records, site.store):
            files[TRACE] = traced
    # An earlier run's prompts or products must not go along unnoticed with this run's report.
    outdated = (TRACE, "batches/", *(() if folder.holds_run(run_id) else study.products))
    folder.delete(name for name in folder.written() if name.startswith(outdated))
    lines = list(ledger_lines(site.ledger, run))
    in_turn = ((name, site.store.get(artifact)) for name, artifact in stored.items())
    folder.write(chain(in_turn, files.items(), [(MEASUREMENTS, b"".join(lines))]))
    _renew_tables(site, run, lines, OutputFolder(folder.path / "tables"))
    return Outcome(results, folder.path, study=run.study)


def _renew_tables(site: Site, run: Run, lines: list[bytes], folder: OutputFolder) -> None:
    """An earlier run's never stay beside this report, and the run stands without its own."""
    try:
        folder.delete(table_files())
        if run.policy.get("tables", True):
            write_tables(lines, f"Run {run.id}", folder, store=site.store)
    except (InputError, OSError) as error:
        _log.warning("No tables were written; `assay export %s` can do that. %s", run.id, error)
