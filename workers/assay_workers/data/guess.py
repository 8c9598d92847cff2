"""Finding the text and label columns of a table that came without a suite."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from assay_shared.errors import InputError
from assay_workers.data.columns import column
from assay_workers.data.tables import Table
from assay_workers.files.columns import folded, listed

_SAMPLE = 20_000
_LONGEST_LABEL = 80
_LABEL_NAMES = (
    {"label", "labels"},
    {"category", "class", "intent", "sentiment", "target", "topic"},
)
_TEXT_NAMES = ({"text"},)
_ID_NAME = re.compile(r"(^|[ _-])(id|idx|index|key|uuid)$|^unnamed: 0$")
# Words, or a script that needs no spaces. A date, a code or an address has neither.
_PROSE = r"\p{L}\p{L}\W*\s+\W*\p{L}|[\p{L}--\p{ASCII}]{2}"


@dataclass(frozen=True)
class Columns:
    text: list[str]
    label: str

    def __str__(self) -> str:
        return f"Text is {' + '.join(map(repr, self.text))}; the label is {self.label!r}."


def guess_columns(
    table: Table, text: Sequence[str], label: str | None, taken: Sequence[str] = ()
) -> Columns:
    """Fill in what the user did not name. Where that is unclear, name the candidates and stop."""
    texts = [column(table, name, "text").name for name in text]
    labels = [column(table, label, "label").name] if label else []
    rows = table.rows.gather_every(len(table.rows) // _SAMPLE + 1)
    used = {folded(name) for name in (*texts, *labels, *taken)}
    free = [values for values in rows if folded(values.name) not in used]

    text_candidates = (
        [] if texts else _candidates(free, _TEXT_NAMES, [v for v in free if _is_text(v)])
    )
    texts = texts or (text_candidates if len(text_candidates) == 1 else [])
    rest = [values for values in free if values.name not in texts]
    label_candidates = labels or _candidates(rest, _LABEL_NAMES, _like_labels(rest))
    problems = (
        []
        if texts
        else [_unclear("text", text_candidates, "Name it with --text, once for each column.")]
    )
    if len(label_candidates) != 1:
        problems.append(_unclear("label", label_candidates, "Name it with --label."))
        if sum(_is_flag(rows[name]) for name in label_candidates) > 2:
            problems.append(
                "If each is a tag, this is multi-label data, and Assay takes one tag at a time."
            )
    if problems:
        raise UnclearColumnsError(
            f"{table.name}: {' '.join(problems)} The columns are {listed(rows.columns)}."
        )
    return Columns(texts, label_candidates[0])


def guess_id(*tables: Table) -> str | None:
    """A key that two versions share: named as one, distinct in each, and not just row numbers."""
    for name in filter(lambda name: _ID_NAME.search(folded(name)), tables[0].rows.columns):
        keys = [table.rows.get_column(name, default=None) for table in tables]
        if all(
            key is not None and not key.dtype.is_nested() and key.is_unique().all() for key in keys
        ):
            counted = all(_counts_up(key) for key in keys if key is not None)
            if not counted:
                return name
    return None


class UnclearColumnsError(InputError):
    """The user has to name a column."""


def _counts_up(key: pl.Series) -> bool:
    numbers = key.cast(pl.Int64, strict=False)
    return not numbers.has_nulls() and bool((numbers.diff() == 1).all())


def _candidates(
    columns: list[pl.Series], names: Sequence[set[str]], plausible: list[pl.Series]
) -> list[str]:
    """The plainest name settles it. Other usual names settle it only among plausible columns."""
    for usual, among in zip(names, (columns, plausible), strict=False):
        if len(named := [values.name for values in among if folded(values.name) in usual]) == 1:
            return named
    return [values.name for values in plausible]


def _unclear(role: str, candidates: list[str], remedy: str) -> str:
    if candidates:
        return f"The {role} could be any of {listed(candidates)}. {remedy}"
    return f"No column looks like the {role}. {remedy}"


def _is_text(values: pl.Series) -> bool:
    if values.dtype != pl.String:
        return False
    prose = values.filter(values.str.contains(_PROSE))
    varied = prose.n_unique() > min(len(prose) / 5, 500)
    return varied and len(prose) > len(values) / 4


def _like_labels(columns: list[pl.Series]) -> list[pl.Series]:
    """Columns of short, repeated values. One with a great many counts only if it is alone."""
    repeated = []
    for values in columns:
        filled = values.drop_nulls()
        if len(filled) < len(values) / 4 or values.dtype.is_temporal() or values.dtype == pl.Object:
            continue
        short = values.dtype != pl.String or (filled.str.len_chars() <= _LONGEST_LABEL).all()
        if isinstance(values.dtype, pl.List) or (
            short and 2 <= filled.n_unique() <= max(0.8 * len(filled), 2)
        ):
            repeated.append(values)
    few = [values for values in repeated if values.n_unique() <= max(20, 3 * len(values) ** 0.5)]
    return few or repeated


def _is_flag(values: pl.Series) -> bool:
    return values.drop_nulls().n_unique() == 2
