"""The pages of a fluency run's report. None holds a text of the corpus or of a panel."""

from collections.abc import Iterator
from pathlib import Path

from assay_shared.fluency.results import FluencyResults
from assay_workers.report.markdown import escaped, section
from assay_workers.report.page import templates
from assay_workers.report.plots import Axis
from assay_workers.report.tables import failures
from assay_workers.studies.fluency.report import making, measuring, prose


def render(results: FluencyResults) -> dict[str, str]:
    page = templates(Path(__file__).parent / "templates").get_template("fluency.html")
    parts = {"prose": prose, "making": making, "measuring": measuring, "Axis": Axis}
    return {
        "results.json": results.model_dump_json(indent=1),
        "REPORT.md": "\n\n".join(_blocks(results)) + "\n",
        "report.html": page.render(results=results, failures=failures(results), **parts),
    }


def _blocks(results: FluencyResults) -> Iterator[str]:
    yield f"# {escaped(results.suite)}"
    yield from (f"> {escaped(alert)}" for alert in prose.alerts(results))
    yield from map(escaped, prose.findings(results))
    tables = [failures(results)]
    for panel in prose.panels(results):
        tables += [measuring.figures(results, panel), measuring.differences(results, panel)]
    tables += [measuring.speed(results), measuring.ranking(results), measuring.datasets(results)]
    for table in (*tables, *making.tables(results)):
        yield from section(table)
    yield "## Method"
    yield from map(escaped, prose.method(results))
    yield from section(making.provenance(results))
