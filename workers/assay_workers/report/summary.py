"""Each cleaner across datasets."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from assay_shared.records import Arm
from assay_shared.results import Comparison, Summary
from assay_shared.statistics.verdicts import signed_rank
from assay_shared.suite import Metric
from assay_workers.report.comparisons import recovered_share, recovery
from assay_workers.report.measured import Measured


def summarise(measured: Measured, comparisons: list[Comparison]) -> Iterator[Summary]:
    """Every entry covers the same datasets and probes, or entries could not be compared."""
    entries: dict[tuple[str, str, str, Metric], dict[tuple[str, str], float]] = defaultdict(dict)
    for one in comparisons:
        entries[one.defects, one.cleaner, one.baseline, one.metric][one.dataset, one.probe] = (
            one.delta
        )
    entries = {key: deltas for key, deltas in entries.items() if len({d for d, _ in deltas}) > 1}
    cells = [
        cell
        for cell in next(iter(entries.values()), {})
        if all(cell in e for e in entries.values())
    ]
    datasets = list(dict.fromkeys(dataset for dataset, _ in cells))
    if len(datasets) < 2:
        return
    for (defects, cleaner, baseline, metric), deltas in entries.items():
        effects = [
            fmean(deltas[cell] for cell in cells if cell[0] == dataset) for dataset in datasets
        ]
        recoveries = [
            recovery(
                measured,
                Arm(dataset, defects, cleaner),
                Arm(dataset, defects, baseline),
                probe,
                metric,
            )
            for dataset, probe in cells
        ]
        yield Summary(
            defects=defects,
            cleaner=cleaner,
            baseline=baseline,
            metric=metric,
            datasets=datasets,
            delta=fmean(effects),
            wins=sum(effect > 0 for effect in effects),
            losses=sum(effect < 0 for effect in effects),
            p_value=signed_rank(effects),
            recovered=recovered_share(recoveries),
        )
