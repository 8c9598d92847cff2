"""Commands that carry a run from one ledger to another."""

import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from assay import terminal
from assay.commands.options import RunId


def seal(
    run: RunId = "last",
    output: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new folder. [default: RUN.seal]")
    ] = None,
    commit: Annotated[
        str | None,
        typer.Option(metavar="SHA", help="What produced the run. [default: git's HEAD here]"),
    ] = None,
) -> None:
    """Pack a run, without its text, for `assay import` elsewhere."""
    from assay.seals.sealing import seal_run

    path = seal_run(run, output, commit or _head())
    print(path)
    advice = f"Copy the folder, then: assay import {path.name}"
    terminal.say(advice, style="dim", to_stderr=True)


def import_(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="What `assay seal` wrote.")],
) -> None:
    """Check a sealed run, and add it to this ledger."""
    from assay.seals.importing import import_seal

    run_id, is_new = import_seal(folder)
    done = f"Imported run {run_id}." if is_new else f"The ledger already has run {run_id}."
    terminal.say(f"{done} `assay report {run_id}` shows its verdicts.")


def _head() -> str | None:
    with suppress(OSError, subprocess.CalledProcessError):
        command = ["git", "rev-parse", "--verify", "HEAD"]
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()
    return None
