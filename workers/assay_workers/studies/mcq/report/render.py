"""The files of an mcq run's report. None holds a question's or a reply's text."""

from collections.abc import Iterator
from pathlib import Path

from assay_shared.mcq.results import McqResults
from assay_workers.report.markdown import escaped, section
from assay_workers.report.of_run import failures
from assay_workers.report.rendering import report_files
from assay_workers.studies.mcq.report import prose, tables


def render(results: McqResults) -> dict[str, bytes]:
    return report_files(
        results,
        _blocks(results),
        Path(__file__).parent / "templates" / "mcq.html",
        alerts=prose.alerts(results),
        method=prose.method(results),
        provenance=tables.provenance(results),
        prose=prose,
        tables=tables,
    )


def _blocks(results: McqResults) -> Iterator[str]:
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
