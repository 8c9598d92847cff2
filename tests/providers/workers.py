"""Asking from another process, which a test may kill or freeze."""

import multiprocessing
import os
import signal
from contextlib import contextmanager, suppress

from assay_shared.artifacts import ArtifactStore
from assay_shared.errors import ServiceError
from assay_shared.ledger.ledger import Ledger
from assay_shared.ledger.tables import Unit
from assay_workers.context import Context, Wait
from assay_workers.language_models.client import ask

_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(
    [
        "assay_workers.language_models.client",
        "assay_workers.language_models.batches.passes",
        "openai.resources",
        "anthropic.resources.beta",
        *(f"pydantic_ai.models.{provider}" for provider in ("openai", "anthropic", "google")),
    ]
)


@contextmanager
def worker(context, endpoint, requests, *, stop_before=None):
    """With `stop_before`, a pair of a class and its method's name, it freezes itself there."""
    where = context.store.url, context.ledger.url, context.unit.model_dump(), context.policy
    process = _PROCESSES.Process(target=_work, args=(*where, endpoint, requests, stop_before))
    process.start()
    try:
        yield process
    finally:
        process.kill()
        process.join()


def _work(store, ledger, unit, policy, endpoint, requests, stop_before):
    if stop_before:
        method = getattr(*stop_before)

        def frozen(*arguments):
            os.kill(os.getpid(), signal.SIGSTOP)
            return method(*arguments)

        setattr(*stop_before, frozen)
    with suppress(Wait, ServiceError):
        ask(
            Context(ArtifactStore(store), Ledger(ledger), Unit(**unit), policy),
            endpoint,
            requests,
            "test",
        )
