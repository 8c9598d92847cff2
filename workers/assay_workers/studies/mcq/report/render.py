"""REPORT.md and report.html of an mcq run. Neither holds a question's or a reply's text."""

from collections.abc import Iterator
from pathlib import Path

from assay_shared.mcq_results import McqResults
from assay_workers.report.markdown import _section, _text
from assay_workers.report.page import templates
from assay_workers.report.plots import Axis
from assay_workers.studies.mcq.report import prose, tables


def render_markdown(results: McqResults) -> str:
    return "\n\n".join(_blocks(results)) + "\n"


def _blocks(results: McqResults) -> Iterator[str]:
    yield f"# {_text(results.suite)}"
    yield from (f"> {_text(alert)}" for alert in prose.alerts(results))
    for make in (
        tables.failures,
        tables.scores,
        tables.macro_average,
        tables.comparisons,
        tables.thinking,
        tables.references,
        tables.position_bias,
        tables.spending,
        tables.datasets,
    ):
        yield from _section(make(results))
    for dataset in results.datasets:
        yield from (f"On {_text(dataset.name)}: {_text(note)}" for note in dataset.notes)
    yield "## Method"
    yield from map(_text, prose.method(results))
    yield from _section(tables.provenance(results))


def render_page(results: McqResults) -> str:
    page = templates(Path(__file__).parent / "templates").get_template("mcq.html")
    return page.render(results=results, prose=prose, tables=tables, Axis=Axis)
