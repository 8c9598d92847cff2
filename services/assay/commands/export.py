"""The command that writes records as tables."""

import os
from typing import Annotated, Literal

import typer

from assay import terminal
from assay.commands.options import Overwrite, RequiredOutput
from assay_shared.paths import expanded, local_folder


def export(
    source: Annotated[
        str,
        typer.Argument(
            metavar="RUN_OR_JSONL",
            help="A run's id, or enough of its end; 'last'; a measurements.jsonl, or its folder.",
        ),
    ],
    output: RequiredOutput,
    format: Annotated[
        Literal["csv", "jsonl", "parquet"], typer.Option(help="Of the files.")
    ] = "parquet",
    overwrite: Overwrite = False,
) -> None:
    """Write a run's records as flat tables, with summaries."""
    from assay.output.folder import MEASUREMENTS, OutputFolder
    from assay.output.measurements import file_lines, ledger_lines
    from assay.runs.managing import opened
    from assay.tables.export import write_tables

    folder = OutputFolder(local_folder(output))
    folder.require_free(overwrite=overwrite)
    path = expanded(source)
    # No run's id has a dot or a slash.
    if "." in source or "/" in source or os.path.lexists(path):
        file = path / MEASUREMENTS if os.path.lexists(path / MEASUREMENTS) else path
        rows = write_tables(file_lines(file), source, folder, format)
    else:
        with opened(source) as (site, run):
            lines = ledger_lines(site.ledger, run)
            rows = write_tables(lines, f"Run {run.id}", folder, format, site.store)
    filled = [[f"{name}.{format}", f"{count:,}"] for name, count in rows.items() if count]
    terminal.show_table(["table", "rows"], filled, names=1)
    terminal.say(f"Wrote them to {output}, with the empty tables and manifest.json.")
