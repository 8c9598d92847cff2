"""`advance` and `run_unit`, one call at a time, on both databases."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import timedelta

import pytest
from sqlalchemy import text

from assay.runs.coordinator import Coordinator
from assay.runs.launch import Launch
from assay_shared.artifacts import ArtifactStore
from assay_shared.errors import InputError, ServiceError
from assay_shared.ledger import leases, runs
from assay_shared.ledger.leases import MAX_FAULTS, Ending
from assay_shared.ledger.ledger import Ledger
from assay_shared.ledger.tables import UNFINISHED
from assay_shared.records.run import StageRecord
from assay_shared.results import CANCELLED
from assay_shared.settings import Settings
from assay_shared.suite_file import SuiteFile
from assay_workers.context import IncompleteError, Wait
from assay_workers.execution import reporting
from assay_workers.execution.advance import advance
from assay_workers.execution.run_unit import RefusedError, Slot, run_unit
from assay_workers.execution.site import Site
from assay_workers.studies.cleaning.clean import Clean
from assay_workers.studies.cleaning.fit import Fit
from assay_workers.studies.cleaning.planning import make_plan
from assay_workers.studies.cleaning.prepare import Prepare
from tests.suites import write_suite

RECORD = StageRecord(stage="any", done=1, failed=0, skipped=0, seconds=1)
SLOT = Slot("test")
COMPLETE = {"dataset": 1, "dispute": 1, "hygiene": 4, "fit": 4, "stage": 3, "run": 1}


@dataclass
class Steps:
    """The run "r", which moves only when told to."""

    site: Site

    def do(self, action, *arguments):
        with self.site.ledger.transaction() as ledger:
            return action(ledger, *arguments)

    def change(self, action, *arguments):
        self.do(lambda ledger: action(ledger, ledger.run("r", lock=True), *arguments))

    def set(self, **columns):
        self.change(lambda _, run: run.sqlmodel_update(columns))

    def due(self, _=None):
        sent = []
        advance(self.site, "r", lambda _, messages: sent.extend(one.unit_id for one in messages))
        return sent

    def claim(self, unit_id, task=None):
        return self.do(leases.claim, unit_id, "worker/0", task)

    def run(self, unit_id):
        return run_unit(self.site, unit_id, SLOT)

    def until_idle(self):
        while sent := self.due():
            list(map(self.run, sent))

    def finish(self):
        for _ in range(100):
            self.until_idle()
            if self.row.status:
                return self.row.status
            self.pass_time()
        pytest.fail("The run does not end.")

    def pass_time(self, by=timedelta(days=1)):
        with self.site.ledger.transaction() as ledger:
            for unit in ledger.units("r", *UNFINISHED):
                unit.deadline = unit.deadline and unit.deadline - by
                unit.sent_at = unit.sent_at and unit.sent_at - by

    def units(self, *states):
        return self.do(lambda ledger: ledger.units("r", *states))

    def outcomes(self, stage):
        attempts = self.do(lambda ledger: ledger.attempts("r"))
        return [one.outcome for one, _ in attempts if f"/{stage}/" in one.unit_id]

    @property
    def row(self):
        return self.do(lambda ledger: ledger.run("r"))

    @property
    def stored(self):
        types = [one.record_type for one in self.do(lambda ledger: ledger.records("r"))]
        return {name: types.count(name) for name in types}


@pytest.fixture
def steps(database_url, tmp_path):
    site = Site(Ledger(database_url), ArtifactStore(str(tmp_path / "store")), is_fleet=False)
    with SuiteFile.read(write_suite(tmp_path, defects=["classic"])).suite() as suite:
        plan = make_plan(suite, tmp_path, Settings(), site.store)
    with closing(site.ledger):
        replace(Coordinator.new("s", None), run_id="r").create(site, suite, plan, Launch())
        (steps := Steps(site)).set(on_fleet=True)
        yield steps


def raising(monkeypatch, owner, name, *errors):
    """Make the first calls of a function raise."""
    real, left = getattr(owner, name), list(errors)

    def function(*arguments):
        if left:
            raise left.pop(0)
        return real(*arguments)

    monkeypatch.setattr(owner, name, function)


def test_of_many_deliveries_one_gets_the_unit(steps):
    with ThreadPoolExecutor(4) as pool:
        claims = list(pool.map(steps.claim, steps.due() * 8))
    assert [unit.attempt for unit in claims if unit] == [1]


def test_doing_everything_twice_at_once_gives_each_record_once(steps):
    with ThreadPoolExecutor(2) as pool:
        while sent := [unit for units in pool.map(steps.due, range(2)) for unit in units]:
            assert len(sent) == len(set(sent))
            list(pool.map(steps.run, sorted(sent * 2)))
    assert steps.stored == COMPLETE


def test_a_worker_that_wakes_after_its_lease_writes_nothing(steps):
    [unit_id] = steps.due()
    frozen = steps.claim(unit_id)
    assert steps.due() == []
    steps.pass_time()
    assert steps.due() == [unit_id]
    current = steps.claim(unit_id)
    assert not steps.do(leases.renew, frozen)
    for unit, expected in ((frozen, {}), (current, {"stage": 1}), (current, {"stage": 1})):
        steps.do(leases.end, unit, Ending("done", records=[RECORD]))
        assert steps.stored == expected
    assert steps.outcomes("prepare") == ["lost", "done"]


def test_a_renewed_lease_is_not_taken_away(steps):
    unit = steps.claim(*steps.due())
    steps.pass_time()
    assert steps.do(leases.renew, unit)
    assert steps.due() == []


def test_without_a_fleet_a_unit_outlasts_the_machine_s_sleep(steps):
    steps.set(on_fleet=False)
    unit = steps.claim(*steps.due())
    steps.pass_time()
    assert steps.due() == []
    assert steps.do(leases.renew, unit)


def test_the_death_of_a_process_ends_its_own_lease_and_no_later_one(steps):
    unit = steps.claim(*steps.due(), "first")
    steps.do(leases.expire, unit.id, "first")
    steps.claim(*steps.due(), "second")
    steps.do(leases.expire, unit.id, "first")
    assert steps.due() == []


def test_a_large_stage_is_sent_a_part_at_a_time(steps, monkeypatch):
    monkeypatch.setattr(leases, "MAX_QUEUED", 3)
    steps.run(*steps.due())
    first, *others = steps.due()
    assert (len(others), steps.due()) == (2, [])
    steps.run(first)
    others += steps.due()
    assert len(others) == 3
    list(map(steps.run, others))
    assert (steps.finish(), steps.stored) == ("completed", COMPLETE)


def test_a_worker_that_froze_in_a_transaction_loses_its_locks(postgres):
    with closing(Ledger(postgres, lease_seconds=1)) as ledger:
        lock = text("SELECT pg_advisory_xact_lock(1)")
        frozen = ledger.transaction()
        frozen.__enter__().execute(lock)
        with ledger.transaction() as other:
            other.execute(text("SET LOCAL lock_timeout = '30s'"))
            other.execute(lock)
        with pytest.raises(ServiceError):
            frozen.__exit__(None, None, None)


def test_a_message_is_sent_again_only_once_its_queue_has_passed_it(steps):
    steps.run(*steps.due())
    overtaker, *others = steps.due()

    def resent(empty_queues):
        steps.do(leases.unsend_lost, "r", empty_queues)
        return steps.due()

    assert resent(["cpu"]) == []  # They may still be on their way.
    steps.pass_time()
    assert resent(["gpu"]) == []  # They may be in a long queue.
    assert resent(["cpu"]) == [overtaker, *others]
    steps.pass_time()
    with steps.site.ledger.transaction() as ledger:
        ledger.units("r", "pending")[0].sent_at = ledger.now
    steps.claim(overtaker)
    assert resent([]) == others


def test_each_run_is_reconciled_by_one_worker_of_its_own_code(steps):
    code, minute = steps.row.code, timedelta(minutes=1)
    assert steps.do(runs.take_unreconciled, "other", minute) == []
    with ThreadPoolExecutor(4) as pool:
        taken = pool.map(lambda _: steps.do(runs.take_unreconciled, code, minute), range(4))
    assert [run for some in taken for run in some] == ["r"]
    assert steps.do(runs.take_unreconciled, code, timedelta()) == ["r"]


def test_a_unit_that_always_kills_its_worker_fails_and_the_run_ends(steps):
    for _ in range(MAX_FAULTS):
        steps.claim(*steps.due())
        steps.pass_time()
    assert steps.finish() == "failed"
    assert steps.outcomes("prepare") == ["lost"] * MAX_FAULTS
    assert "worker was lost" in steps.units("failed")[0].error
    assert steps.units("skipped")[0].error == "It needs: prepare small."


@pytest.mark.parametrize(
    ("retries", "errors", "outcomes"),
    [
        (0, [ValueError()], ["failed"]),
        (2, [ValueError()] * 2, ["failed", "failed", "done"]),
        (2, [ValueError()] * 3, ["failed"] * 3),
        (2, [InputError("It will not get better.")], ["invalid"]),
        (0, [ServiceError("Down.")] * 4, [*["unavailable"] * 4, "done"]),
        (0, [ServiceError("Down.")] * 5, ["unavailable"] * 5),
        (0, [Wait("A batch.", timedelta(hours=1))] * 7, [*["deferred"] * 7, "done"]),
    ],
)
def test_what_went_wrong_decides_how_often_a_unit_is_tried(
    steps, monkeypatch, retries, errors, outcomes
):
    steps.set(policy={"retries": retries})
    raising(monkeypatch, Prepare, "run", *errors)
    assert steps.finish() == ("completed" if "done" in outcomes else "failed")
    assert steps.outcomes("prepare") == outcomes


def test_the_back_off_doubles_and_every_error_is_kept(steps, monkeypatch):
    steps.set(policy={"retries": 2, "backoff_seconds": 100})
    raising(monkeypatch, Prepare, "run", ValueError("one"), ValueError("a\0b\ud800"))
    for seconds in (100, 200):
        steps.until_idle()
        steps.pass_time(timedelta(seconds=seconds - 20))
        assert steps.due() == []
        steps.pass_time(timedelta(seconds=20))
    assert steps.finish() == "completed"
    errors = [one.error for one, _ in steps.do(lambda ledger: ledger.attempts("r"))]
    assert errors[:3] == ["ValueError: one", "ValueError: a\\0b?", None]


def test_a_report_that_could_not_be_stored_is_built_again(steps, monkeypatch):
    raising(monkeypatch, reporting, "study", ServiceError("The disk is full."))
    assert steps.finish() == "completed"
    assert steps.outcomes("report") == ["unavailable", "done"]
    assert steps.stored == COMPLETE


def test_a_report_that_cannot_be_built_ends_the_run_until_it_is_resumed(steps, monkeypatch):
    raising(monkeypatch, reporting, "study", ValueError("a bug"))
    assert steps.finish() == "failed"
    assert steps.row.error == "Building the report failed: ValueError: a bug"
    steps.change(runs.reopen)
    assert steps.finish() == "completed"
    assert steps.stored == COMPLETE


def test_a_worker_on_other_code_leaves_the_unit_for_another(steps):
    [unit_id], code = steps.due(), steps.row.code
    steps.set(code="newer")
    with pytest.raises(RefusedError):
        steps.run(unit_id)
    assert steps.outcomes("prepare") == []
    steps.set(code=code)
    assert steps.run(unit_id) == "done"


def test_a_worker_with_another_store_leaves_the_unit_for_another(steps, tmp_path):
    [unit_id], ours = steps.due(), replace(steps.site, is_fleet=True)
    with pytest.raises(RefusedError, match="ASSAY_ARTIFACTS_URL"):
        run_unit(replace(ours, store=ArtifactStore(str(tmp_path / "other"))), unit_id, SLOT)
    assert run_unit(ours, unit_id, SLOT) == "done"


def test_failing_fast_skips_all_that_is_left(steps, monkeypatch):
    steps.set(policy={"fail_fast": True})
    raising(monkeypatch, Clean, "run", ValueError())
    steps.run(*steps.due())
    _, first, second, *_ = steps.due()
    running = steps.claim(second)
    steps.run(first)
    assert steps.finish() == "failed"
    assert steps.outcomes("clean") == ["stopped", "failed"]
    assert steps.outcomes("fit") == []
    assert not steps.do(leases.renew, running)


def test_work_that_was_abandoned_is_not_committed(steps):
    abandoned = threading.Event()
    abandoned.set()
    assert run_unit(steps.site, *steps.due(), SLOT, abandoned) is None
    assert steps.stored == {}


def test_what_an_incomplete_unit_measured_stands_until_it_is_tried_again(steps, monkeypatch):
    raising(monkeypatch, Fit, "run", IncompleteError("Half of it.", [RECORD]))
    assert steps.finish() == "partial"
    assert steps.stored["stage"] == COMPLETE["stage"] + 1
    steps.change(runs.reopen)
    assert steps.finish() == "completed"
    assert steps.stored == COMPLETE


@pytest.mark.parametrize("seed", range(6))
def test_after_any_mishaps_resuming_gives_each_record_once_and_redoes_nothing(steps, seed):
    rng, queue = random.Random(seed), []
    for _ in range(40):
        queue += steps.due()
        luck = rng.random()
        if luck < 0.06 and not steps.row.status:
            steps.change(runs.halt, CANCELLED)
        elif luck < 0.2:
            steps.change(runs.reopen)
        elif queue and luck < 0.45:
            if unit := steps.claim(queue.pop(rng.randrange(len(queue)))):
                steps.do(leases.end, unit, Ending(rng.choice(["failed", "lost"]), "Bad luck."))
        elif queue:
            steps.run(queue.pop(rng.randrange(len(queue))))
    steps.change(runs.release)
    steps.change(runs.reopen)
    assert steps.finish() == "completed"
    assert steps.stored == COMPLETE
    done = [steps.outcomes(stage).count("done") for stage in ("prepare", "clean", "fit")]
    assert done == [1, 5, 4]
