"""The `assay` command."""

import logging
import os
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from assay import terminal
from assay.commands.compare import compare
from assay.commands.export import export
from assay.commands.fleet import doctor, down, up, worker
from assay.commands.flower import flower
from assay.commands.options import BAD_INPUT, FAILED
from assay.commands.own_file import check, clean
from assay.commands.prune import prune
from assay.commands.publish import publish
from assay.commands.runs import cancel, report, resume, runs, status
from assay.commands.sealing import import_, seal
from assay.commands.serve import serve
from assay.commands.starting import init, schema
from assay.commands.submit import rows, submit
from assay.commands.sweep import sweep
from assay_shared.errors import AssayError, InputError, ServiceError
from assay_shared.garbage import collect_seldom

app = typer.Typer(
    help="Did a change to your training data make the model better, and is the difference real?",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
fleet = typer.Typer(
    help="Start or stop a fleet on this machine.", no_args_is_help=True, rich_markup_mode=None
)
app.add_typer(fleet, name="fleet")

_RUNNING = (init, schema, check, clean, submit, sweep, runs, status, resume, cancel)
_READING = (report, rows, compare, export, serve, publish, seal)
_OPERATING = (prune, doctor, worker, flower)
_COMMANDS: dict[typer.Typer, Sequence[Callable[..., None]]] = {
    app: (*_RUNNING, *_READING, import_, *_OPERATING),
    fleet: (up, down),
}
for group, commands in _COMMANDS.items():
    for command in commands:
        group.command(command.__name__.rstrip("_"))(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"assay {version('assay-bench')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print Assay's version.")
    ] = False,
) -> None:
    """Those that come before a command."""


def main() -> None:
    collect_seldom()
    # Units are the parallelism. BLAS's own threads would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if logging.lastResort:
        logging.lastResort.setFormatter(terminal.InertFormatter())
    try:
        app()
    except AssayError as error:
        terminal.say(f"Error: {error}", style="red", to_stderr=True)
        sys.exit(BAD_INPUT if isinstance(error, InputError | ServiceError) else FAILED)
    except SystemExit as ending:
        # Python would wait for abandoned units, whose kernels cannot be interrupted.
        if any(thread.name.startswith("assay") for thread in threading.enumerate()):
            sys.stdout.flush()
            os._exit(int(ending.code or 0))
        raise
