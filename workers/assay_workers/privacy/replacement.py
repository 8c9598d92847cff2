"""Replacing spans in texts, by the strategies that need no language model."""

import hmac
from collections.abc import Iterable, Sequence
from typing import Literal

import polars as pl
import regex

from assay_shared.errors import InputError
from assay_shared.hashing import digest
from assay_workers.privacy.mentions import fold
from assay_workers.privacy.spans import SPANS, Span, by_row, resolve, to_table
from assay_workers.privacy.substitutes import substitutes

Strategy = Literal["redact", "annotate", "hash", "substitute"]

_MAY_JOIN = regex.compile(r"[^\p{GCB=Other}\p{GCB=Control}\p{GCB=LF}]")


def replace(
    texts: pl.Series,
    spans: pl.DataFrame,
    strategy: Strategy,
    *,
    secret: str | None = None,
    digest_length: int = 12,
    seed: int = 0,
) -> tuple[pl.Series, pl.DataFrame]:
    """The new texts, and the spans as replaced: resolved, whole graphemes, with a `replacement`.

    `hash` takes the secret and the digest's length, and `substitute` the seed.
    """
    if strategy == "hash" and not secret:
        raise InputError("`hash` needs a secret: without one, a guessed value can be confirmed.")
    whole = (span for row, found in by_row(spans) for span in _whole_graphemes(texts[row], found))
    spans = resolve(to_table(whole))
    key = (secret or "").encode()
    outputs, replacements = texts.to_list(), []
    for row, found in by_row(spans):
        text = outputs[row]
        values = [(text[span.start : span.end], span.label) for span in found]
        match strategy:
            case "redact":
                new = [tag(label) for _, label in values]
            case "annotate":
                new = [annotation(value, label) for value, label in values]
            case "hash":
                new = [tag(label, f"_{_hash(v, key)[:digest_length]}") for v, label in values]
            case "substitute":
                # Drawn without the values, or a guess at them could be confirmed by drawing again.
                blanked = splice(text, found, (tag(label) for _, label in values))
                new = substitutes(values, digest(seed, blanked))
        outputs[row] = splice(text, found, new)
        replacements += new
    replaced = spans.select(*SPANS, replacement=pl.Series(replacements, dtype=pl.String))
    return pl.Series(texts.name, outputs, pl.String), replaced


def tag(label: str, detail: str = "") -> str:
    return f"[{label.upper()}{detail}]"


def annotation(value: str, label: str) -> str:
    return tag(label, f": {value}")


def splice(text: str, spans: Sequence[Span], replacements: Iterable[str]) -> str:
    """The text with a replacement in the place of each of its resolved spans."""
    pieces: list[str] = []
    end = 0
    for span, replacement in zip(spans, replacements, strict=True):
        pieces += text[end : span.start], replacement
        end = span.end
    return "".join(pieces) + text[end:]


def _hash(value: str, key: bytes) -> str:
    return hmac.digest(key, fold(value).encode(), "sha256").hex()


def _whole_graphemes(text: str, spans: list[Span]) -> list[Span]:
    edges = (text[edge - 1 : edge + 1] for span in spans for edge in (span.start, span.end))
    if not _MAY_JOIN.search("".join(edges)):
        return spans
    # `\X` counts back through a run of flags, in quadratic time. An accented letter is as long.
    flagless = regex.sub(r"\p{Regional_Indicator}{2}", "a\u0301", text)
    graphemes = [match.span() for match in regex.finditer(r"\X", flagless)]
    around = [grapheme for grapheme in graphemes for _ in range(*grapheme)]
    return [
        span._replace(start=around[span.start][0], end=around[span.end - 1][1])
        for span in spans
        if span.start < span.end
    ]
