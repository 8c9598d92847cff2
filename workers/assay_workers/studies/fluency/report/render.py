"""The pages of a fluency run's report. None holds a text of the corpus or of a panel."""

from collections.abc import Iterator
from pathlib import Path

from assay_shared.fluency.results import FluencyResults
from assay_workers.report.markdown import escaped, section
from assay_workers.report.of_run import failures
from assay_workers.report.rendering import report_files
from assay_workers.studies.fluency.report import making, measuring, prose


def render(results: FluencyResults) -> dict[str, bytes]:
    return report_files(
        results,
        _blocks(results),
        Path(__file__).parent / "templates" / "fluency.html",
        alerts=prose.alerts(results),
        method=prose.method(results),
        provenance=making.provenance(results),
        prose=prose,
        making=making,
        measuring=measuring,
    )


def _blocks(results: FluencyResults) -> Iterator[str]:
    yield from map(escaped, prose.findings(results))
    tables = [failures(results)]
    for panel in prose.panels(results):
        tables += [measuring.figures(results, panel), measuring.differences(results, panel)]
    tables += [measuring.speed(results), measuring.ranking(results), measuring.datasets(results)]
    for table in (*tables, *making.tables(results)):
        yield from section(table)
