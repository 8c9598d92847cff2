"""Running other people's code in a process of its own.

There it can crash without taking the run down, and open a process pool, which a Celery worker's
daemonic children cannot.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence

from assay_shared.artifacts import ArtifactStore
from assay_shared.errors import PluginError, describe
from assay_shared.ledger.ledger import Ledger
from assay_shared.records import Record
from assay_workers.context import Context
from assay_workers.studies.study import Work

_STANDARD_ERROR = 2


def run_isolated(work: Work, context: Context) -> Sequence[Record]:
    with tempfile.TemporaryFile() as reply:
        with subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(reply.fileno())],
            stdin=subprocess.PIPE,
            stdout=_STANDARD_ERROR,  # What a plug-in prints must not mix with `--json`.
            pass_fds=[reply.fileno()],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        ) as child:
            assert child.stdin
            pickle.dump(
                (work, context.store.url, context.ledger.url, context.unit, context.policy),
                child.stdin,
            )
            child.stdin.flush()
            child.wait()
        reply.seek(0)
        answer = reply.read()
    if not answer:
        raise PluginError(f"The plug-in's process died with status {child.returncode}.")
    outcome: Sequence[Record] | str = pickle.loads(answer)
    if isinstance(outcome, str):
        raise PluginError(outcome)
    return outcome


def _serve(reply: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    work, store, ledger, unit, policy = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        outcome = work.run(Context(ArtifactStore(store), Ledger(ledger), unit, policy))
    except Exception as error:
        outcome = describe(error)
    with os.fdopen(reply, "wb") as file:
        pickle.dump(outcome, file)


def _exit_with_parent() -> None:
    """The parent holds our input open for as long as it lives."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
