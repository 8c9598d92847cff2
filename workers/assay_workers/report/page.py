"""What all pages are made with: the reports', a sweep's and the dashboard's."""

from pathlib import Path
from typing import TYPE_CHECKING

from assay_workers.report import formats
from assay_workers.report.plots import Axis

if TYPE_CHECKING:
    import jinja2

_TEMPLATES = Path(__file__).parent / "templates"


def templates(*folders: Path) -> jinja2.Environment:
    """Those in the folders, and the report's own, whose macros and style all pages share."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, _TEMPLATES]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(formats=formats, Axis=Axis)
    return environment
