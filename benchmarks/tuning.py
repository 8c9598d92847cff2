"""The same search for both sides of a comparison at equal accuracy."""

from collections.abc import Callable, Sequence
from functools import partial

from benchmarks.figures import timed

SCHEDULES = {
    "six epochs or more": (6, 10, 15, 25),
    "the fewest epochs": (1, 2, 3, 4, 6, 10, 15, 25),
}


def time_to_reach(
    wanted: float, fit: Callable[[int, float], float], rates: Sequence[float]
) -> dict[str, tuple[float, str]]:
    """For each schedule, the seconds of its shortest fit that is as accurate, and what that was."""
    found = {}
    for name, schedule in SCHEDULES.items():
        for epochs in schedule:
            accuracy, rate = max((fit(epochs, rate), rate) for rate in rates)
            if accuracy >= wanted:
                break
        seconds, _ = timed(partial(fit, epochs, rate), repeats=3)
        found[name] = seconds, f"{accuracy:.1%} after {epochs} at {rate}"
    return found
