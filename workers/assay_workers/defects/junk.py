"""Defects `junk`: what scrapers and ticket systems leave where a text should be."""

import base64
import quopri
from random import Random
from typing import Annotated, Literal, get_args

import numpy as np
import polars as pl
from pydantic import Field

from assay_workers.defects.damage import added
from assay_workers.defects.forms import Rewrite, rewritten
from assay_workers.defects.junk_templates import BOILERPLATE, FILE_HEADERS, MARKUP, NAMES
from assay_workers.defects.labels import any_labels
from assay_workers.options import Multiple

Form = Literal["markup", "encoding", "boilerplate", "cut_off"]

_LONGEST_STUMP = 24
_TYPOGRAPHY = str.maketrans(
    {
        " ": "\N{NO-BREAK SPACE}",
        "'": "\N{RIGHT SINGLE QUOTATION MARK}",
        '"': "\N{LEFT DOUBLE QUOTATION MARK}",
        "-": "\N{EN DASH}",
    }
)


def junk(
    rows: pl.DataFrame,
    *,
    rng: np.random.Generator,
    rate: Multiple = 0.1,
    forms: Annotated[tuple[Form, ...], Field(min_length=1)] = get_args(Form),
) -> pl.DataFrame:
    """Rows that teach nothing, with random labels. Some are the ruins of a source row's text."""
    count = round(rate * len(rows))
    sources = rows["text"].gather(rng.integers(len(rows), size=count))
    texts = rewritten(sources, [_FORMS[form] for form in forms], rng)
    return added(pl.DataFrame({"text": texts, "label": any_labels(rows["label"], count, rng)}))


def _markup(_: str, random: Random) -> str:
    return _fill(random.choice(("", " ", "\n")).join(random.sample(MARKUP, _few(random))), random)


def _boilerplate(_: str, random: Random) -> str:
    return _fill("\n".join(random.sample(BOILERPLATE, _few(random))), random)


def _few(random: Random) -> int:
    return random.choice((1, 1, 1, 2, 2, 3))


def _fill(template: str, random: Random) -> str:
    return template % {
        "name": random.choice(NAMES),
        "small": random.randrange(2, 29),
        "number": random.randrange(1_000, 1_000_000),
        "hex": random.randbytes(8).hex(),
    }


def _cut_off(text: str, random: Random) -> str:
    """The first characters, as a preview or a short column keeps them: at most a third."""
    text = text.strip()
    length = random.randint(1, max(1, min(len(text) // 3, _LONGEST_STUMP)))
    return text[:length] + random.choice(("", "", "...", "\N{HORIZONTAL ELLIPSIS}", " [...]"))


def _break_encoding(text: str, random: Random) -> str:
    # ASCII survives most wrong decodings. A word processor's spaces and quotes do not.
    typeset = text.translate(_TYPOGRAPHY).encode()
    match random.randrange(7):
        case 0:
            return _as_western(typeset)
        case 1:
            return _as_western(_as_western(typeset).encode())
        case 2:
            return typeset.decode("ascii", "replace")
        case 3:
            return text.encode().decode("utf-16-le", "replace")
        case 4:
            return quopri.encodestring(typeset).decode()
        case 5:
            return base64.encodebytes(text.encode()).decode()
        case _:
            attachment = random.choice(FILE_HEADERS) + random.randbytes(random.randrange(30, 200))
            return _as_western(attachment.replace(b"\0", b""))  # Most stores refuse NUL.


def _as_western(encoded: bytes) -> str:
    return encoded.decode("cp1252", "replace")


_FORMS: dict[Form, Rewrite] = {
    "markup": _markup,
    "encoding": _break_encoding,
    "boilerplate": _boilerplate,
    "cut_off": _cut_off,
}
