"""report.html: one file that works offline. Its policy allows its own script and no request."""

import base64
import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from assay_shared.cleaning.results import Results
from assay_workers.report import audit_tables, formats, privacy_tables, prose, tables
from assay_workers.report.changed_rows import ChangedRows
from assay_workers.report.plots import Axis
from assay_workers.report.privacy_plot import privacy_plots

if TYPE_CHECKING:
    import jinja2

_TEMPLATES = Path(__file__).parent / "templates"


def templates(*folders: Path) -> "jinja2.Environment":
    """Those in the folders, and the report's own, whose macros and style all pages share."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, _TEMPLATES]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["formats"] = formats
    return environment


def render_page(results: Results, changed: Iterable[ChangedRows]) -> str:
    script = (_TEMPLATES / "report.js").read_text("utf-8")
    return (
        templates()
        .get_template("report.html")
        .render(
            results=results,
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
            prose=prose,
            tables=tables,
            audit_tables=audit_tables,
            privacy_tables=privacy_tables,
            privacy_plots=privacy_plots,
            axis_around=Axis.around,
        )
    )
