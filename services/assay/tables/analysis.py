"""The tables that sum records up. A rate is a ratio of summed counts, never a mean of rates."""

from collections.abc import Mapping

import polars as pl

from assay_shared.records.usage import Tokens

ANALYSIS_TABLES = ("by_case", "by_group", "by_entry", "model_usage", "by_anonymizer")

_ARM = ["run_id", "dataset", "defects", "cleaner"]
_DRAW = [*_ARM, "seed"]
_SCORES = ["accuracy", "macro_f1", "train_seconds"]
_DETECTION = {"injected": pl.Int64, "caught": pl.Int64, "false_alarms": pl.Float64}


def analysis_tables(records: Mapping[str, pl.LazyFrame]) -> dict[str, pl.LazyFrame]:
    """Each is computed once, here, however often it is then read."""
    cases = _computed(_cases(records["hygiene"], records["fit"]))
    others = _groups(cases), _entries(records["answer"]), _model_usage(records["usage"])
    computed = map(_computed, (*others, _anonymizers(records["privacy"])))
    return dict(zip(ANALYSIS_TABLES, (cases, *computed), strict=True))


def _computed(table: pl.LazyFrame) -> pl.LazyFrame:
    return table.collect(engine="streaming").lazy()


def _cases(hygiene: pl.LazyFrame, fits: pl.LazyFrame) -> pl.LazyFrame:
    detection = pl.col("hygiene_detection")
    decoded = hygiene.with_columns(detection.str.json_decode(pl.List(pl.Struct(_DETECTION))))
    draws = decoded.select(
        *_DRAW,
        rows_given="hygiene_given_rows",
        rows_kept="hygiene_kept_rows",
        duplicate_rows_kept="hygiene_kept_duplicate_rows",
        conflict_rows_kept="hygiene_kept_conflict_rows",
        source_rows_lost="hygiene_source_rows_lost",
        **{
            name: detection.list.eval(pl.element().struct.field(name)).list.sum()
            for name in _DETECTION
        },
        clean_seconds="seconds",
    )
    scores = fits.select(*_DRAW, "probe", *_SCORES)
    cases = scores.join(draws.unique(_DRAW, keep="last"), _DRAW, how="full", coalesce=True)
    return cases.sort(*_DRAW, "probe")


def _groups(cases: pl.LazyFrame) -> pl.LazyFrame:
    total, keys = pl.sum, [*_ARM, "probe"]
    medians = pl.col(*_SCORES, "clean_seconds", "rows_given", "rows_kept").median()
    return (
        cases.group_by(keys)
        .agg(
            pl.len().cast(pl.Int64).alias("seeds"),
            medians.name.prefix("median_"),
            kept_rate=_rate(total("rows_kept"), total("rows_given")),
            duplicate_rate=_rate(total("duplicate_rows_kept"), total("rows_kept")),
            conflict_rate=_rate(total("conflict_rows_kept"), total("rows_kept")),
            precision=_rate(total("caught"), total("caught") + total("false_alarms")),
            recall=_rate(total("caught"), total("injected")),
        )
        .sort(keys)
    )


def _anonymizers(draws: pl.LazyFrame) -> pl.LazyFrame:
    keys = [*_ARM, "strategy", "model", "threshold"]
    gold, predicted = pl.sum("gold_gold"), pl.sum("gold_predicted")
    return (
        draws.group_by(keys)
        .agg(
            seeds=pl.len().cast(pl.Int64),
            rows=pl.sum("counts_rows"),
            entities=pl.sum("counts_entities"),
            gold=gold,
            still_present_rate=_rate(pl.sum("counts_still_present"), pl.sum("counts_entities")),
            leak_rate=_rate(pl.sum("gold_leaked"), gold),
            exact_precision=_rate(pl.sum("gold_exact"), predicted),
            exact_recall=_rate(pl.sum("gold_exact"), gold),
            overlap_precision=_rate(pl.sum("gold_predicted_overlapping"), predicted),
            overlap_recall=_rate(pl.sum("gold_gold_overlapped"), gold),
        )
        .sort(keys)
    )


def _entries(answers: pl.LazyFrame) -> pl.LazyFrame:
    keys = ["run_id", "dataset", "model", "mode"]
    return (
        answers.group_by(keys)
        .agg(
            questions=pl.len().cast(pl.Int64),
            scored=_count(pl.col("score").is_not_null()),
            score=pl.mean("score"),
            answered_rate=(pl.col("status") == "answered").mean(),
            reasoned_rate=pl.mean("reasoned"),
        )
        .sort(keys)
    )


def _model_usage(usage: pl.LazyFrame) -> pl.LazyFrame:
    """Counted as in `Usage`: a reused reply adds no tokens, cost or time."""
    keys = ["run_id", "purpose", "endpoint", "provider", "model"]
    sent, status = ~pl.col("reused"), pl.col("status")
    unpriced = (sent & pl.col("cost_usd").is_null()).any()
    return (
        usage.group_by(keys)
        .agg(
            attempts=_count(sent),
            failed_attempts=_count(sent & (status != "ok")),
            maybe_billed=_count(sent & pl.col("maybe_billed")),
            reused=_count(~sent),
            **{
                f"tokens_{kind}": pl.when(sent).then(f"tokens_{kind}").sum()
                for kind in Tokens.model_fields
            },
            cost_usd=pl.when(~unpriced).then(pl.when(sent).then("cost_usd").sum()),
            mean_latency_seconds=pl.when(sent, status != "failed").then("latency_seconds").mean(),
        )
        .sort(keys)
    )


def _count(condition: pl.Expr) -> pl.Expr:
    return condition.sum().cast(pl.Int64)


def _rate(part: pl.Expr, whole: pl.Expr) -> pl.Expr:
    return pl.when(whole > 0).then(part / whole)
