"""A whole fleet on this machine: Redis, Postgres, workers and Flower."""

import os
import secrets
import shlex
import sys
from pathlib import Path

from assay.fleet.processes import LOOPBACK, Processes, free_port, listening
from assay.fleet.servers import find_binary, start_postgres, start_redis
from assay_shared.extras import installed
from assay_shared.settings import Settings

_FLOWER_PORT = 5555
_ASSAY = (sys.executable, "-P", "-m", "assay")
_EXTRAS = {"gpu": "gpu", "audit": "llm"}
"""A pool has a worker only if what its units need is installed."""


class LocalFleet:
    def __init__(self, folder: Path) -> None:
        self.settings_file = folder / "env"
        self._folder = folder.resolve()
        self._processes = Processes(self._folder)

    def start(self, workers: int) -> str:
        """Start it unless it is up, write its settings for a shell, and return Flower's address."""
        address = self._folder / "flower-address"
        if not (self._processes.all_running() and self.settings_file.exists()):
            for name in ("redis-server", "initdb"):
                find_binary(name)
            self.stop()
            self._folder.mkdir(parents=True, exist_ok=True)
            self._folder.chmod(0o700)
            try:
                address.write_text(self._start_all(workers))
            except BaseException:
                self.stop()
                raise
        return address.read_text()

    def stop(self) -> bool:
        self.settings_file.unlink(missing_ok=True)
        return self._processes.stop()

    def _start_all(self, workers: int) -> str:
        password = self._folder / "password"
        if not password.exists():
            password.write_text(secrets.token_hex(16))
        settings = {
            "ASSAY_BROKER_URL": start_redis(self._processes, self._folder, password.read_text()),
            "ASSAY_DATABASE_URL": start_postgres(
                self._processes, self._folder, password.read_text()
            ),
            "ASSAY_ARTIFACTS_URL": str(self._folder / "artifacts"),
        }
        environment = os.environ | settings
        share = {"ASSAY_THREADS": str(max(Settings.read().cores() // workers, 1))}
        pools = {f"cpu-{number}": ("cpu", share) for number in range(1, workers + 1)}
        pools |= {pool: (pool, {}) for pool, extra in _EXTRAS.items() if installed(extra)}
        for name, (pool, own) in pools.items():
            self._processes.start(name, [*_ASSAY, "worker", "--pool", pool], env=environment | own)
        for name in pools:  # Flower asks the workers about themselves only when it starts.
            self._processes.wait_for_line(" ready.", name)
        port = free_port(_FLOWER_PORT)
        self._processes.start("flower", [*_ASSAY, "flower", f"--port={port}"], env=environment)
        self._processes.wait_until(lambda: listening(port), "flower")
        lines = [f"export {name}={shlex.quote(value)}\n" for name, value in settings.items()]
        self.settings_file.write_text("".join(lines))
        return f"http://{LOOPBACK}:{port}"
