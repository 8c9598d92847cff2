"""Running on this machine's cores and GPUs. The kernels release the GIL, so threads are enough."""

import threading
import time
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import Empty, SimpleQueue

from assay_shared.ledger import runs
from assay_shared.ledger.leases import Message
from assay_shared.ledger.tables import REPORT_STAGE, Pool
from assay_workers.context import AUDITS_AT_ONCE, CPU
from assay_workers.devices import visible_gpus
from assay_workers.execution.advance import advance
from assay_workers.execution.run_unit import Slot, run_unit
from assay_workers.execution.site import Site
from assay_workers.execution.timers import pause_after

_TICK_SECONDS = 0.2
_PARTING_SECONDS = 0.1


def drive(site: Site, run_id: str, cores: int) -> Generator[None]:
    """Move a run on for as long as this is iterated. No other process may be doing so."""
    with site.ledger.transaction() as ledger:
        runs.release(ledger, ledger.run(run_id, lock=True))
    threads = _Threads(site, cores)
    try:
        while True:
            start = time.monotonic()
            advance(site, run_id, threads.send, Slot.local(REPORT_STAGE))
            yield
            threads.wait(pause_after(start, _TICK_SECONDS))
    finally:
        threads.stop()


class _Threads:
    """A thread for each slot of each pool, started when there is work for it."""

    def __init__(self, site: Site, cores: int) -> None:
        self._site, self._cores, self._own = site, cores, threading.local()
        self._pools: dict[Pool, ThreadPoolExecutor] = {}
        self._sent: dict[Future[object], threading.Event] = {}
        self._ended: SimpleQueue[Future[object]] = SimpleQueue()

    def send(self, _: str, messages: Sequence[Message]) -> None:
        for message in messages:
            abandoned = threading.Event()
            if message.pool not in self._pools:
                self._pools[message.pool] = self._executor(message.pool)
            future = self._pools[message.pool].submit(self._run, message.unit_id, abandoned)
            self._sent[future] = abandoned
            future.add_done_callback(self._ended.put)

    def wait(self, seconds: float) -> None:
        """Until all that was sent has ended, or for so long."""
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            try:
                future = self._ended.get(timeout=left)
            except Empty:
                return
            del self._sent[future]
            future.result()
            if not self._sent:
                return

    def stop(self) -> None:
        for pool in self._pools.values():
            pool.shutdown(wait=False, cancel_futures=True)
        for abandoned in self._sent.values():
            abandoned.set()
        if self._sent:
            time.sleep(_PARTING_SECONDS)  # For the threads to kill their subprocesses.

    def _executor(self, pool: Pool) -> ThreadPoolExecutor:
        devices = [CPU] * (AUDITS_AT_ONCE if pool == "audit" else self._cores)
        if pool == "gpu":
            devices = [(f"cuda:{number}",) for number, _ in enumerate(visible_gpus())] or [CPU]
        slots = iter([Slot.local(f"{pool}-{n}", own) for n, own in enumerate(devices)])
        return ThreadPoolExecutor(
            len(devices), "assay", initializer=lambda: setattr(self._own, "slot", next(slots))
        )

    def _run(self, unit_id: str, abandoned: threading.Event) -> object:
        return run_unit(self._site, unit_id, self._own.slot, abandoned)
