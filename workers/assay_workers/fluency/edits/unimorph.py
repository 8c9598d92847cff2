"""Inflections in any language, from a UniMorph table."""

from collections.abc import Sequence

import polars as pl

from assay_shared.errors import InputError
from assay_workers.files import storage
from assay_workers.fluency.candidates import tidied

_COLUMNS = ("lemma", "form", "features")
_FEATURES_BEGIN_WITH_A_TAG = pl.col("features").str.contains("^[A-Z0-9]")
_TOLERATED = 0.01  # A few odd lines among thousands are skipped.
_PERSON_AND_NUMBER = ["1", "2", "3", "SG", "DU", "PL"]


def read_unimorph(location: str) -> pl.DataFrame:
    """`lemma`, `form` and a list of `features`, for the forms of one word."""
    with storage.naming(location):
        try:
            lines = storage.load(location).decode("utf-8-sig").splitlines()
        except UnicodeDecodeError:
            raise InputError("It is not UTF-8 text. Save it again as UTF-8.") from None
        cells = pl.Series(lines, dtype=pl.String).str.split("\t")
        table = pl.DataFrame(
            tidied(cells.list.get(place, null_on_oob=True)).replace("", None).alias(name)
            for place, name in enumerate(_COLUMNS)
        ).with_row_index("line", 1)
        table = table.remove(pl.all_horizontal(pl.col(_COLUMNS).is_null()))
        is_entry = pl.all_horizontal(pl.col(_COLUMNS).is_not_null(), _FEATURES_BEGIN_WITH_A_TAG)
        broken: list[int] = table.remove(is_entry)["line"].to_list()
        if len(broken) >= _TOLERATED * len(table):
            raise InputError(
                f"Line {min(broken, default=1)} is not a lemma, a form and its features, "
                "with tabs between them. Give a table as UniMorph publishes it."
            )
    # UniMorph 4 nests features, as in V;PRS;NOM(3,SG).
    return table.filter(is_entry, pl.col("form").str.contains(r"^\w\S*$")).select(
        pl.col("lemma", "form").str.to_lowercase(), pl.col("features").str.extract_all("[^;,() ]+")
    )


class UniMorph:
    def __init__(self, table: pl.DataFrame, texts: pl.Series) -> None:
        """A table may have millions of forms, so only those in `texts` are looked up."""
        words = texts.str.to_lowercase().str.extract_all(r"\w+(?:['\u2019-]\w+)*").explode()
        features = pl.col("features")
        table = table.with_columns(
            is_verb=features.list.contains("V"),
            rest=features.list.set_difference(_PERSON_AND_NUMBER).list.sort().list.join(";"),
        ).drop("features")
        pairs = (
            table.filter(pl.col("form").is_in(words.unique().implode()))
            .join(table, on=["lemma", "is_verb"], suffix="_other")
            .filter(pl.col("form") != pl.col("form_other"))
        )
        same_but_subject = pl.col("is_verb") & (pl.col("rest") == pl.col("rest_other"))
        self._others = _by_form(pairs)
        self._disagreeing = _by_form(pairs.filter(same_but_subject))

    def disagreeing(self, word: str, _previous: str) -> Sequence[str]:
        return self._disagreeing.get(word.lower(), ())

    def other_forms(self, word: str, _previous: str) -> Sequence[str]:
        return self._others.get(word.lower(), ())


def _by_form(pairs: pl.DataFrame) -> dict[str, list[str]]:
    return dict(pairs.group_by("form").agg(pl.col("form_other").unique().sort()).iter_rows())
