"""Each cleaner across datasets."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from assay_shared.cleaning.results import Comparison, Summary
from assay_shared.records.cleaning import Arm
from assay_shared.statistics.verdicts import signed_rank
from assay_shared.suite import Metric
from assay_workers.studies.cleaning.report.comparisons import recovered_share, recovery
from assay_workers.studies.cleaning.report.measured import Measured


def summarise(measured: Measured, comparisons: list[Comparison]) -> Iterator[Summary]:
    """Entries cover the same datasets and probes, so as to be comparable, if they share two."""
    entries: dict[tuple[str, str, str, Metric], dict[tuple[str, str], float]] = defaultdict(dict)
    for one in comparisons:
        entries[one.defects, one.cleaner, one.baseline, one.metric][one.dataset, one.probe] = (
            one.delta
        )
    entries = {key: deltas for key, deltas in entries.items() if len({d for d, _ in deltas}) > 1}
    common = set.intersection(*map(set, entries.values())) if entries else set()
    is_enough = len({dataset for dataset, _ in common}) > 1
    for (defects, cleaner, baseline, metric), deltas in entries.items():
        cells = [cell for cell in deltas if cell in common or not is_enough]
        datasets = list(dict.fromkeys(dataset for dataset, _ in cells))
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
