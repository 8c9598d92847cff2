"""A cleaning run's results as tables of words."""

from collections.abc import Iterator

from assay_shared.cleaning.hygiene_results import HygieneResult
from assay_shared.cleaning.results import DatasetResult, Results, Spread
from assay_shared.records.cleaning import OfArm
from assay_workers.report.formats import (
    METRIC_NAMES,
    MISSING,
    count,
    interval,
    joined,
    percent,
    points,
    probability,
)
from assay_workers.report.table import Table, table_of
from assay_workers.studies.cleaning.report.naming import contest


def arm_cells(of: OfArm) -> dict[str, str]:
    return {"dataset": of.dataset, "defects": of.defects, "cleaner": of.cleaner}


def _spread(spread: Spread) -> str:
    return f"{100 * spread.mean:.1f} ± {100 * spread.std:.1f}"


def scores(results: Results) -> Table:
    rows = [
        {
            **arm_cells(arm),
            "probe": arm.probe,
            "rows": count(arm.rows.mean),
            "accuracy": _spread(arm.accuracy),
            "macro-F1": _spread(arm.macro_f1),
            "seconds": f"{arm.train_seconds.mean:.2f}",
            "reused": f"{arm.reused_fits} of {len(arm.seeds)}",
        }
        for arm in results.arms
    ]
    note = (
        "Percent, as mean ± standard deviation over seeds. Epochs are equal, so a larger arm gets "
        "more updates. A reused fit was identical to another, in this run or an earlier one."
    )
    return table_of("Scores", 4, rows, note)


def comparisons(results: Results) -> Table:
    rows = [
        {
            **arm_cells(one),
            "cleaner": contest(one),
            "probe": one.probe,
            "metric": METRIC_NAMES[one.metric],
            "verdict": one.verdict,
            "change": points(one.delta),
            "95% interval": interval(one.ci_low, one.ci_high),
            "adjusted p": probability(one.p_adjusted),
            "recovered": percent(one.recovered, 0),
        }
        for one in results.comparisons
    ]
    note = (
        "Changes are in points. p is adjusted by Holm's method over the run's comparisons of one "
        "metric; intervals are not. Recovered is the share won back of what the defects cost"
    )
    undamaged = any(arm.defects == "none" for arm in results.arms)
    return table_of(
        "Comparisons",
        6,
        rows,
        note + ("." if undamaged else ": add none to the defects to get it."),
    )


def summary(results: Results) -> Table:
    rows = [
        {
            "defects": one.defects,
            "cleaner": contest(one),
            "metric": METRIC_NAMES[one.metric],
            "mean change": points(one.delta),
            "wins": str(one.wins),
            "losses": str(one.losses),
            "p": probability(one.p_value),
            "recovered": percent(one.recovered, 0),
        }
        for one in results.summary
    ]
    covered = {joined(one.datasets) for one in results.summary}
    scope = f"Over {covered.pop()}" if len(covered) == 1 else "Each over its own datasets"
    note = f"{scope}, with probes pooled. p is Wilcoxon's, unadjusted, and takes six datasets."
    return table_of("Across datasets", 3, rows, note)


def leakage(results: Results) -> Table:
    rows = [
        {
            "dataset": one.dataset,
            "defects": one.defects,
            "against": one.reference,
            "probe": one.probe,
            "metric": METRIC_NAMES[one.metric],
            "inflation": points(one.delta),
            "95% interval": interval(one.ci_low, one.ci_high),
        }
        for one in results.leakage
    ]
    return table_of(
        "Leakage",
        5,
        rows,
        "The points that leaked test rows add to a score. They are memory, not skill.",
    )


def mcnemar(results: Results) -> Table:
    rows = [
        {
            **arm_cells(one),
            "cleaner": contest(one),
            "probe": one.probe,
            "seeds better": str(
                sum(s.only_cleaner > s.only_baseline for s in one.mcnemar if s.p_value < 0.05)
            ),
            "seeds worse": str(
                sum(s.only_cleaner < s.only_baseline for s in one.mcnemar if s.p_value < 0.05)
            ),
            "seeds": str(one.seeds),
        }
        for one in results.comparisons
        if one.mcnemar
    ]
    note = "Seeds whose two models differ at p < 0.05. A diagnostic: it ignores training's luck."
    return table_of("McNemar's test by seed", 4, rows, note)


def datasets(results: Results) -> Table:
    def sampled(rows: int, requested: int | None) -> str:
        return count(rows) + (
            f" of {requested:,} requested" if requested and requested != rows else ""
        )

    def row(one: DatasetResult) -> dict[str, str]:
        return {
            "dataset": one.name,
            "test set": one.split if one.split in ("given", "none") else f"held out by {one.split}",
            "classes": count(len(one.classes)),
            "training rows": sampled(one.train_rows, one.train_rows_requested),
            "available": count(one.train_rows_available),
            "test rows": sampled(one.test_rows, one.test_rows_requested),
            "in the split": count(one.test_rows_available),
            "test texts in train": count(one.test_overlap),
        }

    dropped = results.method.protocol.test_overlap == "drop"
    note = f"Test texts that are also in the training split are {'not ' * dropped}scored."
    return table_of("Datasets", 2, [row(one) for one in results.datasets], note)


def versions(results: Results) -> Table:
    rows = [
        {
            "dataset": dataset.name,
            "version": one.name,
            "training rows": count(one.rows),
            "taken out as test rows": count(one.test_rows_removed),
        }
        for dataset in results.datasets
        for one in dataset.versions
    ]
    return table_of(
        "Versions",
        2,
        rows,
        "The test rows and their near-duplicates are taken out of every version.",
    )


def hygiene(results: Results) -> Iterator[Table]:
    cleaned = [one for one in results.hygiene if one.rows_per_second]
    note = "Means over seeds. A source row is lost if no copy of it is left under its own label."
    yield table_of("Rows in and out", 3, [arm_cells(one) | _flow(one) for one in cleaned], note)
    rows = [
        arm_cells(one) | {name.replace("_", " "): count(rows) for name, rows in one.kept.items()}
        for one in results.hygiene
    ]
    yield table_of(
        "What each arm trains on",
        3,
        rows,
        "Groups are of equal texts; in a conflict, their labels differ.",
    )
    rows = [
        {
            **arm_cells(one),
            "step": c.step,
            "action": c.action,
            "reason": c.reason,
            "rows": count(c.rows),
        }
        for one in cleaned
        for c in one.changes
    ]
    yield table_of("Changes by step and reason", 6, rows)
    rows = [
        {
            **arm_cells(one),
            "kind": found.defect,
            "injected": count(found.injected),
            "precision": percent(found.precision),
            "recall": percent(found.recall),
        }
        for one in cleaned
        for found in one.detection
    ]
    note = "Caught means dropped or put right. Rows that a step lost count against what it caught."
    yield table_of("Defects caught", 4, rows, note)
    rows = [
        {
            **arm_cells(one),
            "kind": f.defect or "(sound)",
            "fate": f.action,
            "step": f.step or MISSING,
            "rows": count(f.rows),
        }
        for one in cleaned
        if one.detection
        for f in sorted(one.fates, key=lambda fate: (fate.defect or "", -fate.rows))
    ]
    yield table_of("Each kind's fate, by step", 6, rows)


def rows_by_action(of: HygieneResult) -> dict[str, float]:
    actions = ("kept", "relabelled", "rewritten", "dropped")
    return {
        action: sum(fate.rows for fate in of.fates if fate.action == action) for action in actions
    }


def _flow(of: HygieneResult) -> dict[str, str]:
    actions = rows_by_action(of)
    return {
        "in": count(of.given["rows"]),
        "kept": count(of.kept["rows"]),
        "dropped": count(actions["dropped"]),
        "relabelled": count(actions["relabelled"]),
        "source rows lost": count(of.source_rows_lost),
        "most of a class": percent(of.largest_class_loss),
        "rows a second": count(of.rows_per_second),
        "training time saved": percent(of.training_time_saved, 0),
    }
