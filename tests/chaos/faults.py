"""Each fault strikes a run that is under way, and returns whether it found something to hit."""

import os
import random
import signal
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass

import psutil

from tests.rig import LEASE_SECONDS, Rig, wait_for


@dataclass
class Target:
    rig: Rig
    run_id: str
    coordinator: subprocess.Popen
    rng: random.Random

    def has_ended(self):
        self.rig.supervise()
        return self.rig.query("SELECT status FROM runs WHERE id = %s", self.run_id) != [(None,)]

    def count(self, *states):
        query = "SELECT count(*) FROM units WHERE run_id = %s AND state = ANY(%s)"
        return self.rig.query(query, self.run_id, list(states))[0][0]

    def holds_a_unit(self, worker):
        query = "SELECT 1 FROM attempts WHERE run_id = %s AND outcome IS NULL AND worker LIKE %s"
        return self.rig.query(query, self.run_id, f"cpu-{self.rig.pid(worker)}@%")

    def unless_it_ends(self, condition, what):
        wait_for(lambda: condition() or self.has_ended(), what)
        return bool(condition())

    @contextmanager
    def frozen(self, workers, condition):
        """Yields True with the workers stopped at a moment when the condition holds."""
        while not self.has_ended():
            for worker in workers:
                self.rig.signal(worker, signal.SIGSTOP)
            try:
                time.sleep(0.02)  # For a commit that is on its way.
                if condition():
                    yield True
                    return
            finally:
                for worker in workers:
                    self.rig.signal(worker, signal.SIGCONT)
            time.sleep(0.02)
        yield False

    @contextmanager
    def busy_worker(self):
        worker = self.rng.choice(self.rig.workers())
        with self.frozen([worker], lambda: self.holds_a_unit(worker)) as caught:
            yield caught and worker


def killed_child(target):
    with target.busy_worker() as worker:
        children = psutil.Process(target.rig.pid(worker)).children() if worker else []
        for child in children:
            if "spawn_main" in " ".join(child.cmdline()):
                child.kill()
                return True
    return False


def killed_worker(target):
    with target.busy_worker() as worker:
        if worker:
            target.rig.kill(worker)
    if worker:
        target.rig.start_again(worker)
    return worker


def frozen_worker(target):
    with target.busy_worker() as worker:
        # It may be frozen in a transaction, or be the only one whose timer is running.
        deadline = time.monotonic() + 5 * LEASE_SECONDS
        while worker and target.holds_a_unit(worker) and time.monotonic() < deadline:
            time.sleep(0.05)
        return worker and not target.holds_a_unit(worker)


def messages_twice(target):
    (target.rig.folder / "switches/send twice").touch()
    return target.unless_it_ends((target.rig.folder / "switches/sent twice").exists, "a message")


def redis_wiped(target):
    rig = target.rig
    with target.frozen(rig.workers(), lambda: rig.redis.llen("cpu")) as caught:
        if caught and target.rng.random() < 0.5:
            rig.redis.flushall()
        elif caught:
            rig.kill("redis")
            rig.start_again("redis")
            rig.wait_for_line("Ready to accept", "redis")
    return caught


def postgres_restarted(target):
    rig = target.rig
    with target.frozen(rig.workers(), lambda: target.count("running")) as caught:
        if caught:
            os.kill(rig.pid("postgres"), signal.SIGQUIT)  # As a crash: it has to recover.
            os.waitpid(rig.pid("postgres"), 0)
    if caught:
        time.sleep(target.rng.uniform(0, 1.5 * LEASE_SECONDS))
        rig.start_again("postgres")
    return caught


def killed_coordinator(target):
    target.coordinator.kill()
    return not target.has_ended()


def failed_write(target):
    (switch := target.rig.folder / "switches/fail a write").touch()
    return target.unless_it_ends(lambda: not switch.exists(), "a write")


FAULTS = [
    killed_child,
    killed_worker,
    frozen_worker,
    messages_twice,
    redis_wiped,
    postgres_restarted,
    killed_coordinator,
    failed_write,
]


def random_mix(target):
    """With nobody waiting for the run, so that the workers alone must see to it."""
    hits = [killed_coordinator(target)]
    others = [fault for fault in FAULTS if fault is not killed_coordinator]
    hits += [fault(target) for fault in target.rng.sample(others, 4)]
    return sum(map(bool, hits)) >= 3
