"""The three files of every study's report. They begin and end alike; the study fills the middle."""

from collections.abc import Iterable
from pathlib import Path

from assay_shared.results import MARKDOWN, PAGE, RESULTS, BaseResults
from assay_workers.report.markdown import escaped, section
from assay_workers.report.of_run import failures
from assay_workers.report.page import templates
from assay_workers.report.table import Table


def report_files(
    results: BaseResults,
    blocks: Iterable[str],
    template: Path,
    *,
    alerts: Iterable[str],
    method: Iterable[str],
    provenance: Table,
    **values: object,
) -> dict[str, bytes]:
    """The middle is `blocks` in the Markdown, and `template` with `values` on the page."""
    alerts, method = list(alerts), list(method)
    markdown = [
        f"# {escaped(results.suite)}",
        *(f"> {escaped(alert)}" for alert in alerts),
        *blocks,
        "## Method",
        *map(escaped, method),
        *section(provenance),
    ]
    frame = templates(template.parent).get_template("frame.html")
    page = frame.render(
        values,
        middle=template.name,
        results=results,
        alerts=alerts,
        failures=failures(results),
        method=method,
        provenance=provenance,
    )
    return {
        RESULTS: results.model_dump_json(indent=1).encode(),
        MARKDOWN: ("\n\n".join(markdown) + "\n").encode(),
        PAGE: page.encode(),
    }
