"""Finding the text and label columns of a table that came without a suite."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from assay_shared.errors import InputError
from assay_workers.data.columns import column
from assay_workers.data.tables import Table
from assay_workers.files.columns import folded, quoted

_SAMPLE = 20_000
_LONGEST_LABEL = 80
_LABEL_NAMES = (
    {"label", "labels"},
    {"category", "class", "intent", "queue", "sentiment", "target", "topic"},
)
_TEXT_NAMES = ({"text"},)
_NAME_THE_TEXT = "Name it with --text, once for each column."
_BOOKKEEPING = re.compile(r"^(id|split|fold)$")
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

    found = [] if texts else _candidates(free, _TEXT_NAMES, _is_text)
    texts = texts or (found if len(found) == 1 else [])
    rest = [values for values in free if values.name not in texts]
    labels = labels or _candidates(rest, _LABEL_NAMES, _is_label)
    problems = []
    if not texts:
        problems.append(_unclear("text", found, _NAME_THE_TEXT))
    if len(labels) != 1:
        problems.append(_unclear("label", labels, "Name it with --label."))
        if sum(_is_flag(rows.get_column(name)) for name in labels) > 2:
            problems.append("If each is a tag, this is multi-label data: check one tag at a time.")
    if problems:
        raise UnclearColumnsError(
            f"{table.name}: {' '.join(problems)} The columns are {quoted(rows.columns)}."
        )
    return Columns(texts, labels[0])


def guess_text(table: Table, taken: Sequence[str]) -> list[str]:
    """The text column of a table that needs no label."""
    rows = table.rows.gather_every(len(table.rows) // _SAMPLE + 1)
    free = list(rows.drop(set(taken)))
    found = [free[0].name] if len(free) == 1 else _candidates(free, _TEXT_NAMES, _is_text)
    if len(found) != 1:
        problem = _unclear("text", found, _NAME_THE_TEXT)
        raise UnclearColumnsError(
            f"{table.name}: {problem} The columns are {quoted(rows.columns)}."
        )
    return found


class UnclearColumnsError(InputError):
    """The user has to name a column."""


def _candidates(
    columns: list[pl.Series], names: Sequence[set[str]], fits: Callable[[pl.Series], bool]
) -> list[str]:
    """The plainest name settles it. Other usual names settle it only among plausible columns."""
    plausible = list(filter(fits, columns))
    for usual, among in zip(names, (columns, plausible), strict=False):
        if len(named := [values.name for values in among if folded(values.name) in usual]) == 1:
            return named
    return [values.name for values in plausible]


def _unclear(role: str, candidates: list[str], remedy: str) -> str:
    if candidates:
        return f"The {role} could be any of {quoted(candidates)}. {remedy}"
    return f"No column looks like the {role}. {remedy}"


def _is_text(values: pl.Series) -> bool:
    if values.dtype != pl.String:
        return False
    prose = values.filter(values.str.contains(_PROSE))
    varied = prose.n_unique() > min(len(prose) / 5, 500)
    return varied and len(prose) > len(values) / 4


def _is_label(values: pl.Series) -> bool:
    """Short, repeated values, or lists, which are then refused as multi-label."""
    filled = values.drop_nulls()
    if _BOOKKEEPING.search(folded(values.name)) or len(filled) < len(values) / 4:
        return False
    if values.dtype.is_nested() or values.dtype.is_temporal() or values.dtype == pl.Object:
        return isinstance(values.dtype, pl.List)
    short = values.dtype != pl.String or (filled.str.len_chars() <= _LONGEST_LABEL).all()
    return bool(short) and 2 <= filled.n_unique() <= max(0.8 * len(filled), 2)


def _is_flag(values: pl.Series) -> bool:
    return values.drop_nulls().n_unique() == 2
