"""A whole fleet on this machine: Redis, Postgres, workers, Flower and the dashboard."""

import os
import secrets
import shlex
import sys
from functools import partial
from pathlib import Path

from assay.fleet.addresses import web_address
from assay.fleet.processes import LOOPBACK, Processes, free_port, listening
from assay.fleet.servers import find_binary, start_postgres, start_redis
from assay_shared.errors import InputError
from assay_shared.extras import installed
from assay_shared.paths import resolved
from assay_shared.settings import Settings

_PAGES = {"flower": ("flower", 5555, "fleet"), "dashboard": ("serve", 8400, "dashboard")}
"""Each has a command, a usual port, and an extra without which it is left out."""
_ASSAY = (sys.executable, "-P", "-m", "assay")
_EXTRAS = {"gpu": "gpu", "audit": "llm"}
"""A pool has a worker only if what its units need is installed."""


class LocalFleet:
    def __init__(self, folder: Path) -> None:
        self.settings_file = folder / "env"
        self._folder = resolved(folder)
        self._password = self._folder / "password"
        is_fleets = os.path.lexists(self._password) or not os.path.lexists(self._folder)
        if not is_fleets and (not self._folder.is_dir() or any(self._folder.iterdir())):
            raise InputError(f"{folder} is not a fleet's folder, and stays. Name another --folder.")
        self._processes = Processes(self._folder)

    def start(self, workers: int) -> list[str]:
        """Start it unless it is up, write its settings for a shell, and say where its pages are."""
        addresses = self._folder / "addresses"
        if not (
            self._processes.all_running() and self.settings_file.exists() and addresses.exists()
        ):
            for name in ("redis-server", "initdb"):
                find_binary(name)
            self.stop()
            self._folder.mkdir(parents=True, exist_ok=True)
            self._folder.chmod(0o700)
            try:
                addresses.write_text(self._start_all(workers))
            except BaseException:
                self.stop()
                raise
        return addresses.read_text().splitlines()

    def stop(self) -> bool:
        self.settings_file.unlink(missing_ok=True)
        return self._processes.stop()

    def _start_all(self, workers: int) -> str:
        password = self._password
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
        for name in pools:  # Flower asks the workers about themselves when it starts.
            self._processes.wait_for_line(" ready.", name)
        ports = {}
        for name, (command, usual_port, extra) in _PAGES.items():
            if installed(extra):
                port = ports[name] = free_port(usual_port)
                self._processes.start(name, [*_ASSAY, command, f"--port={port}"], env=environment)
        for name, port in ports.items():
            self._processes.wait_until(partial(listening, port), name)
        lines = [f"export {name}={shlex.quote(value)}\n" for name, value in settings.items()]
        self.settings_file.write_text("".join(lines))
        return "".join(
            f"{name.capitalize()}: {web_address(LOOPBACK, port)}\n" for name, port in ports.items()
        )
