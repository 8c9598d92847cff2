"""Defects `near_duplicates`: copies that exact deduplication cannot find."""

from random import Random
from typing import Annotated, Literal, get_args

import numpy as np
import polars as pl
from pydantic import Field

from assay_workers.defects.damage import added
from assay_workers.defects.forms import Rewrite, rewritten
from assay_workers.options import Multiple
from assay_workers.text.equality import TRIMMED

Form = Literal["case", "spacing", "typos", "signature"]

_CHARACTERS_PER_TYPO = 80
_GAPS = ("  ", "\n", "\t", " \r\n", "\N{NO-BREAK SPACE}")
_SIGNATURES = (
    " Thanks!",
    " (edited)",
    " [via web form]",
    "\nThank you",
    "\n\nKind regards",
    "\n\nSent from my phone",
    "\n\nGet the app for more",
    "\n--\nRef. {number}",
    "\n\nBest,\nuser{number}",
)


def near_duplicates(
    rows: pl.DataFrame,
    *,
    rng: np.random.Generator,
    rate: Multiple = 0.2,
    forms: Annotated[tuple[Form, ...], Field(min_length=1)] = get_args(Form),
) -> pl.DataFrame:
    """Slightly changed copies, under the same labels. Every row is copied before any is again."""
    sources = rows[np.resize(rng.permutation(len(rows)), round(rate * len(rows)))]
    copies = sources.with_columns(
        rewritten(sources["text"], [_FORMS[form] for form in forms], rng), before=TRIMMED
    )
    # A form may find nothing to change: many scripts have no case, for one.
    ending = pl.when(TRIMMED.eq(pl.col("before"))).then(pl.lit(".")).otherwise(pl.lit(""))
    return added(copies.with_columns(pl.col("text") + ending))


def _change_case(text: str, random: Random) -> str:
    cases = [case for case in (text.lower(), text.upper(), text.title()) if case != text]
    return random.choice(cases or [text])


def _change_spacing(text: str, random: Random) -> str:
    gap = random.choice(_GAPS)
    words = text.strip().split(" ")
    if len(words) == 1:
        place = random.randrange(1, max(len(text), 2))
        return text[:place] + gap + text[place:]
    step = random.randrange(1, min(len(words), 12))  # From every space to wrapped lines.
    return gap.join(" ".join(words[start : start + step]) for start in range(0, len(words), step))


def _make_typos(text: str, random: Random) -> str:
    starts = range(0, len(text), _CHARACTERS_PER_TYPO)
    return "".join(_slip(text[start : start + _CHARACTERS_PER_TYPO], random) for start in starts)


def _slip(text: str, random: Random) -> str:
    """Double, drop, replace or swap a character. Replacements come from the text's own script."""
    place = random.randrange(len(text))
    this, following = text[place], text[place + 1 : place + 2]
    slips = [this + this + following, random.choice(text) + following, following + this]
    if following:
        slips.append(following)
    slip = random.choice([slip for slip in slips if slip != this + following])
    return text[:place] + slip + text[place + 2 :]


def _sign(text: str, random: Random) -> str:
    return text + random.choice(_SIGNATURES).format(number=random.randrange(1_000, 100_000))


_FORMS: dict[Form, Rewrite] = {
    "case": _change_case,
    "spacing": _change_spacing,
    "typos": _make_typos,
    "signature": _sign,
}
