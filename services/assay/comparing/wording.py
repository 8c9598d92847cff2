"""A comparison of two runs in words, for the terminal and the page."""

from assay.comparing.findings import Compared, Difference, Names
from assay_workers.report.formats import (
    METRIC_NAMES,
    MISSING,
    interval,
    percent,
    points,
    probability,
)
from assay_workers.report.table import Table, table_of

METRICS = METRIC_NAMES | {"rubric": "rubric grade", "score": "score"}

_UNSAID = {("defects", "none"), ("mode", "default")}
_NEEDS = {"seeds": "more seeds", "test_rows": "more test rows", "review": "labels reviewed"}


def title(a: Names, b: Names) -> str:
    return " · ".join(
        name if name == b[field] else f"{name} → {b[field]}"
        for field, name in a.items()
        if not (name == b[field] and (field, name) in _UNSAID)
    )


def table(compared: Compared) -> Table:
    rows = [_row(one) for one in compared.differences]
    filled = [name for name in rows[0] if any(row[name] != MISSING for row in rows)]
    note = (
        "Changes are B less A, in points. p is adjusted by Holm's method over the comparisons of "
        "one metric; intervals are not."
    )
    return table_of("Differences", 3, [{name: row[name] for name in filled} for row in rows], note)


def gate_lines(compared: Compared) -> list[str]:
    if not (gate := compared.gate):
        return []
    return [f"The gate ({gate.requirement}) {'passed' if gate.passed else 'failed'}.", *gate.unmet]


def _row(one: Difference) -> dict[str, str]:
    low, high, counts = one.ci_low, one.ci_high, one.counts
    return {
        "compared": title(one.a, one.b),
        "metric": METRICS[one.metric],
        "verdict": one.verdict,
        "A": percent(one.score_a),
        "B": percent(one.score_b),
        "change": points(one.delta),
        "95% interval": MISSING if low is None or high is None else interval(low, high),
        "adjusted p": probability(one.p_adjusted),
        "rows": f"{one.rows:,}" + (f" ({one.coverage:.0%})" if one.coverage < 1 else ""),
        "only A right": f"{counts.only_baseline:,}" if counts else MISSING,
        "only B right": f"{counts.only_ours:,}" if counts else MISSING,
        "could detect": points(one.detectable) if one.needs and one.detectable else MISSING,
        "needs": _NEEDS.get(one.needs or "", MISSING),
    }
