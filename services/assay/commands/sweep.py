"""The command that runs a suite under many settings."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from assay import terminal
from assay.commands.options import FAILED, Json, Output, Overwrite

if TYPE_CHECKING:
    from assay.sweeps.results import SweepResults


def sweep(
    file: Annotated[
        Path, typer.Argument(metavar="SWEEP", help="A YAML file with a base suite and parameters.")
    ],
    output: Output = None,
    overwrite: Overwrite = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check every setting and list them. Write nothing.")
    ] = False,
    json: Json = False,
) -> None:
    """Run a suite under many settings, and compare the runs."""
    from assay.sweeps import running

    if dry_run:
        preview = running.dry_run(file, output=output, overwrite=overwrite)
        if json:
            print(preview.model_dump_json(indent=1))
        else:
            preview.show()
        return
    with terminal.progress_bar() as on_progress:
        swept = running.sweep(file, output=output, overwrite=overwrite, on_progress=on_progress)
    if json:
        print(swept.results.model_dump_json(indent=1))
    else:
        _show(swept.results)
        terminal.say(f"Comparison: {swept.folder / running.PAGE}")
    raise typer.Exit(0 if swept.results.ok else FAILED)


def _show(results: SweepResults) -> None:
    from assay.sweeps import wording

    terminal.show_tables(wording.settings(results))
    for ranking in results.rankings:
        terminal.say(wording.finding(results, ranking), style="bold")
        terminal.show_tables(wording.places(results, ranking))
    if results.rankings:
        terminal.say(wording.method(results), style="dim")
    terminal.say(*wording.alerts(results), style="yellow")
