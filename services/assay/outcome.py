"""What a run found, brought from the ledger and the store into its output folder."""

import json
from dataclasses import dataclass
from pathlib import Path

from assay.display import outcome_html, outcome_text
from assay.output import MEASUREMENTS, OutputFolder
from assay_shared.errors import AssayError
from assay_shared.records import Envelope
from assay_shared.results import Results
from assay_workers.execution.site import Site


@dataclass(frozen=True, repr=False)
class Outcome:
    """A run that has ended."""

    results: Results
    folder: Path

    @property
    def ok(self) -> bool:
        """No unit failed, and neither did the gate."""
        gate = self.results.gate
        return self.results.status == "completed" and (gate is None or gate.passed)

    def __repr__(self) -> str:
        return outcome_text(self.results, self._closing_lines())

    def _repr_html_(self) -> str:
        return outcome_html(self.results, self._closing_lines())

    def _closing_lines(self) -> list[str]:
        return [f"Report: {self.folder / 'report.html'}"]


def collect(site: Site, run_id: str, folder: OutputFolder) -> Outcome:
    with site.ledger.transaction() as ledger:
        run, records = ledger.run(run_id), ledger.records(run_id)
    if run.error:
        raise AssayError(f"Run {run.id} failed. {run.error}")
    lines = []
    for record in records:
        envelope = Envelope(
            schema_version=record.schema_version, run_id=run.id, tags=run.tags, time=record.time
        )
        lines.append(json.dumps(envelope.model_dump(mode="json") | record.body) + "\n")
    files = {name: site.store.get(artifact) for name, artifact in run.report.items()}
    results = Results.model_validate_json(files["results.json"])
    for name in results.review_files:
        if not folder.may_write(name):  # It holds the answers that were asked for.
            del files[name]
    folder.write([*files.items(), (MEASUREMENTS, "".join(lines).encode())])
    return Outcome(results, folder.path)
