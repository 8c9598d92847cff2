"""Commands that run a suite and write what it found."""

from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from assay import terminal
from assay.commands.options import FAILED, Output, Overwrite, RequiredOutput, RunId

if TYPE_CHECKING:
    from assay.output.outcome import Outcome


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
    detach: Annotated[
        bool, typer.Option("--detach", help="Start it, print its id, and do not wait.")
    ] = False,
    fail_fast: Annotated[
        bool, typer.Option("--fail-fast", help="Skip all that is left once a unit has failed.")
    ] = False,
    trace: Annotated[
        Literal["last_message", "all_messages"] | None,
        typer.Option(help="Keep prompts and replies, in a file that only you can read."),
    ] = None,
    no_tables: Annotated[
        bool, typer.Option("--no-tables", help="Leave out the output folder's tables/.")
    ] = False,
) -> None:
    """Run a suite, here or on the fleet, and write its report."""
    from assay.runs import submitting
    from assay_shared.suite import Policy

    if dry_run:
        preview = submitting.dry_run(suite, output=output, overwrite=overwrite)
        if json:
            print(preview.model_dump_json(indent=1))
        else:
            preview.show()
    elif detach:
        flags = Policy(fail_fast=fail_fast, trace=trace, tables=not no_tables)
        with submitting.created(suite, output, overwrite, flags) as (coordinator, site):
            coordinator.detach(site)
        run_id = coordinator.run_id
        print(dumps({"run_id": run_id}) if json else run_id)
        advice = f"`assay status {run_id}` follows it, and `assay report {run_id}` has its report."
        terminal.say(advice, style="dim", to_stderr=True)
    else:
        with terminal.progress_bar() as on_progress:
            outcome = submitting.submit(
                suite,
                output=output,
                overwrite=overwrite,
                fail_fast=fail_fast,
                trace=trace,
                tables=not no_tables,
                on_progress=on_progress,
            )
        show(outcome, json)


def show(outcome: Outcome[Any], json: bool) -> None:
    if json:
        print(outcome.results.model_dump_json(indent=1))
    else:
        terminal.show_outcome(outcome)
    raise typer.Exit(0 if outcome.ok else FAILED)


def rows(
    run: RunId,
    output: RequiredOutput,
    format: Annotated[
        Literal["csv", "jsonl", "parquet"], typer.Option(help="Of the files.")
    ] = "csv",
    seed: Annotated[int | None, typer.Option(metavar="N", help="Only this seed's rows.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write each arm's kept rows, changed rows and predictions."""
    from assay.output.row_files import write_row_files

    write_row_files(run, output, format, seed, overwrite=overwrite)
    terminal.say(f"Wrote the row files under {output}.")
