"""A running unit's Context, without a study or a coordinator."""

import threading
import uuid
from contextlib import suppress
from dataclasses import replace

from assay_shared.artifacts import ArtifactStore
from assay_shared.ledger import leases
from assay_shared.ledger.ledger import Ledger
from assay_shared.ledger.tables import Run, Unit
from assay_shared.records import parse_record
from assay_shared.records.usage import UsageRecord
from assay_shared.suite import Policy
from assay_workers.context import Context, Wait
from assay_workers.language_models.client import Request, ask


def make_context(folder, *, database=None, run_id=None, **policy):
    """A new unit of a new run, or of the run given. One folder is one store and one ledger."""
    folder.mkdir(parents=True, exist_ok=True)
    ledger = Ledger(database or f"sqlite:///{folder / 'ledger.sqlite'}")
    with ledger.transaction() as transaction:
        if run_id is None:
            run_id, now = uuid.uuid4().hex, transaction.now
            transaction.add(
                [
                    Run(
                        id=run_id,
                        suite="s",
                        study="cleaning",
                        code="",
                        tags={},
                        plan={},
                        created_at=now,
                    )
                ]
            )
            transaction.session.flush()
        unit = Unit(
            id=uuid.uuid4().hex,
            run_id=run_id,
            stage="audit",
            name="unit",
            kind="Work",
            pool="audit",
            inputs={},
            state="pending",
        )
        transaction.add([unit])
    context = Context(ArtifactStore(str(folder / "artifacts")), ledger, unit, Policy(**policy))
    return next_attempt(context)


def next_attempt(context):
    """As after a Wait or a lost worker."""
    with context.ledger.transaction() as transaction:
        transaction.session.get_one(Unit, context.unit.id).state = "pending"
    with context.ledger.transaction() as transaction:
        unit = leases.claim(transaction, context.unit.id, "test")
    return replace(context, unit=unit, abandoned=threading.Event())


def records_of(context, kind=UsageRecord):
    with context.ledger.transaction() as transaction:
        stored = transaction.records(context.unit.run_id)
    return [record for row in stored if isinstance(record := parse_record(row.body), kind)]


def resumed(context):
    """As after the unit failed and the run was resumed."""
    with context.ledger.transaction() as transaction:
        unit = transaction.session.get_one(Unit, context.unit.id)
        leases.end(transaction, unit, leases.Ending("invalid", "It failed."))
    return next_attempt(context)


def numbered(count):
    return [Request(str(number), "Be brief.", f"question {number}") for number in range(count)]


def ask_to_the_end(context, endpoint, requests, **options):
    """Run pass after pass, as a worker would, without the delays."""
    for _ in range(40):
        with suppress(Wait):
            return ask(context, endpoint, requests, "test", **options)
        context = next_attempt(context)
    raise AssertionError("It is still waiting.")
