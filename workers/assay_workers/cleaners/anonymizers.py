"""Steps `redact`, `annotate`, `hash`, `substitute` and `rewrite`: taking out personal data."""

import polars as pl

from assay_shared.hashing import derive_seed
from assay_shared.privacy import Annotate, Anonymizer, Hash, Redact, Rewrite, Substitute
from assay_workers.cleaners.pipeline import Rewritten
from assay_workers.privacy.anonymize import PLAIN, Tools, anonymize


def redact(rows: pl.DataFrame, *, privacy_tools: Tools = PLAIN, **given: object) -> Rewritten:
    return _step(rows, Redact.model_validate(given), privacy_tools)


def annotate(rows: pl.DataFrame, *, privacy_tools: Tools = PLAIN, **given: object) -> Rewritten:
    return _step(rows, Annotate.model_validate(given), privacy_tools)


def keyed_hash(rows: pl.DataFrame, *, privacy_tools: Tools = PLAIN, **given: object) -> Rewritten:
    return _step(rows, Hash.model_validate(given), privacy_tools)


def substitute(
    rows: pl.DataFrame, *, seed: int, privacy_tools: Tools = PLAIN, **given: object
) -> Rewritten:
    return _step(rows, Substitute.model_validate(given), privacy_tools, seed)


def rewrite(rows: pl.DataFrame, *, privacy_tools: Tools = PLAIN, **given: object) -> Rewritten:
    return _step(rows, Rewrite.model_validate(given), privacy_tools)


def _step(rows: pl.DataFrame, options: Anonymizer, tools: Tools, seed: int = 0) -> Rewritten:
    done = anonymize(rows["text"], options, tools, seed)
    tools.observe(rows, done)

    def transform(texts: pl.Series) -> pl.Series:
        plain = options.without_evaluation()
        return anonymize(texts, plain, tools, derive_seed(seed, "test")).texts

    withheld = done.texts.is_null()
    reason = pl.when(withheld).then(pl.lit("withheld")).otherwise(pl.lit("personal_data"))
    return Rewritten(rows.with_columns(text=done.texts, drop=withheld, reason=reason), transform)
