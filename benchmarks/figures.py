"""What a benchmark reports, and how it is timed."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    detail: str = ""
    """The measurements behind a ratio."""
    at_least: float | None = None
    at_most: float | None = None

    @property
    def meets_target(self) -> bool:
        high_enough = self.at_least is None or self.value >= self.at_least
        return high_enough and (self.at_most is None or self.value <= self.at_most)


def timed[Result](work: Callable[[], Result], repeats: int = 1) -> tuple[float, Result]:
    """The least wall-clock seconds of several tries, and what the last one returned."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def faster(name: str, ours: float, theirs: float, note: str = "", at_least: float = 2) -> Figure:
    """From the seconds that each side took."""
    detail = f"{ours:.3g} s against {theirs:.3g} s{note}"
    return Figure(name, theirs / ours, "x", detail, at_least=at_least)
