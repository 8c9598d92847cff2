"""Publishing a completed run, through a process that can see nothing else."""

import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from assay.output.folder import OutputFolder
from assay.publishing.allowed import publication
from assay.publishing.destination import Destination
from assay.publishing.names import Names
from assay.publishing.publication import Errand, Receipt
from assay.seals.identity import run_digest
from assay.studies.front import front
from assay_shared.errors import AssayError, InputError
from assay_shared.publishing import Publishing
from assay_workers.execution.site import Site

TIME_LIMIT_SECONDS = 300

_RECEIPT = "receipt.json"


@dataclass(frozen=True)
class Published:
    id: str
    location: str
    """Its address or, offline, the folder for `wandb sync`."""
    workspace_url: str | None
    aliases: dict[str, str]
    """What was sent in place of each of the user's names."""


def publish(
    site: Site,
    run_id: str,
    folder: OutputFolder,
    asked: Publishing,
    *,
    with_workspace: bool = False,
) -> Published:
    """Offline, the W&B run is written under `folder`."""
    destination = Destination.read()
    if with_workspace and destination.mode == "offline":
        raise InputError("Only the service can hold a workspace. Set ASSAY_WANDB_MODE=online.")
    with site.ledger.transaction() as ledger:
        run = ledger.run(run_id)
        if run.status != "completed":
            raise InputError(f"Only a completed run is published. Try: assay resume {run.id}")
        identity = run_digest(ledger, run_id)
    results = front(run.study).results_of(run, site.store)
    names = Names(results, asked.names)
    sent = publication(run, identity, results, names, with_tables=asked.tables)
    errand = Errand(publication=sent, labels=destination.labels, with_workspace=with_workspace)
    kept = f"wandb/offline-run-{sent.id}"
    with TemporaryDirectory(ignore_cleanup_errors=True) as home:
        receipt = _send(errand, destination, Path(home))
        if destination.mode == "offline":
            folder.write((f"{kept}/{name}", content) for name, content in _offline_run(Path(home)))
    location = receipt.url or str(folder.path / kept)
    return Published(sent.id, location, receipt.workspace_url, names.aliases)


def _send(errand: Errand, destination: Destination, home: Path) -> Receipt:
    key = destination.api_key and destination.api_key.get_secret_value()
    variables = {
        "HOME": str(home),
        "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path if entry),
        "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH"),
        "WANDB_ERROR_REPORTING": "false",
        "WANDB_MODE": destination.mode,
        "WANDB_PROJECT": destination.project,
        "WANDB_ENTITY": destination.entity,
        "WANDB_BASE_URL": destination.base_url,
        "WANDB_API_KEY": key if destination.mode == "online" else None,
    }
    try:
        ended = subprocess.run(
            [sys.executable, "-P", "-m", "assay.publishing.sender", _RECEIPT],
            input=errand.model_dump_json(),
            env={name: value for name, value in variables.items() if value},
            cwd=home,
            capture_output=True,
            encoding="utf-8",
            timeout=TIME_LIMIT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise AssayError(f"W&B did not take the run within {TIME_LIMIT_SECONDS} s.") from None
    if ended.returncode:
        said = ended.stderr.replace(key, "***") if key else ended.stderr
        reason = said.strip().rpartition("\n")[2]
        raise AssayError(f"W&B did not take the run. Check ASSAY_WANDB_*. It said: {reason:.500}")
    return Receipt.model_validate_json((home / _RECEIPT).read_bytes())


def _offline_run(home: Path) -> Iterator[tuple[str, bytes]]:
    """All that `wandb sync` reads. The client's logs, which name paths, are left behind."""
    [run] = home.glob("wandb/offline-run-*")
    for path in (*run.glob("*.wandb"), *run.glob("files/**/*.json")):
        yield path.relative_to(run).as_posix(), path.read_bytes()
