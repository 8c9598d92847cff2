"""Commands for runs that exist."""

from pathlib import Path
from typing import Annotated

import typer

from assay import terminal
from assay.commands.options import Json, Overwrite, RunId
from assay.commands.submit import show

Output = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where to write. [default: where it was submitted to]"),
]


def runs(
    limit: Annotated[int, typer.Option(metavar="N", min=1, max=10_000, help="How many.")] = 20,
    json: Json = False,
) -> None:
    """List the latest runs."""
    from pydantic_core import to_json

    from assay.commands import run_tables
    from assay.runs import managing

    found = managing.list_runs(limit)
    if json:
        print(to_json(found, indent=1).decode())
    else:
        run_tables.show_runs(found)


def status(run: RunId = "last", json: Json = False) -> None:
    """Show how far a run is, what holds it up, and its attempts."""
    from assay.commands import run_tables
    from assay.runs import managing

    standing = managing.status(run)
    if json:
        print(standing.model_dump_json(indent=1))
    else:
        run_tables.show_standing(standing)


def resume(
    run: RunId, output: Output = None, overwrite: Overwrite = False, json: Json = False
) -> None:
    """See a run to its end: keep what is done, and retry what failed."""
    from assay.runs import managing

    with terminal.progress_bar() as on_progress:
        outcome = managing.resume(run, output=output, overwrite=overwrite, on_progress=on_progress)
    show(outcome, json)


def report(
    run: RunId = "last", output: Output = None, overwrite: Overwrite = False, json: Json = False
) -> None:
    """Write a run's report, and print its verdicts."""
    from assay.runs import managing

    show(managing.report(run, output=output, overwrite=overwrite), json)


def cancel(run: RunId) -> None:
    """Stop a run. What is done is kept."""
    from assay.runs import managing

    terminal.say(managing.cancel(run))
