"""A suite's gate asks for evidence, so an inconclusive or missing verdict fails it."""

from assay_shared.cleaning.results import Comparison
from assay_shared.cleaning.suite import Gate
from assay_shared.results import GateResult
from assay_workers.report.formats import METRIC_NAMES, interval
from assay_workers.studies.cleaning.plan import BASELINE, Plan
from assay_workers.studies.cleaning.report.comparisons import by_pair


def check_gate(gate: Gate, plan: Plan, comparisons: list[Comparison]) -> GateResult:
    gated = [
        (arm, baseline, probe)
        for arm, baseline in plan.pairs()
        if baseline.cleaner == BASELINE and gate.cleaner in (None, arm.cleaner)
        for probe in plan.common_probes(arm, baseline)
        if gate.probe in (None, probe)
    ]
    unmet = [] if gated else ["No comparison matches the gate."]
    pairs = by_pair(comparisons)
    for arm, baseline, probe in gated:
        name = f"{arm.dataset} {arm.defects}/{arm.cleaner} {probe}"
        own = pairs.get((arm, baseline), [])
        found = next((one for one in own if (one.probe, one.metric) == (probe, gate.metric)), None)
        if found is None:
            unmet.append(f"{name} has no verdict.")
        elif not _passes(gate, found):
            unmet.append(
                f"{name} is {found.verdict}, at {interval(found.ci_low, found.ci_high)} points."
            )
    wanted = f"a gain of at least {100 * gate.min_gain:g} points" if gate.min_gain else gate.require
    return GateResult(
        passed=not unmet, requirement=f"{wanted} on {METRIC_NAMES[gate.metric]}", unmet=unmet
    )


def _passes(gate: Gate, comparison: Comparison) -> bool:
    if gate.min_gain:
        return comparison.verdict == "helped" and comparison.ci_low >= gate.min_gain
    return comparison.verdict in ("helped", gate.require)
