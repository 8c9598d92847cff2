"""Background processes that outlive the command that started them."""

import json
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from assay_shared.errors import ServiceError

LOOPBACK = "127.0.0.1"

_START_SECONDS = 90
_STOP_SECONDS = 15
_POLL_SECONDS = 0.05
# What each takes as "stop now, but tidily". Postgres would wait for its clients on SIGTERM.
_STOP_SIGNALS = {"postgres": signal.SIGINT}


class Processes:
    """Each is known by its id and its start time, since ids are used again."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file = folder / "processes.json"
        self._started: dict[str, tuple[int, float]] = (
            json.loads(self._file.read_text()) if self._file.exists() else {}
        )

    def start(self, name: str, command: Sequence[str | Path], **options: Any) -> None:
        with self._log(name).open("wb") as log:
            process = psutil.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **options,
            )
        self._started[name] = (process.pid, process.create_time())
        self._file.write_text(json.dumps(self._started))

    def wait_until(self, ready: Callable[[], object], name: str) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not ready():
            if not self._running(name) or time.monotonic() > deadline:
                last_lines = self._log(name).read_text(errors="replace").splitlines()[-5:]
                raise ServiceError(
                    "\n".join([f"{name} did not start. {self._log(name)} ends:", *last_lines])
                )
            time.sleep(_POLL_SECONDS)

    def wait_for_line(self, words: str, name: str) -> None:
        self.wait_until(lambda: words in self._log(name).read_text(errors="replace"), name)

    def pid(self, name: str) -> int:
        return self._started[name][0]

    def all_running(self) -> bool:
        return bool(self._started) and all(map(self._running, self._started))

    def stop(self) -> bool:
        """Stop them, the last started first, and say whether any was running."""
        running = [name for name in reversed(self._started) if self._running(name)]
        for name in running:
            with suppress(ProcessLookupError):
                os.kill(self.pid(name), _STOP_SIGNALS.get(name, signal.SIGTERM))
            deadline = time.monotonic() + _STOP_SECONDS
            while self._running(name):
                if time.monotonic() > deadline:
                    os.killpg(self.pid(name), signal.SIGKILL)
                time.sleep(_POLL_SECONDS)
        self._started = {}
        self._file.unlink(missing_ok=True)
        return bool(running)

    def _running(self, name: str) -> bool:
        pid, created = self._started[name]
        try:
            process = psutil.Process(pid)
            return (
                abs(process.create_time() - created) < 2
                and process.status() != psutil.STATUS_ZOMBIE
            )
        except psutil.NoSuchProcess:
            return False

    def _log(self, name: str) -> Path:
        return self._folder / f"{name}.log"


def free_port(preferred: int = 0) -> int:
    try:
        with socket.create_server((LOOPBACK, preferred)) as server:
            return int(server.getsockname()[1])
    except OSError:
        if not preferred:
            raise
        return free_port()


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
