"""Checking what a run will need, before it needs it."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Literal, get_args

from assay_shared.artifacts import ArtifactStore
from assay_shared.errors import AssayError, listed
from assay_shared.ledger.presence import live_workers
from assay_shared.ledger.tables import Pool, Worker
from assay_shared.settings import Settings
from assay_shared.validation import Model
from assay_workers.devices import visible_gpus
from assay_workers.execution.site import Site, open_ledger
from assay_workers.fingerprint import SOURCE, versions

_ANSWER_SECONDS = 5

Grade = Literal["ok", "note", "problem"]


class Finding(Model):
    subject: str
    grade: Grade
    detail: str


def examine() -> list[Finding]:
    settings = Settings.read()
    checks = {"database": _database, "store": _store}
    if settings.broker_url:
        checks = {"broker": _broker, **checks}
    findings = [_tried(subject, check, settings) for subject, check in checks.items()]
    if not settings.broker_url:
        gpus = listed(gpu.name for gpu in visible_gpus()) or "no GPU"
        cores = f"{settings.cores()} core{'s' * (settings.cores() != 1)}"
        detail = f"None, as ASSAY_BROKER_URL is unset. Runs use {cores} and {gpus}."
        return [*findings, Finding(subject="fleet", grade="ok", detail=detail)]
    if all(finding.grade != "problem" for finding in findings):
        findings += _pools(settings)
    return findings


def _tried(
    subject: str, check: Callable[[Settings], tuple[Grade, str]], settings: Settings
) -> Finding:
    try:
        grade, detail = check(settings)
    except AssayError as error:
        grade, detail = "problem", str(error)
    return Finding(subject=subject, grade=grade, detail=detail)


def _broker(settings: Settings) -> tuple[Grade, str]:
    from assay_workers.execution.celery_app import broker_info, require_broker

    require_broker()
    info = broker_info()
    policy = info.get("maxmemory_policy", "noeviction")
    if policy != "noeviction":
        return "note", f"Redis may drop messages under {policy}. Set maxmemory-policy noeviction."
    return "ok", f"Redis {info.get('redis_version')}."


def _database(settings: Settings) -> tuple[Grade, str]:
    ledger = open_ledger(settings)
    ledger.close()
    return "ok", f"{ledger.server}."


def _store(settings: Settings) -> tuple[Grade, str]:
    ArtifactStore(settings.artifacts()).check()
    return "ok", "It can be written and read."


def _pools(settings: Settings) -> Iterator[Finding]:
    from assay_workers.execution.celery_app import app, queue_lengths

    with Site.opened(settings) as site:
        with site.ledger.transaction() as ledger:
            workers = live_workers(ledger)
        probe = site.store.put(secrets.token_bytes(16), "probe")
    ask = partial(app.control.broadcast, "can_read", {"artifact": probe}, reply=True)
    names = [worker.name for worker in workers]
    replies = ask(destination=names, timeout=_ANSWER_SECONDS) if names else []
    reads = {name: answer is True for reply in replies for name, answer in reply.items()}
    queued = queue_lengths()
    for pool in get_args(Pool):
        yield _pool(pool, [worker for worker in workers if worker.pool == pool], queued[pool])
    for worker in workers:
        grade, detail = _worker(worker, reads.get(worker.name))
        yield Finding(subject=worker.name, grade=grade, detail=detail)


def _pool(pool: Pool, workers: Sequence[Worker], queued: int) -> Finding:
    grade: Grade = "ok"
    processes = sum(worker.processes for worker in workers)
    detail = f"Workers: {len(workers):,}. Processes: {processes:,}. Messages queued: {queued:,}."
    if not workers:
        grade = "problem" if pool == "cpu" or queued else "note"
        detail += f" Start one with `assay worker --pool {pool}`."
    return Finding(subject=f"{pool} queue", grade=grade, detail=detail)


def _worker(worker: Worker, reads_our_store: bool | None) -> tuple[Grade, str]:
    if worker.code != SOURCE:
        return "problem", "It runs other code, and refuses runs from here. Install the same Assay."
    if reads_our_store is None:
        return "problem", "It does not answer. It has just died, or has another ASSAY_BROKER_URL."
    if not reads_our_store:
        return "problem", "It cannot read what was stored from here. See its ASSAY_ARTIFACTS_URL."
    ours = versions()
    other = [f"{name} {its}" for name, its in worker.versions.items() if ours.get(name, its) != its]
    gpus = (
        f" GPUs: {listed(worker.gpus) or 'none, so it uses a CPU'}." if worker.pool == "gpu" else ""
    )
    if other:
        return "note", f"Its results may differ, since it has {listed(other)}.{gpus}"
    return "ok", f"The same code and libraries.{gpus}"
