"""Running a cleaner's steps, and keeping account of every row.

A step is a function of a table with the columns `row`, `text` and `label` (an Enum of the class
names). It returns a table of those rows: one that is missing, or has `drop` set, is dropped; one
with another `label` is relabelled; one with another `text` is rewritten. For the rows that it
changes it may also give a `reason`, a `confidence` from 0 to 1, and `duplicate_of`, a `row`.

A step that takes `step_before`, which is what the last step returned, gives a second opinion on
that step's rows. It returns only those that it overrules.

A step that rewrites text as production would returns `Rewritten`, so that the test rows follow.
"""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from assay_shared.errors import PluginError
from assay_shared.hashing import derive_seed
from assay_workers.plugins import Plugin

_EXPLANATION = pl.Schema({"reason": pl.String, "confidence": pl.Float64, "duplicate_of": pl.UInt32})
_CHANGES = {"row": pl.UInt32(), "step": pl.String(), "action": pl.String(), **_EXPLANATION}
# Reasons are counted in records, which must never hold a row's text.
_REASON = r"^[a-z][a-z0-9_]{0,39}$"


Transform = Callable[[pl.Series], pl.Series]


class Rewritten(NamedTuple):
    rows: pl.DataFrame
    """What any step returns."""
    transform: Transform
    """Does the same to other texts, and gives null for one that it withholds."""


def clean(
    rows: pl.DataFrame, steps: list[Plugin], seed: int = 0, device: str = "cpu", **offered: object
) -> pl.DataFrame:
    """Every row, in order: `row`, its final `text` and `label`, `kept`, and its last change.

    The change is `step`, `action` (`dropped`, `relabelled` or `rewritten`), `reason`,
    `confidence` and `duplicate_of`; all are null for a row that no step touched.
    """
    return run_steps(rows, steps, seed, device, **offered).rows


def run_steps(
    rows: pl.DataFrame, steps: list[Plugin], seed: int, device: str, **offered: object
) -> Rewritten:
    """What `clean` returns, and the steps' transforms in turn."""
    transforms: list[tuple[Plugin, Transform]] = []
    given = rows.select("text", "label").with_row_index("row")
    current, changes = given, [pl.DataFrame(schema=_CHANGES)]
    before = result = decided = given
    for place, step in enumerate(steps):
        if step.takes("step_before"):
            result = step(before, step_before=result, **offered)
            overruled = _decisions(before.join(result, on="row", how="semi"), result, step.name)
            decided = decided.update(overruled, on="row", include_nulls=True)
            changes.pop()
        elif current.is_empty():
            break
        else:
            before, own_seed = current, derive_seed(seed, step.name, place)
            result = step(current.clone(), seed=own_seed, device=device, **offered)
            if isinstance(result, Rewritten):
                transforms.append((step, result.transform))
                result = result.rows
            decided = _decisions(current, result, step.name)
        changes.append(decided.filter(pl.col("action").is_not_null()).select(*_CHANGES))
        current = decided.remove("drop").select(given.columns)
    last_changes = pl.concat(changes).unique("row", keep="last")
    final = (
        given.update(current, on="row")
        .join(last_changes, on="row", how="left", maintain_order="left")
        .with_columns(kept=pl.col("action").ne_missing("dropped"))
        .with_columns(duplicate_of=_surviving_twin())
    )
    return Rewritten(final, lambda texts: _transformed(texts, transforms))


def require_kept_rows(decided: pl.DataFrame) -> pl.DataFrame:
    if not decided["kept"].any():
        raise PluginError(f"The cleaner dropped all {len(decided):,} rows, so no model can learn.")
    return decided


def _transformed(texts: pl.Series, transforms: list[tuple[Plugin, Transform]]) -> pl.Series:
    for step, transform in transforms:
        places = texts.is_not_null().arg_true()
        with step.blamed():
            new = transform(texts.gather(places))
        is_text = isinstance(new, pl.Series) and new.dtype in (pl.String, pl.Null)
        if not is_text or len(new) != len(places):
            raise PluginError(
                f"The transform of {step.name!r} must return a polars Series with a text or a "
                "null for each text that it is given."
            )
        texts = texts.clone().scatter(places, new.cast(pl.String))
    return texts


def _surviving_twin() -> pl.Expr:
    """A later step may drop the row that a duplicate repeats as a duplicate of a third."""
    twin = pl.col("duplicate_of")
    for _ in range(2):
        twin = pl.coalesce(pl.col("duplicate_of").gather(twin), twin)
    return twin


def _decisions(given: pl.DataFrame, result: object, step: str) -> pl.DataFrame:
    returned = _checked(given, result, step)
    joined = given.join(returned, on="row", how="left", maintain_order="left", suffix="_new")
    drop = pl.col("drop").fill_null(True)
    text, label = (
        pl.coalesce(f"{column}_new", column).alias(column) for column in ("text", "label")
    )
    action = (
        pl.when(drop)
        .then(pl.lit("dropped"))
        .when(label != pl.col("label"))
        .then(pl.lit("relabelled"))
        .when(text != pl.col("text"))
        .then(pl.lit("rewritten"))
    )
    decided = joined.with_columns(
        drop, text, label, pl.col("reason").fill_null("unstated"), action=action, step=pl.lit(step)
    )
    changed = decided.filter(pl.col("action").is_not_null())
    if not changed["reason"].unique().str.contains(_REASON).all():
        raise PluginError(f"The step {step!r} must give reasons as short names, like 'too_short'.")
    if not changed["confidence"].is_between(0, 1).all():
        raise PluginError(f"The step {step!r} gave a confidence that is not from 0 to 1.")
    return decided


def _checked(given: pl.DataFrame, result: object, step: str) -> pl.DataFrame:
    """What a step returned, with every optional column present and of its type."""
    if not isinstance(result, pl.DataFrame) or "row" not in result.columns:
        raise PluginError(
            f"The step {step!r} must return a polars DataFrame with the column `row`."
        )
    types = {**given.schema, "drop": pl.Boolean(), **_EXPLANATION}
    columns = []
    for name, kind in types.items():
        column = result.get_column(name, default=pl.repeat(None, len(result), eager=True)).alias(
            name
        )
        if name == "label" and column.dtype != kind:
            column = column.cast(pl.String)  # A number would be taken for a class's place.
        columns.append(column.cast(kind, strict=False))
        if columns[-1].null_count() > column.null_count():
            wrong = (
                "labels that are not among the classes" if name == "label" else f"a wrong `{name}`"
            )
            raise PluginError(f"The step {step!r} returned {wrong}.")
    returned = pl.DataFrame(columns).with_columns(pl.col("drop").fill_null(False))
    named = pl.concat([returned["row"], returned["duplicate_of"].drop_nulls()])
    if named.has_nulls() or not named.is_in(given["row"].implode()).all():
        raise PluginError(f"The step {step!r} returned rows that it was not given.")
    if returned["row"].n_unique() < len(returned):
        raise PluginError(f"The step {step!r} returned rows that it was not given: some twice.")
    return returned
