"""The `assay` command. Each command imports what it needs, so that `--help` is instant."""

import atexit
import gc
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import assay
from assay import terminal
from assay_shared.errors import AssayError, InputError, ServiceError
from assay_shared.extras import require

if TYPE_CHECKING:
    from assay.fleet.local import LocalFleet

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130

app = typer.Typer(
    help="Did a change to your training data make the model better, and is the difference real?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
fleet = typer.Typer(
    help="Start or stop a fleet on this machine.", no_args_is_help=True, rich_markup_mode=None
)
app.add_typer(fleet, name="fleet")

File = Annotated[
    str, typer.Argument(metavar="FILE", help="A table of texts and labels: a path or a URL.")
]
Text = Annotated[
    list[str] | None,
    typer.Option(metavar="COL", help="The text column. Repeat it to join several."),
]
Label = Annotated[str | None, typer.Option(metavar="COL", help="The label column.")]
Id = Annotated[
    str | None, typer.Option(metavar="COL", help="Your key for a row, carried into row files.")
]
SingleLabel = Annotated[
    bool, typer.Option("--single-label", help="Take a label such as 'a, b' for one class.")
]
Output = Annotated[
    Path | None, typer.Option(metavar="DIR", help="[default: a new folder in assay-output]")
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace the files that Assay wrote in DIR.")
]
FleetFolder = Annotated[
    Path, typer.Option(metavar="DIR", help="Where its data, logs and settings are kept.")
]


@app.command()
def check(
    file: File,
    text: Text = None,
    label: Label = None,
    id: Id = None,
    group: Annotated[
        str | None, typer.Option(metavar="COL", help="Hold out whole groups, such as customers.")
    ] = None,
    time: Annotated[
        str | None, typer.Option(metavar="COL", help="Hold out the latest rows.")
    ] = None,
    single_label: SingleLabel = False,
    test: Annotated[
        str | None, typer.Option(metavar="FILE", help="Test on these rows, and hold none out.")
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="FILE", help="Judge this version of FILE, not a cleaner.")
    ] = None,
    reviewed: Annotated[
        str | None, typer.Option(metavar="FILE", help="A review.csv that you have filled in.")
    ] = None,
    output: Output = None,
    overwrite: Overwrite = False,
    row_text: Annotated[bool, typer.Option(help="Leave it out of the report, for sharing.")] = True,
) -> None:
    """Profile a file, clean it, and say whether to use the result."""
    with terminal.progress_bar() as on_progress:
        checked = assay.check(
            file,
            text=text or (),
            label=label,
            id=id,
            group=group,
            time=time,
            single_label=single_label,
            test=test,
            against=against,
            reviewed=reviewed,
            output=output,
            overwrite=overwrite,
            row_text=row_text,
            on_progress=on_progress,
        )
    terminal.show_check(checked)
    raise typer.Exit(0 if checked.ok else FAILED)


@app.command()
def clean(
    file: File,
    output: Annotated[str, typer.Option(metavar="FILE", help="Its name implies its format.")],
    text: Text = None,
    label: Label = None,
    id: Id = None,
    cleaner: Annotated[
        str, typer.Option(metavar="NAME", help="'none' only converts.")
    ] = "evidence",
    single_label: SingleLabel = False,
) -> None:
    """Write a file's kept rows, and beside them what was changed."""
    from assay.cleaning import changes_file
    from assay_workers.files.storage import shown

    cleaned = assay.clean(
        file,
        output,
        text=text or (),
        label=label,
        id=id,
        cleaner=cleaner,
        single_label=single_label,
    )
    written = [output] if cleaner == "none" else [output, changes_file(output)]
    terminal.say(repr(cleaned), f"Wrote {' and '.join(map(shown, written))}.")


@app.command()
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


@app.command()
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


@app.command()
def worker(
    pool: Literal["cpu", "gpu", "audit"] = "cpu",
    concurrency: Annotated[
        int | None, typer.Option(min=1, help="[default: a process a core; 1 for gpu]")
    ] = None,
) -> None:
    """Take a pool's units from the fleet."""
    from assay.fleet.worker import run_worker

    run_worker(pool, concurrency)


@fleet.command()
def up(
    folder: FleetFolder = Path(".fleet"), workers: Annotated[int, typer.Option(min=1)] = 1
) -> None:
    """Start Redis, Postgres, workers and Flower, on loopback."""
    local = _local_fleet(folder)
    flower = local.start(workers)
    terminal.say(
        f"The fleet is up. Flower: {flower}",
        f"`make submit` now uses it. In a shell: . {local.settings_file}",
    )


@fleet.command()
def down(folder: FleetFolder = Path(".fleet")) -> None:
    """Stop it. Its ledger and artifacts are kept for the next start."""
    terminal.say(
        "The fleet has stopped." if _local_fleet(folder).stop() else "No fleet was running."
    )


def _local_fleet(folder: Path) -> "LocalFleet":
    require("fleet", "A fleet")

    from assay.fleet.local import LocalFleet

    return LocalFleet(folder)


def main() -> None:
    # Most objects here are the libraries' own and live to the end. Searching them for cycles,
    # while they are imported and again at exit, would take a fifth of a small run.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    # Units are the parallelism. BLAS's own threads would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app()
    except AssayError as error:
        terminal.say(f"Error: {error}", style="red", to_stderr=True)
        sys.exit(BAD_INPUT if isinstance(error, InputError | ServiceError) else FAILED)
    except SystemExit as ending:
        if ending.code == INTERRUPTED:
            os._exit(INTERRUPTED)  # Python would wait for kernels, which cannot be interrupted.
        raise
