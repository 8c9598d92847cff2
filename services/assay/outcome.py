"""What a run found, brought from the ledger and the store into its output folder."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic

from typing_extensions import TypeVar

from assay.display import html_table, paragraphs
from assay.fronts.front import front
from assay.output import MEASUREMENTS, TRACE, OutputFolder
from assay_shared.errors import AssayError
from assay_shared.records import Envelope, parse_record
from assay_shared.results import Results
from assay_workers.execution.site import Site

if TYPE_CHECKING:
    from assay_shared.mcq_results import McqResults

_CALLS = ("usage", "batch")

Found = TypeVar("Found", bound="Results | McqResults", default=Results)


@dataclass(frozen=True, repr=False)
class Outcome(Generic[Found]):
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
        return [f"Report: {self.folder / 'report.html'}"]


def collect(site: Site, run_id: str, folder: OutputFolder) -> Outcome[Any]:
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
    results = front(run.study).results.model_validate_json(files["results.json"])
    for name in front(run.study).files_to_fill_in(results):
        if not folder.may_write(name):  # It holds the answers that were asked for.
            del files[name]
    if calls := [parse_record(one.body) for one in records if one.record_type in _CALLS]:
        from assay_workers.language_models.outputs import batch_files, trace

        files |= batch_files(calls, site.store)
        if traced := trace(calls, site.store):
            files[TRACE] = traced
    folder.write([*files.items(), (MEASUREMENTS, "".join(lines).encode())])
    return Outcome(results, folder.path, study=run.study)
