"""Running on this machine's cores. The kernels release the GIL, so threads are enough."""

from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait

from assay_shared.ledger.tables import Unit
from assay_workers.execution.advance import advance
from assay_workers.execution.run_unit import run_unit
from assay_workers.execution.site import Site

_TICK_SECONDS = 0.2


def drive(site: Site, run_id: str, threads: int) -> Generator[None, None, None]:
    """Move a run on for as long as this is iterated, pausing a few times a second."""
    running: set[Future[None]] = set()
    pool = ThreadPoolExecutor(threads, thread_name_prefix="assay")

    def send(_: str, units: Sequence[Unit]) -> None:
        running.update([pool.submit(run_unit, site, unit.id) for unit in units])

    try:
        while True:
            yield
            if not running:
                running.add(pool.submit(advance, site, run_id, send))
            for future in wait(running.copy(), _TICK_SECONDS).done:
                running.remove(future)
                future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
