"""The rows that cleaners changed, for the report's searchable table."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from assay_workers.data.draws import changes, expand, make_account
from assay_workers.studies.cleaning.report.measured import Measured
from assay_workers.studies.cleaning.report.naming import setting

_MOST_OF_A_FILE = 20_000
_MOST_OF_A_DRAW = 300
_LONGEST_TEXT = 300


@dataclass(frozen=True)
class ChangedRows:
    title: str
    total: int
    rows: pl.DataFrame


def changed_rows(measured: Measured) -> Iterator[ChangedRows]:
    """Of the user's whole file where a cleaner saw that, and else of an arm's first draw."""
    read = measured.store.get_table
    for arm, draws in measured.draws.items():
        seed, first = next(iter(draws.items()))
        dispute = measured.disputes.get((arm.dataset, arm.cleaner))
        cleaner = measured.plan.cleaner(arm.cleaner)
        is_whole = arm.defects == "none" and cleaner.for_labels().steps == cleaner.steps
        if is_whole and dispute and dispute.decisions:
            whole = read(measured.datasets[arm.dataset].train.file)
            account = make_account(whole, read(dispute.decisions))
            title, most = f"{arm.cleaner} on all of {arm.dataset}", _MOST_OF_A_FILE
        elif first.hygiene.changes:
            account = expand(read(first.account), read(first.sample))
            title = f"{arm.cleaner} on {setting(arm)}, seed {seed}"
            most = _MOST_OF_A_FILE if len(measured.draws) <= 2 else _MOST_OF_A_DRAW
        else:
            continue
        rows = changes(account)
        shown = rows.gather_every(-(-len(rows) // most) or 1)
        text = pl.col("text").str.slice(0, _LONGEST_TEXT) + pl.when(
            pl.col("text").str.len_chars() > _LONGEST_TEXT
        ).then(pl.lit("…")).otherwise(pl.lit(""))
        shown = (
            shown.with_columns(text)
            if measured.plan.row_text
            else shown.drop("text", "id", strict=False)
        )
        if len(rows):
            yield ChangedRows(title, len(rows), shown.drop("new_text", strict=False))
