"""Candidates: originals, and texts edited from them, each with its ancestry."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl
import xxhash

from assay_shared.errors import InputError
from assay_shared.fluency.workflows import ORIGINALS, Cutting, Workflow
from assay_workers.fluency.sentences import runs_of_sentences
from assay_workers.text.equality import stable_hashes

MAX_CHARACTERS = 20_000

EDITS = pl.List(pl.Struct({"kind": pl.String, "severity": pl.String}))
CANDIDATES = pl.Schema(
    {
        "id": pl.String(),
        "source": pl.String(),
        "parent": pl.String(),
        "layer": pl.Int32(),
        "method": pl.String(),
        "run": pl.String(),
        "edits": EDITS,
        "text": pl.String(),
        "doc": pl.String(),
    }
)
"""An original is its own source, and has no parent, method or run. `edits` are since the parent."""

_UNSEEN = r"[\p{Cc}\u00ad\u200b\ufeff--\s]"


@dataclass(frozen=True)
class Edited:
    candidates: pl.DataFrame
    failures: pl.DataFrame
    """`parent`, `run`, `copy` (which of the parent's candidates it would have been), `reason`."""


def tidied(texts: pl.Series) -> pl.Series:
    """What every text goes through, so that its spacing and encoding say nothing of its layer."""
    seen = texts.str.replace_all(_UNSEEN, "").str.normalize("NFC")
    return seen.str.replace_all(r"\s{2,}|[^\S ]", " ").str.strip_chars()


def originals(corpus: pl.DataFrame, cutting: Cutting | None = None) -> pl.DataFrame:
    """Layer 0, from `text` and an optional `doc`. A text that repeats in one doc counts once."""
    cutting = cutting or Cutting()
    doc = pl.col("doc") if "doc" in corpus.columns else pl.lit(None)
    rows = corpus.with_columns(text=tidied(corpus["text"].cast(pl.String)), doc=doc.cast(pl.String))
    rows = rows.select("text", pl.col("doc").replace("", None)).filter(pl.col("text") != "")
    if cutting.sentences:
        rows = rows.with_columns(
            pl.col("doc").fill_null(_ids(rows["text"])),
            text=runs_of_sentences(rows["text"], cutting.sentences),
        ).explode("text")
    length = pl.col("text").str.len_chars()
    rows = rows.filter(length >= cutting.min_characters).unique(maintain_order=True)
    if rows.is_empty():
        raise InputError("The corpus has no text. Check its text column and min_characters.")
    if (longest := rows.select(length.max()).item()) > MAX_CHARACTERS:
        raise InputError(
            f"A text has {longest:,} characters; the limit is {MAX_CHARACTERS:,}. "
            "Give a paragraph a row, or have texts cut with `sentences`."
        )
    ids = _ids(rows["doc"].fill_null("") + "\n" + rows["text"])
    rows = rows.with_columns(id=ids, source=ids, layer=0, parent=None, method=None, run=None)
    return rows.with_columns(edits=pl.lit([], EDITS)).select(CANDIDATES.names()).cast(CANDIDATES)


def parents_of(candidates: pl.DataFrame, workflow: Workflow, seed: int) -> pl.DataFrame:
    """The candidates that a workflow edits, in a seeded order. Call it before sharding."""
    parents = candidates.filter(pl.col("run").fill_null(ORIGINALS).is_in(workflow.parents))
    return shuffled(parents, seed, workflow.name, "parents")[: workflow.sample]


def shuffled(candidates: pl.DataFrame, *purpose: str | int) -> pl.DataFrame:
    """In an order that depends on their ids and the purpose, and not on the order they came in."""
    return candidates.sort(luck(candidates["id"], *purpose), "id")


def luck(keys: pl.Series, *purpose: str | int) -> pl.Series:
    """A random number for each key, the same wherever the key is met."""
    return pl.Series(stable_hashes(keys + repr(purpose)))


def copies(parents: pl.DataFrame, workflow: Workflow) -> pl.DataFrame:
    """Each parent once for each of its candidates, which `copy` numbers."""
    numbers = pl.DataFrame({"copy": range(workflow.per_parent)})
    return parents.join(numbers, how="cross", maintain_order="left_right")


def luck_of(attempts: pl.DataFrame, *purpose: str | int) -> pl.Series:
    """A random number for each row of `copies`."""
    return luck(attempts["id"] + "/" + attempts["copy"].cast(pl.String), *purpose)


def children(
    attempts: pl.DataFrame, workflow: Workflow, texts: pl.Series, reasons: Sequence[str | None]
) -> Edited:
    """From rows of `copies`, with the `edits` that were made: each one's new text, or why not."""
    rows = attempts.with_columns(
        id=_ids(attempts["id"] + f"{workflow.name}\n" + texts.fill_null("")),
        parent="id",
        layer=pl.col("layer") + 1,
        method=pl.lit(workflow.method),
        run=pl.lit(workflow.name),
        text=texts,
        reason=pl.Series(reasons, dtype=pl.String),
    )
    is_made = pl.col("reason").is_null()
    is_repeat = ~pl.when(is_made).then("id").is_first_distinct()
    rows = rows.with_columns(pl.col("reason").fill_null(pl.when(is_repeat).then(pl.lit("repeat"))))
    return Edited(
        rows.filter(is_made).select(CANDIDATES.names()),
        rows.remove(is_made).select("parent", "run", "copy", "reason"),
    )


def _ids(contents: pl.Series) -> pl.Series:
    return pl.Series(map(xxhash.xxh3_128_hexdigest, contents.cast(pl.Binary)), dtype=pl.String)
