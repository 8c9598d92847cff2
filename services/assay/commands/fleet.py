"""Commands that run a fleet."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from assay import terminal
from assay_shared.extras import require

if TYPE_CHECKING:
    from assay.fleet.local import LocalFleet

FleetFolder = Annotated[
    Path, typer.Option(metavar="DIR", help="Where its data, logs and settings are kept.")
]


def worker(
    pool: Literal["cpu", "gpu", "audit"] = "cpu",
    concurrency: Annotated[
        int | None, typer.Option(min=1, help="[default: a process a core; 1 for gpu]")
    ] = None,
) -> None:
    """Take a pool's units from the fleet."""
    from assay.fleet.worker import run_worker

    run_worker(pool, concurrency)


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


def down(folder: FleetFolder = Path(".fleet")) -> None:
    """Stop it. Its ledger and artifacts are kept for the next start."""
    terminal.say(
        "The fleet has stopped." if _local_fleet(folder).stop() else "No fleet was running."
    )


def _local_fleet(folder: Path) -> "LocalFleet":
    require("fleet", "A fleet")

    from assay.fleet.local import LocalFleet

    return LocalFleet(folder)
