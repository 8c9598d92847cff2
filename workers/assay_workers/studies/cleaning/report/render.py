"""The files of a cleaning run's report. Only the page may hold a row's text."""

import base64
import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from assay_shared.cleaning.results import Results
from assay_workers.report.markdown import escaped, section
from assay_workers.report.of_run import failures
from assay_workers.report.rendering import report_files
from assay_workers.studies.cleaning.report import (
    audit_tables,
    naming,
    privacy_tables,
    prose,
    tables,
)
from assay_workers.studies.cleaning.report.changed_rows import ChangedRows
from assay_workers.studies.cleaning.report.privacy_plot import privacy_plots

_TEMPLATES = Path(__file__).parent / "templates"


def render(results: Results, changed: Iterable[ChangedRows] = ()) -> dict[str, bytes]:
    script = (_TEMPLATES / "cleaning.js").read_text("utf-8")
    return report_files(
        results,
        _blocks(results),
        _TEMPLATES / "cleaning.html",
        alerts=prose.alerts(results),
        method=prose.method(results),
        provenance=prose.provenance(results),
        changed=[
            {
                "title": one.title,
                "total": one.total,
                "columns": one.rows.columns,
                "rows": one.rows.rows(),
            }
            for one in changed
        ],
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        naming=naming,
        prose=prose,
        tables=tables,
        audit_tables=audit_tables,
        privacy_tables=privacy_tables,
        privacy_plots=privacy_plots,
    )


def _blocks(results: Results) -> Iterator[str]:
    if results.headlines:
        yield "## Verdicts"
        yield "\n".join(
            f"- **{one.verdict}**: {escaped(' '.join([one.sentence, *one.caveats]))}"
            for one in results.headlines
        )
    leading = (failures, privacy_tables.leaks, tables.summary, tables.comparisons)
    for make in (*leading, tables.leakage, tables.scores):
        yield from section(make(results))
    audited = (*audit_tables.leading(results), *audit_tables.details(results))
    for table in (*privacy_tables.details(results), *audited, tables.datasets(results)):
        yield from section(table)
    for dataset in results.datasets:
        yield from (f"On {escaped(dataset.name)}: {escaped(note)}" for note in dataset.notes)
    for table in (tables.versions(results), *tables.hygiene(results), tables.mcnemar(results)):
        yield from section(table)
