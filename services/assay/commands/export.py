"""The command that writes records as tables."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from assay import terminal
from assay.commands.options import Overwrite


def export(
    source: Annotated[
        str,
        typer.Argument(
            metavar="RUN_OR_JSONL",
            help="A run's id, or enough of its end; 'last'; or a measurements.jsonl.",
        ),
    ],
    output: Annotated[Path, typer.Option(metavar="DIR")],
    format: Literal["parquet", "csv", "jsonl"] = "parquet",
    overwrite: Overwrite = False,
) -> None:
    """Write a run's records as flat tables, with summaries."""
    from assay.output.folder import OutputFolder
    from assay.output.measurements import file_lines, ledger_lines
    from assay.runs.managing import opened
    from assay.tables.export import write_tables

    folder = OutputFolder(output.expanduser())
    folder.require_free(overwrite=overwrite)
    # No run's id has a dot or a slash.
    if "." in source or "/" in source or Path(source).is_file():
        rows = write_tables(file_lines(Path(source).expanduser()), source, folder, format)
    else:
        with opened(source) as (site, run):
            lines = ledger_lines(site.ledger, run)
            rows = write_tables(lines, f"Run {run.id}", folder, format, site.store)
    filled = [[f"{name}.{format}", f"{count:,}"] for name, count in rows.items() if count]
    terminal.show_table(["table", "rows"], filled, names=1)
    terminal.say(f"Wrote them to {output}, with the empty tables and manifest.json.")
