"""Timing whole processes, running suites from an empty store, and the servers that some need."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import yaml

from assay.fleet.local import LocalFleet
from assay.fleet.processes import Processes
from assay.fleet.servers import start_postgres
from assay_shared.cleaning.results import Results
from benchmarks.data import scratch
from benchmarks.figures import timed

# Linux counts a child's memory from its parent's size at the fork, so a small parent goes between.
_LAUNCHER = (
    "import resource, subprocess, sys, time; start = time.perf_counter();"
    "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
    "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)
_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


class Usage(NamedTuple):
    seconds: float
    gigabytes: float


def run_module(module: str, *arguments: object, repeats: int = 1, **settings: str) -> Usage:
    """The fastest of several runs, each on this machine and from an empty store."""
    fleet = ("ASSAY_BROKER_URL", "ASSAY_DATABASE_URL", "ASSAY_ARTIFACTS_URL")
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, "-m", module, *map(str, arguments)]
    runs = []
    for _ in range(repeats):
        environment = (
            os.environ | dict.fromkeys(fleet, "") | {"ASSAY_HOME": str(scratch())} | settings
        )
        seconds, peak = subprocess.check_output(command, env=environment, text=True).split()
        runs.append(Usage(float(seconds), int(peak) * _MAXRSS_BYTES / 1e9))
    return min(runs)


def run_here(*words: object) -> float:
    """The seconds of an `assay` command, on the ledger and the fleet that the environment names."""
    command = [sys.executable, "-m", "assay", *map(str, words)]
    return timed(lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True))[0]


@contextmanager
def local_fleet(folder: Path, workers: int) -> Iterator[None]:
    """Each worker has one process, with one thread."""
    fleet = LocalFleet(folder)
    with patch.dict(os.environ, ASSAY_THREADS=str(workers)):
        fleet.start(workers)
        try:
            words = shlex.split(fleet.settings_file.read_text())
            for name, _, value in (word.partition("=") for word in words[1::2]):
                os.environ[name] = value
            yield
        finally:
            fleet.stop()


@contextmanager
def postgres() -> Iterator[str]:
    """The address of a new server, which is removed afterwards."""
    processes = Processes(folder := scratch())
    try:
        yield start_postgres(processes, folder, "benchmark")
    finally:
        processes.stop()
        shutil.rmtree((folder / "postgres").resolve())


def write_suite(**keys: Any) -> Path:
    path = scratch() / "suite.yaml"
    path.write_text(yaml.safe_dump({"suite": "benchmark", **keys}))
    return path


def submit(suite: Path, repeats: int = 1, **settings: str) -> tuple[Usage, Results]:
    output = scratch()
    usage = run_module(
        "assay", "submit", suite, "--output", output, "--overwrite", repeats=repeats, **settings
    )
    return usage, Results.model_validate_json((output / "results.json").read_bytes())
