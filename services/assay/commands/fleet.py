"""Commands that run a fleet."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from assay import terminal
from assay.commands.options import FAILED, Json
from assay_shared.extras import require

if TYPE_CHECKING:
    from assay.fleet.local import LocalFleet

FleetFolder = Annotated[
    Path, typer.Option(metavar="DIR", help="Where its data, logs and settings are kept.")
]


def worker(
    pool: Annotated[
        Literal["cpu", "gpu", "audit"], typer.Option(help="Whose units to take.")
    ] = "cpu",
    concurrency: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, help="Processes. [default: one a core, or a GPU; 4 for audit]"
        ),
    ] = None,
    gpus_per_worker: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="For models too large for one GPU.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Start none; fail unless one is alive on this host.")
    ] = False,
) -> None:
    """Take a pool's units from the fleet."""
    from assay.fleet.worker import require_live_worker, run_worker

    if check:
        require_live_worker(pool)
    else:
        run_worker(pool, concurrency, gpus_per_worker)


def doctor(json: Json = False) -> None:
    """Check the broker, the database, the store and the workers."""
    from pydantic_core import to_json

    from assay.doctor import examine

    findings = examine()
    if json:
        print(to_json(findings, indent=1).decode())
    else:
        rows = [[one.subject, one.grade, one.detail] for one in findings]
        terminal.show_table(["what", "state", "detail"], rows, names=3)
    raise typer.Exit(FAILED if any(one.grade == "problem" for one in findings) else 0)


def up(
    folder: FleetFolder = Path(".fleet"),
    workers: Annotated[
        int, typer.Option(metavar="N", min=1, help="How many for the cpu pool.")
    ] = 1,
) -> None:
    """Start Redis, Postgres, workers, Flower and the dashboard, on loopback."""
    local = _local_fleet(folder)
    addresses = local.start(workers)
    terminal.say(
        "The fleet is up.",
        *addresses,
        f"To use it in a shell: . {local.settings_file}",
    )


def down(folder: FleetFolder = Path(".fleet")) -> None:
    """Stop the fleet, and keep its ledger and artifacts for the next start."""
    terminal.say(
        "The fleet has stopped." if _local_fleet(folder).stop() else "No fleet was running."
    )


def _local_fleet(folder: Path) -> LocalFleet:
    require("fleet", "A fleet")

    from assay.fleet.local import LocalFleet

    return LocalFleet(folder)
