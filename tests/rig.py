"""A real fleet whose parts a test can stop and start one by one."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import psycopg
import pytest
import redis
from filelock import FileLock

from assay.fleet.processes import Processes
from assay.fleet.servers import start_postgres, start_redis
from tests.suites import command

ASSAY = (sys.executable, "-P", "-m", "assay")
LEASE_SECONDS = 3


def wait_for(condition, what, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            pytest.fail(f"Waited {seconds} s for {what}.")
        time.sleep(0.01)
    return result


def start(*arguments, cwd, **settings):
    """A command that runs beside the test."""
    return subprocess.Popen(
        [*ASSAY, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | settings,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


@contextmanager
def fleet_up(folder, *options, **settings):
    """The fleet that `make fleet` starts, with its settings and the addresses of its pages."""
    files = folder / ".fleet"
    try:
        # Two fleets that started at once could both find a page's usual port free.
        with FileLock(Path(tempfile.gettempdir(), f"assay-tests-{os.getuid()}.lock")):
            started = command("fleet", "up", *options, cwd=folder, **settings)
        assert started.returncode == 0, started.stderr
        lines = (files / "env").read_text().replace("export ", "").split()
        pids = [pid for pid, _ in json.loads((files / "processes.json").read_text()).values()]
        pages = re.findall(r"(\w+): (http\S+)", started.stdout)
        yield SimpleNamespace(
            files=files,
            pids=pids,
            settings=dict(line.split("=") for line in lines),
            **{name.lower(): address for name, address in pages},
        )
    finally:
        command("fleet", "down", cwd=folder)
        shutil.rmtree((files / "postgres").resolve(), ignore_errors=True)
    assert all(map(has_ended, pids))


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Rig(Processes):
    def __init__(self, folder):
        super().__init__(folder)
        self.folder, self._how, self._database = folder, {}, None

    def __enter__(self):
        try:
            self.settings = {
                "ASSAY_BROKER_URL": start_redis(self, self.folder, "secret"),
                "ASSAY_DATABASE_URL": start_postgres(self, self.folder, "secret"),
                "ASSAY_ARTIFACTS_URL": str(self.folder / "artifacts"),
                "ASSAY_LEASE_SECONDS": str(LEASE_SECONDS),
                "PYTHONPATH": str(self.folder),
            }
        except BaseException:
            self.stop()
            raise
        self.redis = redis.Redis.from_url(self.settings["ASSAY_BROKER_URL"])
        return self

    def __exit__(self, *_):
        for name in self.workers():
            self.kill(name)
        self.stop()
        shutil.rmtree((self.folder / "postgres").resolve())

    def start(self, name, command, **options):
        self._how[name] = (command, options)
        super().start(name, command, **options)

    def start_worker(self, name, *options, **settings):
        environment = os.environ | self.settings | {"ASSAY_THREADS": "1"} | settings
        self.start(name, [*ASSAY, "worker", *options], env=environment)
        self.wait_for_line(" ready.", name)

    def start_again(self, name):
        command, options = self._how[name]
        with self._log(f"{name}-earlier").open("a") as earlier:
            earlier.write(self.log(name))
        self.start(name, command, **options)

    def supervise(self):
        """As systemd would: a worker that starts while Redis or Postgres is down exits."""
        for name in self.workers():
            if not self._running(name):
                self.start_again(name)

    def has_workers_ready(self):
        self.supervise()
        return all(" ready." in self.log(name) for name in self.workers())

    def workers(self):
        return [name for name in self._started if name not in ("redis", "postgres")]

    def signal(self, name, number):
        """To a process and all that it started."""
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(self.pid(name))
            for one in (process, *process.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    one.send_signal(number)

    def kill(self, name):
        self.signal(name, signal.SIGKILL)
        with suppress(ChildProcessError):
            os.waitpid(self.pid(name), 0)

    def log(self, name):
        return self._log(name).read_text()

    def command(self, *arguments, cwd, **settings):
        return command(*arguments, cwd=cwd, **self.settings | settings)

    def query(self, statement, *values):
        """Waits for Postgres if it is starting."""

        def rows():
            try:
                url = self.settings["ASSAY_DATABASE_URL"]
                self._database = self._database or psycopg.connect(url, autocommit=True)
                return [self._database.execute(statement, values).fetchall()]
            except psycopg.OperationalError:
                self._database = None

        return wait_for(rows, "Postgres")[0]
