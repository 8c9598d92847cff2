"""The files of an mcq run's report. None holds a question's or a reply's text."""

from collections.abc import Iterator
from pathlib import Path

from assay_shared.mcq.results import McqResults
from assay_workers.report.markdown import escaped, section
from assay_workers.report.page import templates
from assay_workers.report.plots import Axis
from assay_workers.report.tables import failures
from assay_workers.studies.mcq.report import prose, tables


def render(results: McqResults) -> dict[str, str]:
    page = templates(Path(__file__).parent / "templates").get_template("mcq.html")
    return {
        "results.json": results.model_dump_json(indent=1),
        "REPORT.md": "\n\n".join(_blocks(results)) + "\n",
        "report.html": page.render(
            results=results, failures=failures(results), prose=prose, tables=tables, Axis=Axis
        ),
    }


def _blocks(results: McqResults) -> Iterator[str]:
    yield f"# {escaped(results.suite)}"
    yield from (f"> {escaped(alert)}" for alert in prose.alerts(results))
    for make in (
        failures,
        tables.scores,
        tables.macro_average,
        tables.comparisons,
        tables.thinking,
        tables.references,
        tables.position_bias,
        tables.spending,
        tables.datasets,
    ):
        yield from section(make(results))
    for dataset in results.datasets:
        yield from (f"On {escaped(dataset.name)}: {escaped(note)}" for note in dataset.notes)
    yield "## Method"
    yield from map(escaped, prose.method(results))
    yield from section(tables.provenance(results))
