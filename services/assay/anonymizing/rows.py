"""Anonymizing the cells of some rows. A row's cells are joined, to be treated as one text."""

import secrets
from dataclasses import replace

import polars as pl

from assay.anonymizing.columns import SAMPLE, Column
from assay.anonymizing.finder import Finder
from assay_shared.privacy import DEFAULT_MODEL, Redact, Rewrite
from assay_workers.privacy.anonymize import Tools, anonymize, wanted_labels
from assay_workers.privacy.replacement import splice, tag
from assay_workers.privacy.rewriting import rewrite_texts
from assay_workers.privacy.spans import SPANS, by_row, resolve

# The symbol counts as a word, so no value goes on over it, short of a private key without an end.
_BETWEEN = "\n\N{BROKEN BAR}\n"
_SHORT_WORDS = 4


def whole_fields(column: Column, finder: Finder) -> dict[str, str]:
    """The fields whose cells are each one value, with its label. No miss may leave one of them.

    So are short cells in which nothing is found, since the user has asked to redact the column.
    """
    sample = column.distinct.group_by("field", maintain_order=True).head(SAMPLE)
    spans = resolve(pl.concat([finder.by_patterns(sample), finder.by_model(sample)]))
    covered = spans.group_by("row").agg(
        pl.col("label").first(), covered=(pl.col("end") - pl.col("start")).sum()
    )
    text = pl.col("text").str.strip_chars()
    share = (pl.col("covered").fill_null(0) >= 0.8 * text.str.len_chars()).mean()
    words = text.str.count_matches(r"\p{L}\S*")
    is_short, are_numbers = (words <= _SHORT_WORDS).mean() >= 0.9, (words == 0).mean() >= 0.9
    is_whole = (
        (share > 0.5)
        | (is_short & ((share >= 0.2) | spans.is_empty()))
        | (are_numbers & pl.col("covered").is_not_null().any())
    )
    fields = (
        sample.with_columns(row=pl.int_range(pl.len()))
        .join(covered, "row", "left")
        .group_by("field")
        .agg(pl.col("label").drop_nulls().mode().min(), is_whole=is_whole)
    )
    labels = wanted_labels(finder.options)
    unknown = "id" if "id" in labels else labels[0]
    return {field: label or unknown for field, label, _ in fields.filter("is_whole").iter_rows()}


def anonymize_cells(cells: pl.DataFrame, finder: Finder, tools: Tools) -> pl.DataFrame:
    """Adds to each cell its `new` text, its entities' `labels`, and why its row is `withheld`.

    The cells are in the order of `row`. They have `field`, `text`, `is_text` for those of a text
    column, and `whole`, the label of those that are one value.
    """
    options, size = finder.options, pl.col("text").str.len_chars().cast(pl.Int64)
    step = size + len(_BETWEEN)
    cells = cells.with_columns(
        cell=pl.int_range(pl.len()),
        place=pl.col("row").rle_id().cast(pl.Int64),
        offset=step.cum_sum().over("row") - step,
        size=size,
    )
    joined = cells.group_by("place", maintain_order=True).agg(pl.col("text").str.join(_BETWEEN))
    found = _candidates(cells, finder)
    # A model might not keep the cells apart, so it rewrites each text cell by itself.
    shared = {key: value for key, value in options if key in Redact.model_fields}
    plain = Redact.model_construct(**shared) if isinstance(options, Rewrite) else options
    # `entities_in` is asked in place of a model, so one must be named. It is never loaded.
    plain = plain.model_copy(update={"model": DEFAULT_MODEL})
    # Whoever could repeat the draws of substitutes would learn an original from a skipped one.
    seed = secrets.randbits(128)
    done = anonymize(joined["text"], plain, replace(tools, entities_in=lambda _: found), seed)

    spans = _in_cells(done.spans, cells, keeps_values=not options.hides_values)
    new, withheld = cells["text"].to_list(), done.outcomes["withheld"].gather(cells["place"])
    replacements = iter(spans["replacement"])
    for cell, own in by_row(spans):
        new[cell] = splice(new[cell], own, [next(replacements) for _ in own])
    labels = spans.group_by(cell="row").agg(labels="label")
    cells = cells.with_columns(withheld, new=pl.Series(new, dtype=pl.String))
    cells = cells.join(labels, "cell", "left", maintain_order="left")
    if isinstance(options, Rewrite):
        cells = _rewritten(cells, spans, options, tools)
    return cells


def _candidates(cells: pl.DataFrame, finder: Finder) -> pl.DataFrame:
    """What `anonymize` would not find by itself, placed in the joined texts."""
    open_, whole = cells.filter(pl.col("whole").is_null()), cells.drop_nulls("whole")
    named = open_.remove("is_text")
    wholes = whole.select(
        row=pl.int_range(pl.len()),
        start=0,
        end="size",
        label="whole",
        score=1.0,
        source=pl.lit("pattern"),
    )
    return pl.concat(
        [
            _in_rows(finder.candidates(open_), open_),
            _in_rows(finder.by_patterns(named), named),
            _in_rows(wholes.cast(SPANS), whole),
        ]
    )


def _in_rows(spans: pl.DataFrame, cells: pl.DataFrame) -> pl.DataFrame:
    own = cells[spans["row"]]
    return spans.with_columns(pl.col("start", "end") + own["offset"], row=own["place"])


def _in_cells(spans: pl.DataFrame, cells: pl.DataFrame, *, keeps_values: bool) -> pl.DataFrame:
    """In order. A replacement that shows its value may stand only where a text had all of that."""
    start, end = pl.col("start") - pl.col("offset"), pl.col("end") - pl.col("offset")
    may_show = pl.col("is_text") & (start >= 0) & (end <= pl.col("size"))
    tags = pl.col("label").replace({label: tag(label) for label in spans["label"].unique()})
    return (
        spans.join_where(
            cells.select("cell", "place", "offset", "size", "is_text"),
            pl.col("row") == pl.col("place"),
            start < pl.col("size"),
            end > 0,
        )
        .with_columns(
            row="cell",
            start=start.clip(0),
            end=pl.min_horizontal(end, "size"),
            replacement=pl.when(may_show | (not keeps_values)).then("replacement").otherwise(tags),
        )
        .sort("row", "start")
    )


def _rewritten(
    cells: pl.DataFrame, spans: pl.DataFrame, options: Rewrite, tools: Tools
) -> pl.DataFrame:
    is_sent = cells["is_text"] & cells["withheld"].is_null()
    drafts = rewrite_texts(
        cells["text"],
        spans.filter(is_sent.gather(spans["row"])),
        wanted_labels(options),
        options.rewriter,
        tools.ask_for("rewrite"),
        risk_tolerance=options.risk_tolerance,
        repairs=options.repairs,
    )
    return cells.with_columns(
        pl.col("withheld").fill_null(drafts["withheld"]),
        new=pl.when("is_text").then(drafts["text"]).otherwise("new"),
    )
