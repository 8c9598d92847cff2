"""Calling any scorer, and what can be known of one beforehand.

When a suite is planned, `choosing.located` makes its choice of scorer fit for any worker. There,
`SCORERS.pin` fixes the model's revision, and `choosing.resolve_scorer` gives the scorer.
"""

import polars as pl

from assay_shared.endpoint import Endpoint
from assay_shared.errors import PluginError
from assay_workers.language_models.messages import AskModel, Request
from assay_workers.plugins import Plugin
from assay_workers.scorers.contract import EMPTY, SCORES
from assay_workers.scorers.judges import JUDGES, Judge

# Errors are counted in records, which must never hold a text.
_ERROR = r"^[a-z][a-z0-9_]{0,39}$"


def score(
    scorer: Plugin, texts: pl.DataFrame, device: str = "cpu", ask_model: AskModel | None = None
) -> pl.DataFrame:
    """For each row of `texts`, in order, either a finite `score` or an `error`.

    The scorer sees each distinct row once, and no blank one: those have the error `empty`.
    """
    given = _distinct(scorer, texts)
    result = pl.DataFrame(schema=SCORES)
    if len(given):
        returned = scorer(given.clone(), device=device, ask_model=ask_model)
        result = _checked(returned, len(given), scorer.name)
    return (
        texts.select(pl.col(given.columns).cast(pl.String))
        .join(given.hstack(result), on=given.columns, how="left", maintain_order="left")
        .select("score", error=pl.when(pl.col("score").is_null()).then(_error_or(EMPTY)))
    )


def needs_references(scorer: Plugin) -> bool:
    return hasattr(scorer.function, "uses_references")


def endpoint_of(scorer: Plugin) -> Endpoint | None:
    """The language model that it asks, if any. Such a scorer needs `ask_model`."""
    return _judge(scorer)


def requests_of(scorer: Plugin, texts: pl.DataFrame) -> list[Request]:
    """What `score` would ask of that model, for an estimate."""
    judge = _judge(scorer)
    return judge.requests(_distinct(scorer, texts)["text"]) if judge else []


def _judge(scorer: Plugin) -> Judge | None:
    kind = JUDGES.get(scorer.name)
    return kind.model_validate(scorer.choice.options) if kind else None


def _distinct(scorer: Plugin, texts: pl.DataFrame) -> pl.DataFrame:
    columns = ["text", "reference"] if needs_references(scorer) else ["text"]
    if columns[-1] not in texts.columns:
        raise PluginError(f"The scorer {scorer.name!r} needs each text's {columns[-1]}.")
    given = texts.select(pl.col(columns).cast(pl.String))
    return given.filter(pl.all_horizontal(pl.all().str.contains(r"\S"))).unique(maintain_order=True)


def _checked(returned: object, rows: int, name: str) -> pl.DataFrame:
    if not (isinstance(returned, pl.DataFrame) and "score" in returned and len(returned) == rows):
        raise PluginError(
            f"The scorer {name!r} must return a polars DataFrame with the column `score`, and one "
            "row for each text."
        )
    if not (returned["score"].dtype.is_numeric() or returned["score"].dtype == pl.Null):
        raise PluginError(f"The scorer {name!r} gave scores that are not numbers.")
    errors = returned.get_column("error", default=pl.repeat(None, rows, eager=True))
    if errors.dtype.is_nested() or not errors.cast(pl.String).str.contains(_ERROR).all():
        raise PluginError(f"The scorer {name!r} must give errors as short names, like 'too_long'.")
    result = pl.DataFrame({"score": returned["score"], "error": errors}).cast(SCORES)
    stands = pl.col("score").is_finite() & pl.col("error").is_null()
    return result.select(
        score=pl.when(stands).then("score"),
        error=pl.when(~stands.fill_null(False)).then(_error_or("not_finite")),
    )


def _error_or(name: str) -> pl.Expr:
    return pl.col("error").fill_null(name)
