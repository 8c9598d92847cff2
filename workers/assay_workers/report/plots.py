"""Where the marks of the page's plots go. CSS draws them, so they reflow and take a theme."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

_PADDING = 0.06
_MOST_TICKS = 6


@dataclass(frozen=True)
class Axis:
    """For fractions, labelled in points."""

    low: float
    high: float

    @classmethod
    def around(cls, values: Iterable[float], least_span: float = 0.02) -> Axis:
        low, *_, high = sorted(2 * list(values))
        spare = max(least_span - (high - low), 0) / 2 + _PADDING * max(high - low, least_span)
        return cls(low - spare, high + spare)

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)

    def at(self, value: float) -> str:
        return f"{100 * self.share(value):.2f}%"

    def span(self, one: float, other: float) -> str:
        """The CSS that stretches a mark between two values."""
        return f"left:{self.at(min(one, other))};width:{self.at(self.low + abs(one - other))}"

    def ticks(self) -> list[tuple[str, str]]:
        """Places and labels, at round numbers."""
        return [(self.at(value), f"{100 * value:.4g}") for value in self.round_values()]

    def round_values(self) -> list[float]:
        rough = (self.high - self.low) / _MOST_TICKS
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        multiples = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [multiple * step for multiple in multiples]
