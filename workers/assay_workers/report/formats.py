"""How numbers and names read in a report."""

import re

from assay_shared.hashing import digest

METRIC_NAMES = {"accuracy": "accuracy", "macro_f1": "macro-F1"}
MISSING = "\N{EN DASH}"


def points(difference: float) -> str:
    return f"{100 * difference:+z.1f}"


def interval(low: float, high: float) -> str:
    return f"{points(low)} to {points(high)}"


def percent(share: float | None, digits: int = 1) -> str:
    return MISSING if share is None else f"{100 * share:z.{digits}f}%"


def count(rows: float | None) -> str:
    """A mean over seeds keeps a decimal while it is small."""
    if rows is None:
        return MISSING
    return f"{rows:.1f}".removesuffix(".0") if rows < 10 else f"{rows:,.0f}"


def probability(p: float | None) -> str:
    if p is None:
        return MISSING
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return "< $0.0001" if 0 < cost < 0.0001 else f"${cost:,.{4 if 0 < cost < 1 else 2}f}"


def spaced(name: str) -> str:
    return name.replace("_", " ")


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def joined(words: list[str]) -> str:
    return " and ".join([", ".join(words[:-1]), words[-1]] if len(words) > 1 else words)


def file_name(name: str) -> str:
    """Safe as one part of a path on any system, and distinct for distinct names."""
    plain = re.sub(r"[^a-z0-9_-]+", "_", name.lower())[:60]
    return plain if plain == name else f"{plain}-{digest(name)[:6]}"
