"""One verdict for each pair of arms, in sentences that are derived from its numbers."""

from collections.abc import Iterator

import numpy as np

from assay_shared.cleaning.results import ClassChange, Comparison, Headline
from assay_shared.records.cleaning import Arm
from assay_shared.results import Verdict
from assay_shared.statistics.verdicts import MIN_SEEDS, headline
from assay_workers.report.formats import METRIC_NAMES, joined, percent, plural, points
from assay_workers.studies.cleaning.report.comparisons import by_pair, recovered_share, recovery
from assay_workers.studies.cleaning.report.measured import METRICS, Measured
from assay_workers.studies.cleaning.report.naming import contest, setting

_CLASSES_NAMED = 5
_OUTCOMES: dict[Verdict, str] = {
    "helped": "helped",
    "harmed": "did harm",
    "no_harm": "did no harm, and no gain was shown",
    "inconclusive": "gave no clear answer",
}


def headlines(measured: Measured, comparisons: list[Comparison]) -> Iterator[Headline]:
    for (arm, baseline), own in by_pair(comparisons).items():
        probes = list(dict.fromkeys(one.probe for one in own))
        missing = [p for p in measured.plan.common_probes(arm, baseline) if p not in probes]
        verdict = headline((one.metric, one.verdict) for one in own)
        if missing and verdict != "harmed":
            verdict = "inconclusive"
        classes = _class_changes(measured, arm, baseline, probes)
        recovered = recovered_share(
            [recovery(measured, arm, baseline, p, "accuracy") for p in probes]
        )
        grouped = "group" in measured.test(arm.dataset).columns
        disagreement = _disagreement(own)
        caveats = [
            f"There is no result for {joined(missing)}." if missing else None,
            _why_inconclusive(own, measured.plan.margin, grouped)
            if verdict == "inconclusive"
            else None,
            disagreement,
            _fallen(classes, measured.plan.margin),
        ]
        yield Headline(
            **arm._asdict(),
            baseline=baseline.cleaner,
            verdict=verdict,
            sentence=_sentence(own, verdict, measured.same_rows(arm, baseline), recovered),
            caveats=list(filter(None, caveats)),
            probes_disagree=disagreement is not None,
            classes=classes,
        )


def _sentence(
    own: list[Comparison], verdict: Verdict, same_rows: bool, recovered: float | None
) -> str:
    subject = f"On {setting(own[0])}, {contest(own[0])}"
    if same_rows:
        return f"{subject} made no difference to the training rows."
    harmful = [one.metric for one in own if one.verdict == "harmed"]
    metric = "accuracy" if set(harmful) == {"accuracy"} else "macro_f1"
    effects = [
        f"{points(one.delta)} points with {one.probe}" for one in own if one.metric == metric
    ]
    sentence = f"{subject} {_OUTCOMES[verdict]}: {METRIC_NAMES[metric]} {joined(effects)}."
    if verdict == "helped" and recovered:
        sentence += f" It won back {percent(recovered, 0)} of the accuracy that the defects cost."
    return sentence


def _why_inconclusive(own: list[Comparison], margin: float, grouped: bool) -> str | None:
    open_ones = [one for one in own if one.needs]
    if not open_ones:
        return "A unit that it depends on failed."
    if (seeds := min(one.seeds for one in own)) < MIN_SEEDS:
        return f"A verdict takes {MIN_SEEDS} seeds or more, and this has {seeds}."
    for one in open_ones:
        if one.needs == "review" and one.delta_on_disputed_labels is not None:
            return (
                f"It turns on held-out labels that may be wrong: {METRIC_NAMES[one.metric]} with "
                f"{one.probe} is {points(one.delta)} points on the labels as given, and "
                f"{points(one.delta_on_disputed_labels)} if the disputed ones are changed."
            )
    weakest = max(open_ones, key=lambda one: one.detectable)
    more = "seeds" if weakest.needs == "seeds" else "test groups" if grouped else "test rows"
    if weakest.detectable > 1:
        return f"This run could detect no effect of any size; more {more} would help most."
    return (
        f"A loss of over {100 * margin:.1f} points cannot be ruled out. This run could detect an "
        f"effect of about {100 * weakest.detectable:.1f} points; more {more} would help most."
    )


def _disagreement(own: list[Comparison]) -> str | None:
    """One probe found a real change, and another did not find the same."""
    for metric in reversed(METRICS):
        by_probe = [one for one in own if one.metric == metric]
        real = [one for one in by_probe if one.verdict in ("helped", "harmed")]
        if any(other.verdict != one.verdict for one in real for other in by_probe):
            said = [f"{one.probe} says {one.verdict} ({points(one.delta)})" for one in by_probe]
            return f"The probes disagree on {METRIC_NAMES[metric]}: {joined(said)}."
    return None


def _fallen(classes: list[ClassChange], margin: float) -> str | None:
    fallen = [one for one in classes if one.recall < one.baseline_recall - margin]
    fallen.sort(key=lambda one: one.recall - one.baseline_recall)
    named = [
        f"{one.name!r} ({points(one.recall - one.baseline_recall)})"
        for one in fallen[:_CLASSES_NAMED]
    ]
    if len(fallen) > len(named):
        named.append(plural(len(fallen) - len(named), "more class"))
    return f"Recall fell for {joined(named)}." if fallen else None


def _class_changes(
    measured: Measured, arm: Arm, baseline: Arm, probes: list[str]
) -> list[ClassChange]:
    """Recall, as the mean over probes and seeds."""
    labels, names = measured.labels(arm.dataset), measured.datasets[arm.dataset].classes
    rows = np.bincount(labels)

    def recall(side: Arm) -> list[float]:
        right = [
            (
                measured.predictions(side, probe, measured.common_seeds(probe, arm, baseline))
                == labels
            ).mean(0)
            for probe in probes
        ]
        return list(np.bincount(labels, np.mean(right, 0)) / np.maximum(rows, 1))

    changes = zip(names, rows.tolist(), recall(baseline), recall(arm), strict=False)
    return [
        ClassChange(name=name, test_rows=size, baseline_recall=before, recall=after)
        for name, size, before, after in changes
        if size
    ]
