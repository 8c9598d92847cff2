"""Audits and the step `judge` as tables of words."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from assay_shared.cleaning.audit_results import Agreement, AuditResult
from assay_shared.cleaning.results import Results
from assay_shared.records.usage import Usage
from assay_workers.report.formats import MISSING, count, dollars, percent, plural, spaced
from assay_workers.report.table import Table, table_of

_CRITERIA = {
    "overall": "overall",
    "label_consistency": "label",
    "clarity": "clarity",
    "signal": "signal",
}
_WHY = {
    "pending": "it is still waiting. The verdicts are final, and this report will be written again",
    "prepared": "its batch was prepared, and nothing was sent. Set `batch: true` to send it",
    "over_budget": "budget_usd ran out. Raise it and submit again, to pay only for the rest",
}
_BY_DESIGN = ("unsure", "over_limit")


def audits(results: Results) -> Table:
    rows = [
        {
            "dataset": one.dataset,
            "defects": one.defects,
            "cleaner": one.cleaner,
            "model": one.model + f" ({one.name})" * (one.name != one.model),
            "status": spaced(one.status),
            "scored": f"{one.scored:,} of {one.requested:,}",
            "mean": _score(one.mean_score),
            "lowest": count(one.lowest_score),
            **_usage(one.usage),
        }
        for one in results.audits
    ]
    note = (
        "Scores run from 0 to 10. The mean and the lowest are of the rows that the arm trains on, "
        "and appear only if every requested row was scored. Latency is a request's mean."
    )
    return table_of("Audits", 5, rows, note + cost_caveats(one.usage for one in results.audits))


def groups(results: Results) -> Table:
    rows = [
        {
            **_audit(one),
            "rows": group.group,
            "in the draw": count(group.draw_rows),
            "scored": f"{group.scored:,} of {group.requested:,}",
            "flagged": count(group.flagged),
            **{
                heading: _score(group.means[criterion] if group.means else None)
                for criterion, heading in _CRITERIA.items()
            },
        }
        for one in results.audits
        if one.scored
        for group in one.groups
    ]
    note = (
        "The model is not told what the cleaner did, and sees a relabelled row under its new "
        "label. Flagged means under 5 overall. A sound row that was dropped as a copy scores well."
    )
    return table_of("Kept, relabelled and dropped rows", 3, rows, note)


def truth(results: Results) -> Table:
    rows = [
        {
            **_audit(one),
            "spoiled rows flagged": f"{found.both:,} of {found.both + found.only_first:,}",
            "other rows flagged": f"{found.only_second:,} of {found.only_second + found.neither:,}",
            **_agreement(found),
        }
        for one in results.audits
        if (found := one.truth)
    ]
    note = (
        "A test of the model. A row is spoiled if it is injected junk, or has another label than "
        "its source row, whose label is taken to be right. Kappa is 0 by chance, and at best 1."
    )
    return table_of("Agreement with the injected truth", 2, rows, note)


def between_models(results: Results) -> Table:
    rows = [
        {
            "dataset": one.dataset,
            "first": one.first,
            "second": one.second,
            "both flag": count(one.both),
            "only first": count(one.only_first),
            "only second": count(one.only_second),
            "neither": count(one.neither),
            **_agreement(one),
        }
        for one in results.audit_agreement
    ]
    return table_of("Agreement between models", 3, rows, "Over the rows that both scored.")


def issues(results: Results) -> Table:
    rows = [
        {**_audit(one), "issues": _counted(one.issues), "unsafe rows": count(one.unsafe)}
        for one in results.audits
        if one.issues or one.unsafe
    ]
    return table_of("Issues that models named", 3, rows, "In the sample, dropped rows included.")


def lowest_rows(results: Results) -> Table:
    rows = [
        {
            **_audit(one),
            "fate": row.group,
            "issues": ", ".join(map(spaced, scores.issues)) or MISSING,
            "source row": str(row.number or MISSING),
            **{heading: str(getattr(scores, name)) for name, heading in _CRITERIA.items()},
        }
        for one in results.audits
        for row in one.lowest_rows
        if (scores := row.scores)
    ]
    note = "Up to ten for each audit, lowest first. An injected row may have no source row."
    return table_of("Flagged rows that are trained on", 4, rows, note)


def judged(results: Results) -> Table:
    rows = [
        {
            "dataset": one.dataset,
            "defects": one.defects or "(whole file)",
            "cleaner": one.cleaner,
            "unsettled": _counted(one.unsettled),
            **{outcome: count(rows) for outcome, rows in one.settled.items()},
            **_usage(one.usage),
        }
        for one in results.judged
        if one.defects or one.usage.attempts
    ]
    note = (
        "The rows that evidence was unsure of, or that a filter had rated, as means over seeds. "
        "Unsettled rows are as they were before the model was asked. Tokens and cost are totals."
    )
    note += cost_caveats(one.usage for one in results.judged)
    return table_of("Rows that a model judged", 4, rows, note)


def cost_caveats(usages: Iterable[Usage]) -> str:
    """What a table's costs leave out, to follow its note."""
    every = list(usages)
    reused = " Replies that were paid for earlier add no tokens or cost."
    unanswered = sum(one.maybe_billed for one in every)
    billed = f" {plural(unanswered, 'attempt')} got no reply, and may have been billed on top."
    return reused * any(one.reused for one in every) + billed * (unanswered > 0)


def leading(results: Results) -> Iterator[Table]:
    return (make(results) for make in (audits, truth, between_models, judged))


def details(results: Results) -> Iterator[Table]:
    return (make(results) for make in (groups, issues, lowest_rows))


def alerts(results: Results) -> Iterator[str]:
    for one in results.audits:
        if one.status != "completed":
            why = _WHY.get(one.status) or _unscored(one)
            yield f"The audit of {one.dataset} by {one.name} has no mean: {why}."
    for arm in results.judged:
        unanswered = {k: rows for k, rows in arm.unsettled.items() if k not in _BY_DESIGN}
        if unanswered and arm.defects:
            yield (
                f"{arm.cleaner} on {arm.dataset} (defects: {arm.defects}) was measured without "
                f"some of its judge's answers. Rows a seed: {_counted(unanswered)}."
            )


def _unscored(of: AuditResult) -> str:
    if not of.unscored:
        return "its unit did not complete"
    unknown = f"; {of.unknown_ids:,} answers named no row that was sent" * (of.unknown_ids > 0)
    rows = f"{of.requested - of.scored:,} of {of.requested:,} rows"
    return f"{rows} went unscored ({_counted(of.unscored)}{unknown})"


def _audit(of: AuditResult) -> dict[str, str]:
    return {"dataset": of.dataset, "model": of.name}


def _score(mean: float | None) -> str:
    return MISSING if mean is None else f"{mean:.1f}"


def _counted(rows: Mapping[Any, float]) -> str:
    return ", ".join(f"{count(number)} {spaced(what)}" for what, number in rows.items()) or MISSING


def _agreement(of: Agreement) -> dict[str, str]:
    kappa = MISSING if of.kappa is None else f"{of.kappa:z.2f}"
    return {"agreement": percent(of.share, 0), "kappa": kappa}


def _usage(usage: Usage) -> dict[str, str]:
    latency = usage.mean_latency_seconds
    return {
        "tokens": f"{usage.tokens.input + usage.tokens.output:,}",
        "cost": dollars(usage.cost_usd),
        "latency": MISSING if latency is None else f"{latency:.2f} s",
    }
