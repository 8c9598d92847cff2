"""Runs and their attempts, as the terminal shows them."""

from datetime import datetime

from assay.runs.standing import Standing, Summary
from assay.terminal import say, show_table
from assay_shared.ledger.tables import UNFINISHED

_MOST_LINES = 10
_NEXT_STEPS = {
    "running": "`assay resume {0}` waits for it, and `assay cancel {0}` stops it.",
    "stalled": "It goes on when a worker comes. `assay cancel {0}` stops it.",
    "completed": "`assay report {0}` writes its report.",
}


def show_runs(runs: list[Summary]) -> None:
    rows = [
        [run.run_id, run.suite, _local(run.created_at), run.state, _progress(run)] for run in runs
    ]
    show_table(["run", "suite", "started", "state", "stage"], rows, names=5)
    if not runs:
        say("The ledger has no runs yet. Start one with `assay submit` or `assay check`.")


def show_standing(run: Standing) -> None:
    where = "on the fleet" if run.on_fleet else "without a fleet"
    say(f"Run {run.run_id} of {run.suite}, started {_local(run.created_at)} {where}: {run.state}.")
    say(*run.problems, "", style="yellow")
    states = next(iter(run.units.values()), {})
    rows = [[stage, *(f"{n:,}" for n in counts.values())] for stage, counts in run.units.items()]
    show_table(["stage", *states], rows, names=1)

    notable = [attempt for attempt in run.attempts if attempt.outcome != "done"]
    rows = [
        [one.unit, one.worker, one.outcome or "running", str(one.number), f"{one.seconds:,.1f}"]
        for one in notable[-_MOST_LINES:]
    ]
    show_table(["unit", "worker", "outcome", "attempt", "seconds"], rows, names=3)
    for unit in run.held_up[:_MOST_LINES]:
        until = f" until {_local(unit.until)}" if unit.until else ""
        say(f"{unit.unit}: {unit.state}{until}: {unit.error}")

    seconds = sum(attempt.seconds for attempt in run.attempts)
    cost = sum(attempt.cost_usd for attempt in run.attempts)
    spent = f" and ${cost:,.4f} at known prices" if cost else ""
    say(f"{len(run.attempts):,} attempts took {seconds:,.1f} s{spent}. --json lists them all.")
    otherwise = "`assay resume {0}` does what is left, and retries what failed."
    say(_NEXT_STEPS.get(run.state, otherwise).format(run.run_id))


def _progress(run: Summary) -> str:
    counts = run.units.get(run.stage or "")
    if not counts or run.state not in ("running", "stalled", "interrupted"):
        return ""
    total = sum(counts.values())
    return f"{run.stage} {total - sum(counts[state] for state in UNFINISHED):,}/{total:,}"


def _local(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}"
