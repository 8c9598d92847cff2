"""Who moves a run on: a fleet's workers, or the one local process that holds the run's lock."""

import subprocess
import sys
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from assay_shared.errors import AssayError, ServiceError
from assay_shared.ledger.tables import Run
from assay_shared.settings import Settings
from assay_workers.execution import embedded
from assay_workers.execution.advance import advance
from assay_workers.execution.site import Site
from assay_workers.execution.timers import pause_after

_POLL_SECONDS = 0.05


def require_driver(*, on_fleet: bool) -> None:
    if on_fleet:
        from assay_workers.execution.celery_app import require_broker

        require_broker()


def drive(site: Site, settings: Settings, run: Run) -> Generator[None]:
    """Yields a few times a second. If another process has the run, this one stands by."""
    if run.on_fleet:
        hand_over(site, settings, run)
        yield from _ticks()
    lock = _lock(settings, run.id)
    for _ in _ticks():
        with suppress(Timeout), lock:
            yield from embedded.drive(site, run.id, settings.cores())
        yield


def hand_over(site: Site, settings: Settings, run: Run) -> None:
    if run.on_fleet:
        from assay_workers.execution.celery_app import send

        with suppress(ServiceError):  # The workers' timers would make up for it.
            advance(site, run.id, send)
        return
    log = log_file(settings, run.id)
    with log.open("ab") as file:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "assay", "resume", run.id],
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            start_new_session=True,
        )
    while process.poll() is None and not is_driven(settings, run.id):
        time.sleep(_POLL_SECONDS)
    if process.returncode not in (None, 0, 1):
        raise AssayError(f"Run {run.id} did not start. See {log}.")


def is_driven(settings: Settings, run_id: str) -> bool:
    """The system lets go of a lock when its process ends, however that ends."""
    with suppress(Timeout), _lock(settings, run_id):
        return False
    return True


def log_file(settings: Settings, run_id: str) -> Path:
    return _folder(settings) / f"{run_id}.log"


def _lock(settings: Settings, run_id: str) -> FileLock:
    return FileLock(_folder(settings) / f"{run_id}.lock", blocking=False)


def _folder(settings: Settings) -> Path:
    folder = settings.private_home() / "runs"
    folder.mkdir(exist_ok=True)
    return folder


def _ticks() -> Iterator[None]:
    while True:
        start = time.monotonic()
        yield
        time.sleep(pause_after(start, _POLL_SECONDS))
