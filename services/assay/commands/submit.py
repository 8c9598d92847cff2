"""Commands that run a suite and write what it found."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import assay
from assay import terminal
from assay.commands.options import FAILED, Output, Overwrite


def submit(
    suite: Annotated[
        Path, typer.Argument(metavar="SUITE", help="A YAML file that says what to measure.")
    ],
    output: Output = None,
    overwrite: Overwrite = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check it and print the plan. Write nothing.")
    ] = False,
    json: Annotated[
        bool, typer.Option("--json", help="Print the results, or the plan, as JSON.")
    ] = False,
) -> None:
    """Run a suite, here or on the fleet, and write its report."""
    if dry_run:
        from assay import submitting

        preview = submitting.dry_run(suite, output=output, overwrite=overwrite)
        if json:
            print(preview.model_dump_json(indent=1))
        else:
            terminal.show_preview(preview)
        return
    with terminal.progress_bar() as on_progress:
        outcome = assay.submit(suite, output=output, overwrite=overwrite, on_progress=on_progress)
    if json:
        print(outcome.results.model_dump_json(indent=1))
    else:
        terminal.show_outcome(outcome)
    raise typer.Exit(0 if outcome.ok else FAILED)


def rows(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A run's id.")],
    output: Annotated[Path, typer.Option(metavar="DIR")],
    format: Literal["csv", "jsonl", "parquet"] = "csv",
    seed: Annotated[int | None, typer.Option(help="[default: every seed]")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write each arm's kept rows, changed rows and predictions."""
    from assay.row_files import write_row_files

    write_row_files(run, output, format, seed, overwrite=overwrite)
    terminal.say(f"Wrote the row files under {output}.")
