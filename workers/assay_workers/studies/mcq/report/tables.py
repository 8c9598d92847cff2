"""The mcq results as tables of words, which the Markdown, the page and the terminal all show."""

from assay_shared.mcq.results import McqResults, PairedComparison, PositionBias, Score
from assay_shared.records.mcq import Entry
from assay_workers.questions.question import markers
from assay_workers.report.formats import (
    MISSING,
    dollars,
    interval,
    joined,
    percent,
    points,
    probability,
)
from assay_workers.report.of_run import provenance_table
from assay_workers.report.table import Table, table_of
from assay_workers.studies.cleaning.report.audit_tables import cost_caveats
from assay_workers.studies.mcq.report.prose import HOW_SCORED, contest, finding, title

KINDS = {"choices": "multiple choice", "labels": "which label?", "rubric": "graded by a rubric"}


def _remarks(score: Score) -> str:
    status = [score.status] if score.status in ("pending", "prepared", "failed") else []
    return ", ".join([*status, *score.marks]).replace("_", " ")


def scores(results: McqResults) -> Table:
    rows = [
        {
            "dataset": one.dataset,
            "model": title(one.entry),
            "remarks": _remarks(one),
            "score": percent(one.score),
            "95% interval": MISSING
            if one.ci_low is None or one.ci_high is None
            else f"{100 * one.ci_low:.1f} to {100 * one.ci_high:.1f}",
            "scored": f"{one.scored:,} of {one.questions:,}",
            "unparsed": f"{one.unparsed:,}",
            "failed": f"{one.failed:,}",
        }
        | ({"ungraded": f"{one.ungraded:,}"} if results.method.grader else {})
        for one in results.scores
    ]
    return table_of("Scores", 3, rows, HOW_SCORED)


def macro_average(results: McqResults) -> Table:
    datasets = results.macro_average[0].datasets if results.macro_average else []
    rows = [
        {"model": title(one.entry), "macro-average": percent(one.score)}
        for one in results.macro_average
        if len(datasets) > 1
    ]
    note = f"Over {joined(datasets)}, for models with a valid score on all of them."
    return table_of("Macro-average", 1, rows, note)


def comparisons(results: McqResults) -> Table:
    note = (
        "Differences are in points, on the questions that both have a score for. p is McNemar's, "
        "adjusted by Holm's method over the run's comparisons; intervals are not adjusted."
    )
    return table_of("Model against model", 3, list(map(_paired, results.comparisons)), note)


def thinking(results: McqResults) -> Table:
    doubted = {
        (one.dataset, one.model): mark.replace("_", " ")
        for one in results.scores
        for mark in one.marks
        if mark in ("no_reasoning", "unasked_reasoning")
    }
    rows = []
    for one in results.thinking:
        said = [finding(one), doubted.get((one.dataset, one.model))]
        rows.append(_paired(one) | {"model": one.model, "finding": ", ".join(filter(None, said))})
    return table_of("Thinking", 3, rows, "A model with thinking, against itself without.")


def _paired(one: PairedComparison) -> dict[str, str]:
    counts = one.counts
    return {
        "dataset": one.dataset,
        "model": contest(one),
        "finding": finding(one),
        "difference": points(one.delta),
        "95% interval": MISSING
        if one.ci_low is None or one.ci_high is None
        else interval(one.ci_low, one.ci_high),
        "adjusted p": probability(one.p_adjusted),
        "won, lost": f"{counts.only_ours:,}, {counts.only_baseline:,}" if counts else MISSING,
        "coverage": percent(one.coverage, 0),
    }


def references(results: McqResults) -> Table:
    rows = [
        {
            "dataset": one.dataset,
            "model": title(one.entry),
            "source": one.source or MISSING,
            "reference": percent(one.reference),
            "measured": percent(one.score),
            "gap": MISSING if one.gap is None else points(one.gap),
            "in the interval": {True: "yes", False: "no", None: MISSING}[one.in_interval],
        }
        for one in results.references
    ]
    note = "The suite gives these. Other prompts or another way of scoring can explain a gap."
    return table_of("Reference scores", 3, rows, note)


def position_bias(results: McqResults) -> Table:
    rows = [
        {
            "dataset": one.dataset,
            "model": title(one.entry),
            "most favoured": _favourite(bias),
            "chi-square": f"{bias.chi_square:.1f}",
            "degrees of freedom": str(bias.degrees_of_freedom),
            "p": probability(bias.p_value),
        }
        for one in results.scores
        if (bias := one.position_bias)
    ]
    note = (
        "The positions chosen, against those of a model that is as accurate but has no bias. "
        "p is not adjusted. With too few parsed answers there is no test."
    )
    return table_of("Position bias", 3, rows, note)


def _favourite(bias: PositionBias) -> str:
    names = markers(len(bias.chosen))
    name, chosen, expected = max(
        zip(names, bias.chosen, bias.expected, strict=True), key=lambda cell: cell[1] - cell[2]
    )
    return f"{name}: {chosen:,} for {expected:,.0f} expected"


def spending(results: McqResults) -> Table:
    rows = []
    for one in results.spending:
        usage, tokens = one.usage, one.usage.tokens
        seconds = usage.mean_latency_seconds
        rows.append(
            {
                "model": title(Entry(one.model, one.mode)) if one.mode else f"{one.model} (grader)",
                "requests": f"{usage.attempts:,}",
                "reused": f"{usage.reused:,}",
                "input": f"{tokens.input:,}",
                "cached": f"{tokens.cached_input:,}",
                "output": f"{tokens.output:,}",
                "reasoning": f"{tokens.reasoning:,}",
                "seconds": MISSING if seconds is None else f"{seconds:.2f}",
                "cost": dollars(usage.cost_usd),
            }
        )
    note = (
        "Requests include failed attempts. Input tokens include the cached ones, and output tokens "
        "the reasoning. Seconds are the mean for a reply."
    ) + cost_caveats(one.usage for one in results.spending)
    return table_of("Tokens and cost", 1, rows, note)


def datasets(results: McqResults) -> Table:
    rows = [
        {
            "dataset": one.name,
            "from": one.origin,
            "kind": KINDS[one.kind],
            "hash": one.hash[:16],
            "questions": f"{one.questions:,} of {one.available:,}",
        }
        for one in results.datasets
    ]
    return table_of("Datasets", 4, rows)


def provenance(results: McqResults) -> Table:
    return provenance_table(results, results.method.versions)
