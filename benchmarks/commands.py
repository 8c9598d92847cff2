"""The commands that read or manage runs, on a usual run and on one with ten times the fits.

Each stands beside a process that only imports the libraries with which a ledger is read.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import yaml

from benchmarks.data import scratch
from benchmarks.figures import Figure, timed
from benchmarks.processes import local_fleet, run_here, write_suite
from benchmarks.shapes import noisy_file

_IMPORTS = [sys.executable, "-c", "import polars, pydantic_settings, sqlmodel, typer"]
_FITS_A_SEED = 12


def measure() -> Iterator[Figure]:
    floor, _ = timed(lambda: subprocess.run(_IMPORTS, check=True), repeats=5)
    yield Figure("importing polars, pydantic, SQLModel and typer", floor, "s")
    file, folder = noisy_file(3_000), scratch()

    def figures(place: str) -> Iterator[Figure]:
        for seeds in (10, 100):
            for name, seconds in _commands(file, seeds):
                run = f"{place}, {seeds * _FITS_A_SEED:,} fits"
                yield Figure(f"assay {name}: {run}", seconds, "s", f"{seconds / floor:.1f} x that")

    with patch.dict(os.environ, ASSAY_HOME=str(scratch()), ASSAY_WANDB_MODE="offline"):
        yield Figure("assay init", run_here("init", scratch()), "s")
        yield from figures("embedded")
        with local_fleet(folder, workers=2):
            yield from figures("on a fleet")
    shutil.rmtree((folder / "postgres").resolve())


def _commands(file: Path, seeds: int) -> Iterator[tuple[str, float]]:
    suite = write_suite(
        datasets=[{"name": "rows", "train": str(file)}],
        defects=["none", "classic"],
        cleaners=["keep_first", "majority"],
        seeds=seeds,
    )
    sweep, seal = suite.with_name("sweep.yaml"), scratch() / "seal"
    settings = {"probes.bag.epochs": [5, 6]}
    sweep.write_text(yaml.safe_dump({"sweep": "s", "base": suite.name, "parameters": settings}))
    words: dict[str, tuple[object, ...]] = {
        "submit --dry-run": (suite,),
        "submit": (suite, "--output", scratch()),
        "submit --overwrite": (suite, "--output", scratch()),
        "runs": (),
        "status": ("last",),
        "resume": ("last",),
        "report": ("last", "--output", scratch()),
        "rows": ("last", "--output", scratch()),
        "compare": ("last", "last", "--only-a", "cleaner=none", "--only-b", "cleaner=majority"),
        "export": ("last", "--output", scratch()),
        "publish": ("last", "--output", scratch()),
        "seal": ("last", "--output", seal),
        "sweep": (sweep, "--output", scratch()),
        "prune": (),
        "doctor": (),
    }
    for name, arguments in words.items():
        yield name.replace(" --overwrite", ", unchanged"), run_here(*name.split(), *arguments)
    elsewhere = dict.fromkeys(("ASSAY_BROKER_URL", "ASSAY_DATABASE_URL", "ASSAY_ARTIFACTS_URL"), "")
    with patch.dict(os.environ, elsewhere, ASSAY_HOME=str(scratch())):
        seconds = run_here("import", seal)
    yield "import", seconds
