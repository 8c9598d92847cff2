"""The rows on which scorers are measured.

A table of cases has `text` and `rating`, or `chosen` and `rejected`; and `cluster`, which is equal
for rows that are not independent.
"""

from collections.abc import Iterable

import polars as pl

from assay_shared.fluency.panels import Kind
from assay_workers.data.sampling import sample
from assay_workers.fluency.sentences import sentences_of
from assay_workers.text.folding import fold

_STOCK_PHRASE_BYTES = 40
"""Unrelated texts share shorter sentences by chance."""


def kind_of(cases: pl.DataFrame) -> Kind:
    return "pairs" if "chosen" in cases.columns else "rated"


def sides(cases: pl.DataFrame) -> list[pl.Series]:
    return [cases["chosen"], cases["rejected"]] if kind_of(cases) == "pairs" else [cases["text"]]


def texts_of(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """What a scorer is given: `text`, with each once. Built rows and pairs will do as cases."""
    texts = [side.rename("text") for cases in tables for side in sides(cases)]
    return pl.concat([pl.Series("text", [], pl.String), *texts]).unique().sort().to_frame()


def without_texts(cases: pl.DataFrame, seen: pl.Series) -> pl.DataFrame:
    """Less every row that has one of these texts, whatever its case, spacing and punctuation."""
    known = _bare(seen).implode()
    return cases.filter(~pl.any_horizontal(_bare(side).is_in(known) for side in sides(cases)))


def without_sentences(cases: pl.DataFrame, seen: pl.Series) -> pl.DataFrame:
    """Also less every row that is a sentence of these texts, or shares a long one with them."""
    known = _bare(pl.concat([seen, sentences_of(seen).explode()]).unique()).implode()
    texts = texts_of([cases])["text"]
    parts = pl.DataFrame({"text": texts, "part": sentences_of(texts)}).explode("part")
    bare = _bare(parts["part"])
    is_shared = bare.is_in(known) & (bare.str.len_bytes() >= _STOCK_PHRASE_BYTES)
    shared = pl.concat([texts.filter(_bare(texts).is_in(known)), parts["text"].filter(is_shared)])
    return without_texts(cases, shared.unique())


def capped(cases: pl.DataFrame, max_rows: int | None, seed: int) -> pl.DataFrame:
    return sample(cases, max_rows, "random", seed)


def own_cases(built: pl.DataFrame) -> pl.DataFrame:
    """From a split of a built dataset: its pairs, or its rows with fewer layers rated higher.

    A cluster is a source; for a pair across sources, that of the rejected text.
    """
    if kind_of(built) == "pairs":
        return built.select("chosen", "rejected", cluster=pl.col("rejected_source").rank("dense"))
    rating = -pl.col("layer").cast(pl.Float64)
    return built.select("text", rating=rating, cluster=pl.col("source").rank("dense"))


def _bare(texts: pl.Series) -> pl.Series:
    return fold(texts).str.replace_all(r"[\p{P}`]", "")
