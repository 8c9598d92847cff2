"""The anonymizers' results in words."""

from collections.abc import Iterator, Mapping

from assay_shared.cleaning.privacy_results import PrivacyResult
from assay_shared.cleaning.results import Comparison, Results
from assay_workers.report.formats import MISSING, count, dollars, joined, percent, points, spaced
from assay_workers.report.table import Table, table_of
from assay_workers.studies.cleaning.report.naming import setting
from assay_workers.studies.cleaning.report.tables import arm_cells


def alerts(results: Results) -> Iterator[str]:
    blind = [setting(one) for one in results.privacy if one.leak_rate is None]
    if blind:
        yield (
            f"There are no gold spans for {joined(list(dict.fromkeys(blind)))}, so personal data "
            "that was missed there is unseen, and no leak rate can be given. Name a column of "
            "`spans`, or add the defects `pii`."
        )
    for one in results.privacy:
        if one.counts.withheld or one.test_rows_withheld:
            yield (
                f"On {setting(one)}, {one.cleaner} could not process some rows, and withheld them. "
                f"Training rows a seed: {_each(one, one.counts.withheld) or 'none'}. Test rows, "
                f"which were scored as empty: {_mean(one, one.test_rows_withheld)}."
            )


def accuracy_costs(results: Results, of: PrivacyResult) -> dict[str, Comparison]:
    """By probe, against the arm that was left as it was."""
    key = (of.dataset, of.defects, of.cleaner, "none", "accuracy")
    return {
        one.probe: one
        for one in results.comparisons
        if (one.dataset, one.defects, one.cleaner, one.baseline, one.metric) == key
    }


def leaks(results: Results) -> Table:
    costs = [accuracy_costs(results, one) for one in results.privacy]
    probes = dict.fromkeys(probe for own in costs for probe in own)
    rows = [
        {
            **arm_cells(one),
            "threshold": f"{one.threshold:g}" if one.model else "no model",
            "gold spans": _mean(one, one.gold.gold if one.gold else None),
            "leak rate": percent(one.leak_rate),
            **{f"accuracy, {probe}": _cost(own.get(probe)) for probe in probes},
        }
        for one, own in zip(results.privacy, costs, strict=True)
    ]
    note = "A gold span has leaked if any word of it is left, so annotate leaks them all."
    if any(one.gold and one.gold.predicted is None for one in results.privacy):
        note += " Where the spans are planted, misses in the dataset's own text are not counted."
    return table_of("Leaks and their price", 3, rows, note + " Changes are in points." * any(costs))


def details(results: Results) -> Iterator[Table]:
    rows = [
        {
            **arm_cells(one),
            **{
                f"{kind} {name}".replace("f1", "F1"): percent(share)
                for kind, matching in (("exact", one.exact), ("overlap", one.overlap))
                for name, share in matching or ()
            },
            "unlocated": _mean(one, one.gold.unlocated),
        }
        for one in results.privacy
        if one.gold
    ]
    note = (
        "Labels play no part. Planted spans give no precision, since other finds may be right too. "
        "Unlocated spans were changed before the anonymizer, and are in no rate."
    )
    yield table_of("Detection against gold", 3, rows, note)
    rows = [
        {
            **arm_cells(one),
            "model": one.model or MISSING,
            "by source": _each(one, one.counts.by_source),
            "by label": _each(one, one.counts.by_label),
        }
        for one in results.privacy
    ]
    yield table_of("Entities found", 6, rows, "In the training rows, as means over seeds.")
    note = (
        "Means over seeds, of what was detected. A rewrite has no replacements. Tokens and cost "
        "are of all seeds together, test rows included."
    )
    yield table_of("Entities replaced", 3, list(map(_replaced, results.privacy)), note)
    rows = [
        {
            **arm_cells(one),
            "criterion": spaced(judged.criterion),
            **{
                spaced(verdict): _mean(one, judged.verdicts.get(verdict, 0))
                for verdict in ("passed", "failed", "not_applicable", "unscored")
            },
            "checks passed": percent(
                1 - judged.failed / judged.checked if judged.checked else None
            ),
        }
        for one in results.privacy
        for judged in one.fidelity
    ]
    note = "Rows by verdict, as means over seeds. A check is of one entity or one relation."
    yield table_of("What the judge made of the anonymized rows", 4, rows, note)


def _replaced(one: PrivacyResult) -> dict[str, str]:
    summed = ("entities", "still_present", "unreplaced_entities", "unreplaced_values", "collisions")
    return {
        **arm_cells(one),
        "rows": _mean(one, one.counts.rows),
        "withheld": _mean(one, sum(one.counts.withheld.values())),
        **{spaced(name): _mean(one, getattr(one.counts, name)) for name in summed},
        "tokens": count(one.usage.tokens.input + one.usage.tokens.output),
        "cost": dollars(one.usage.cost_usd),
    }


def _cost(comparison: Comparison | None) -> str:
    return f"{points(comparison.delta)} {comparison.verdict}" if comparison else MISSING


def _mean(of: PrivacyResult, total: int | None) -> str:
    return count(total and total / len(of.seeds))


def _each(of: PrivacyResult, totals: Mapping[str, int]) -> str:
    return ", ".join(f"{_mean(of, total)} {spaced(name)}" for name, total in totals.items())
