"""Redis and Postgres from installed binaries, on loopback and behind a password."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from assay.fleet.processes import LOOPBACK, Processes, free_port, listening
from assay_shared.errors import ServiceError

_HOW_TO_INSTALL = (
    "On Debian or Ubuntu: sudo apt-get install redis-server postgresql. "
    "With Homebrew: brew install redis postgresql."
)


def find_binary(name: str) -> Path:
    """Debian keeps Postgres's servers off the PATH, in a folder for each version."""
    versions = sorted(
        Path("/usr/lib/postgresql").glob("*/bin"), key=lambda bin: -float(bin.parent.name)
    )
    found = shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), *map(str, versions)]))
    if not found:
        raise ServiceError(f"{name} is not installed. {_HOW_TO_INSTALL}")
    return Path(found)


def start_redis(processes: Processes, folder: Path, password: str) -> str:
    port, configuration = free_port(), folder / "redis.conf"
    # In a file, because a command line is there for every user to read.
    lines = [
        f"bind {LOOPBACK}",
        f"port {port}",
        f"requirepass {password}",
        'save ""',
        "maxmemory-policy noeviction",
    ]
    configuration.write_text("\n".join(lines))
    processes.start("redis", [find_binary("redis-server"), configuration], cwd=folder)
    processes.wait_until(lambda: listening(port), "redis")
    return f"redis://:{password}@{LOOPBACK}:{port}/0"


def start_postgres(processes: Processes, folder: Path, password: str) -> str:
    home, port = _postgres_home(folder), free_port()
    data = home / "data"
    as_owner: dict[str, Any] = {"cwd": home}
    if os.geteuid() == 0:
        as_owner |= {"user": "postgres", "group": home.stat().st_gid, "extra_groups": []}
    if not data.exists():
        _create_cluster(data, password, as_owner)
    options = ["-D", str(data), "-h", LOOPBACK, "-p", str(port), "-k", ""]
    options += ["-N", str(100 + 2 * (os.cpu_count() or 1))]  # Each core's process has connections.
    processes.start("postgres", [find_binary("postgres"), *options], **as_owner)
    is_ready = [
        str(find_binary("pg_isready")),
        "--quiet",
        "-h",
        LOOPBACK,
        "-p",
        str(port),
        "-U",
        "assay",
    ]
    processes.wait_until(lambda: subprocess.run(is_ready, check=False).returncode == 0, "postgres")
    return f"postgresql://assay:{password}@{LOOPBACK}:{port}/postgres"


def _postgres_home(folder: Path) -> Path:
    """Postgres refuses root, and its own user may not reach root's folders: then it is a link."""
    home = folder / "postgres"
    if os.geteuid() == 0 and not home.exists():
        reachable = tempfile.mkdtemp(prefix="assay-postgres-", dir="/var/tmp")
        try:
            shutil.chown(reachable, "postgres", "postgres")
        except LookupError:
            raise ServiceError(
                "Postgres does not run as root, and there is no user 'postgres'."
            ) from None
        home.unlink(missing_ok=True)
        home.symlink_to(reachable)
    home.mkdir(exist_ok=True)
    return home.resolve()


def _create_cluster(data: Path, password: str, as_owner: dict[str, Any]) -> None:
    secret = data.with_name("password")
    secret.write_text(password)
    secret.chmod(0o644)  # Its folder is private, but may belong to another user.
    options = [
        "--username=assay",
        f"--pwfile={secret}",
        "--auth=scram-sha-256",
        "--encoding=UTF8",
        "--no-locale",
    ]
    ended = subprocess.run(
        [find_binary("initdb"), *options, data],
        capture_output=True,
        text=True,
        check=False,
        **as_owner,
    )
    secret.unlink()
    if ended.returncode:
        raise ServiceError(f"initdb failed: {ended.stderr.strip()}")
