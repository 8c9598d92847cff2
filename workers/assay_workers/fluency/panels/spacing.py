"""Spacing as people type it, so that it tells a scorer nothing."""

import polars as pl

_JOINS = (
    (r'(?:``|") ([^"`]*?) (?:\'\'|")', '"$1"'),
    (r"(?i) (n't|'(?:s|m|d|re|ve|ll))\b", "$1"),
    (r" ([.,;:!?%)\]])", "$1"),
    (r"([(\[$]) ", "$1"),
    (r"s ' ", "s' "),
)


def detokenised(texts: pl.Expr) -> pl.Expr:
    """Without the spaces that Penn Treebank tokenising puts round punctuation and clitics."""
    for spaced, joined in _JOINS:
        texts = texts.str.replace_all(spaced, joined)
    return texts
