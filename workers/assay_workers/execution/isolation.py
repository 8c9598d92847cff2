"""Running other people's code in a process of its own.

There it can crash without taking the run down, and open a process pool, which a Celery worker's
daemonic children cannot.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from assay_shared.artifacts import ArtifactStore
from assay_shared.errors import PluginError, describe
from assay_shared.records import Record
from assay_workers.studies.study import Work

_STANDARD_ERROR = 2


def run_isolated(work: Work, store: ArtifactStore) -> Sequence[Record]:
    with tempfile.TemporaryDirectory(prefix="assay-") as folder:
        reply = Path(folder, "reply")
        ended = subprocess.run(
            [sys.executable, "-P", "-m", __name__, str(reply)],
            input=pickle.dumps((work, store.url)),
            stdout=_STANDARD_ERROR,  # What a plug-in prints must not mix with `--json`.
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            check=False,
        )
        if not reply.exists():
            raise PluginError(f"The plug-in's process died with status {ended.returncode}.")
        outcome: Sequence[Record] | str = pickle.loads(reply.read_bytes())
    if isinstance(outcome, str):
        raise PluginError(outcome)
    return outcome


def _serve(reply: Path) -> None:
    work, url = pickle.load(sys.stdin.buffer)
    try:
        outcome = work.run(ArtifactStore(url))
    except Exception as error:
        outcome = describe(error)
    reply.write_bytes(pickle.dumps(outcome))


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
