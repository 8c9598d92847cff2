"""The tables of what was measured: benchmarks, speeds and the ranking of checkpoints."""

from assay_shared.fluency.benchmark import HEADLINES, Figure
from assay_shared.fluency.results import FluencyResults
from assay_shared.records.fluency import PanelBenchmark, PanelName
from assay_workers.report.formats import MISSING, count, interval, points, probability
from assay_workers.report.table import Table, table_of
from assay_workers.studies.fluency.report.making import by_reason
from assay_workers.studies.fluency.report.prose import METRICS, SUBJECTS, caveat, contests, finding


def hundredths(value: float | None) -> str:
    return MISSING if value is None else f"{100 * value:z.1f}"


def title(dataset: PanelBenchmark) -> str:
    is_diagnostic = not dataset.weight and dataset.panel != "own"
    return dataset.dataset + " (weight 0)" * is_diagnostic


def headlines(dataset: PanelBenchmark) -> list[Figure]:
    return [one for one in dataset.figures if one.metric == HEADLINES[dataset.kind]]


def figures(results: FluencyResults, panel: PanelName) -> Table:
    rows = []
    for dataset in (one for one in results.benchmarks if one.panel == panel):
        headline = HEADLINES[dataset.kind]
        second = {one.scorer: one for one in dataset.figures if one.metric != headline}
        rows += [
            {
                "dataset": title(dataset),
                "metric": METRICS[headline],
                "scorer": one.scorer,
                "value": hundredths(one.value),
                "95% interval": f"{hundredths(one.ci_low)} to {hundredths(one.ci_high)}",
                "Kendall or strict": hundredths(second[one.scorer].value),
                "rows": f"{dataset.rows:,}",
                "unscored": f"{dataset.unscored[one.scorer]:,}",
            }
            for one in headlines(dataset)
        ]
    note = f"Accuracy is in percent, and correlations are times 100. {caveat(results, panel)}"
    return table_of(f"Figures on the {SUBJECTS[panel]}", 3, rows, note.strip())


def differences(results: FluencyResults, panel: PanelName) -> Table:
    rows = [
        {
            "dataset": title(dataset),
            "compared": f"{one.scorer} against {one.baseline}",
            "finding": finding(one),
            "difference": points(one.delta),
            "95% interval": interval(one.ci_low, one.ci_high),
            "adjusted p": probability(one.p_adjusted),
        }
        for dataset in results.benchmarks
        if dataset.panel == panel
        for one in contests(results, dataset)
    ]
    note = "In points, on the same rows. The intervals are not adjusted."
    return table_of(f"Differences on the {SUBJECTS[panel]}", 3, rows, note)


def speed(results: FluencyResults) -> Table:
    rows = [
        {
            "on": SUBJECTS[one.on],
            "scorer": one.scorer,
            "device": one.device if one.texts_per_second else MISSING,
            "without a score": by_reason(one.errors),
            "texts": f"{one.texts:,}",
            "reused": f"{one.reused:,}",
            "texts a second": count(one.texts_per_second),
        }
        for one in results.scoring
    ]
    note = "Loading a model is not timed. Reused scores count with the time that they first took."
    return table_of("Scoring", 4, rows, note)


def ranking(results: FluencyResults) -> Table:
    rows = [
        {
            "place": str(one.rank.place) if one.rank else MISSING,
            "evaluator": one.evaluator,
            "on the development panel": ", ".join(
                f"{name} {hundredths(value)}"
                for name, value in (one.rank.headlines if one.rank else {}).items()
            )
            or MISSING,
            "mean rank": f"{one.rank.mean_rank:.2f}" if one.rank else MISSING,
            "step": f"{one.step:,} of {one.steps:,}",
            "loss": f"{one.loss:.3f}",
            "seconds": count(one.seconds) + " (reused)" * one.reused,
        }
        for one in results.checkpoints
    ]
    note = "Loss and seconds are of training since the checkpoint before."
    return table_of("Checkpoints", 3, rows, note)


def datasets(results: FluencyResults) -> Table:
    rows = [
        {
            "panel": one.panel,
            "dataset": one.dataset,
            "checksum": (one.checksum or MISSING)[:12],
            "weight": MISSING if one.panel == "own" else f"{one.weight:g}",
            "in development": f"{one.in_development:,}",
            "in training": f"{one.in_training:,}",
            "rows left": f"{one.rows:,}",
            "clusters": f"{one.clusters:,}",
        }
        for one in results.benchmarks
    ]
    note = (
        "A row is removed if it shares a text, whatever its case, spacing and punctuation, with "
        "the development panel or with an evaluator's training split. Of a panel, so is a row "
        "that shares a long sentence with training."
    )
    return table_of("Overlap removed", 3, rows, note)
