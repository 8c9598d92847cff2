"""Running work in a process of its own: other people's code, and anything with a time limit.

There it can be killed, can crash without taking the run down, and can open a process pool, which
a Celery worker's daemonic children cannot.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress

from assay_shared.artifacts import ArtifactStore
from assay_shared.garbage import collect_seldom
from assay_shared.ledger.leases import Ending
from assay_shared.ledger.ledger import Ledger
from assay_workers.context import Context
from assay_workers.execution.endings import ending_for
from assay_workers.studies.study import Work

_STANDARD_ERROR = 2
_POLL_SECONDS = 0.02


def run_isolated(work: Work, context: Context) -> Ending:
    ledger, limit = context.ledger, context.policy.time_limit_seconds
    services = (context.store.url, ledger.url, ledger.lease_seconds)
    with tempfile.TemporaryFile() as reply:
        with subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(reply.fileno())],
            stdin=subprocess.PIPE,
            stdout=_STANDARD_ERROR,  # What a plug-in prints must not mix with `--json`.
            pass_fds=[reply.fileno()],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # So that what it starts can be killed with it.
        ) as child:
            assert child.stdin
            pickle.dump(
                (work, services, context.unit, context.policy, context.devices), child.stdin
            )
            child.stdin.flush()
            in_time = _wait(child, context.abandoned, limit or float("inf"))
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
        reply.seek(0)
        answer = reply.read()
    if not in_time:
        return Ending("failed", f"It was stopped after {limit:g} s. See `time_limit_seconds`.")
    if child.returncode == -signal.SIGKILL:  # As the kernel does when memory runs out.
        return Ending("lost", "Its process was killed. It may need more memory.")
    if child.returncode or not answer:
        return Ending("failed", f"Its process died with status {child.returncode}.")
    ending: Ending = pickle.loads(answer)
    return ending


def _wait(child: subprocess.Popen[bytes], abandoned: threading.Event, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while child.poll() is None and not abandoned.wait(_POLL_SECONDS):
        if time.monotonic() > deadline:
            return False
    return True


def _serve(reply: int) -> None:
    collect_seldom()
    work, (store, *ledger), unit, policy, devices = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    try:
        for family, recipe in work.recipes():
            recipe.require_unchanged(family)
        context = Context(ArtifactStore(store), Ledger(*ledger), unit, policy, devices)
        ending = Ending("done", records=work.run(context))
    except Exception as error:
        ending = ending_for(error, unit)
    with os.fdopen(reply, "wb") as file:
        pickle.dump(ending, file)


def _die_with_parent() -> None:
    """The parent holds our input open for as long as it lives."""
    os.read(sys.stdin.fileno(), 1)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
