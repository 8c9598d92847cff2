"""The command that frees space."""

from collections.abc import Sequence, Sized
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from assay import terminal

if TYPE_CHECKING:
    from assay_shared.storage import File

_MOST_DAYS = 36_500


def prune(
    older_than: Annotated[
        int | None,
        typer.Option(
            metavar="DAYS", min=0, max=_MOST_DAYS, help="Delete the runs older than this."
        ),
    ] = None,
    keep_last: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            help="Delete all runs but the newest N. With --older-than, those N stay however old.",
        ),
    ] = None,
    run: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Delete this run. May be repeated.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would be deleted, and delete nothing.")
    ] = False,
) -> None:
    """Delete the artifacts that no kept run needs.

    Every run is kept unless an option names it. Output folders are never touched.
    """
    from assay.runs import pruning
    from assay_shared.errors import listed
    from assay_shared.settings import Settings
    from assay_workers.execution.site import Site

    age = None if older_than is None else timedelta(days=older_than)
    with Site.opened(Settings.read()) as site:
        plan = pruning.plan_pruning(site, pruning.Retention(age, keep_last, run or ()))
        deleted = plan.doomed if dry_run else pruning.prune(site, plan)

    verb = "Would delete" if dry_run else "Deleted"
    terminal.say(f"{verb} {_count(plan.doomed_runs, 'run')} and {_amount(deleted)}.")
    if plan.doomed_runs:
        terminal.say(f"  {listed(sorted(plan.doomed_runs))}", style="dim")
    terminal.say(f"Keeping {_count(plan.kept_runs, 'run')} and {_amount(plan.kept)}.")
    if plan.spared:
        terminal.say(f"Also keeping {_amount(plan.spared)} in use within the last hour.")


def _count(things: Sized, noun: str) -> str:
    return f"{len(things):,} {noun}{'' if len(things) == 1 else 's'}"


def _amount(files: Sequence[File]) -> str:
    from rich.filesize import decimal

    return f"{_count(files, 'file')} ({decimal(sum(file.size for file in files))})"
