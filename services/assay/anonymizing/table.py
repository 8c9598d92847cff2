"""A user's table, anonymized in place. What is said of it holds none of its values."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import polars as pl

from assay.anonymizing.columns import Column, require_clean, stand_ins
from assay.anonymizing.finder import Finder
from assay.anonymizing.rows import anonymize_cells, whole_fields
from assay.runs.coordinator import OnProgress, Progress
from assay_shared.errors import AssayError, InputError, listed
from assay_shared.privacy import Anonymizer
from assay_workers.data.cells import with_cells
from assay_workers.data.columns import column
from assay_workers.data.guess import guess_text
from assay_workers.data.tables import Table
from assay_workers.files.columns import folded, quoted
from assay_workers.privacy.anonymize import Tools

# Between two reports of progress.
_ROWS_FOR_MODELS, _ROWS_FOR_PATTERNS = 250, 10_000


class Roles(NamedTuple):
    """The names of columns, by the option that gives them."""

    text: Sequence[str]
    redact: Sequence[str]
    drop: Sequence[str]
    keep: Sequence[str]
    label: Sequence[str]
    id: Sequence[str]


class Anonymization:
    """Making one settles the roles, and `rows` then has the columns that will be written."""

    def __init__(
        self, table: Table, roles: Roles, options: Anonymizer, on_progress: OnProgress
    ) -> None:
        if table.rows.is_empty():
            raise InputError(f"{table.name} has no rows.")
        self._finder, self._on_progress = Finder(options), on_progress
        # The first row of a file without a header may have been taken for one.
        self._renamed = stand_ins(table.rows.columns, self._finder, "column")
        table = Table(table.name, table.rows.rename(self._renamed))
        self.roles = _resolved(roles, table, self._renamed)
        self.rows = table.rows.drop(self.roles.drop)

    def run(self, tools: Tools) -> tuple[pl.DataFrame, pl.DataFrame, list[str]]:
        """The rows that are not withheld, the changes, and notes."""
        roles, finder = self.roles, self._finder
        changing = [*roles.text, *roles.redact]
        others = self.rows.drop(*changing, *roles.keep)
        scanned = [Column.of(values, finder) for values in others]
        require_clean(scanned, set(self._renamed.values()), finder, self._on_progress)

        columns = {name: Column.of(self.rows[name], finder) for name in changing}
        whole = {name: whole_fields(columns[name], finder) for name in roles.redact}
        cells = pl.concat(
            one.cells.with_columns(
                column=pl.lit(name),
                is_text=pl.lit(name in roles.text),
                whole=pl.col("field").replace_strict(
                    whole.get(name, {}), default=None, return_dtype=pl.String
                ),
            )
            for name, one in columns.items()
        ).with_row_index("order")
        done = cells.join(self._anonymized(cells, tools), "order", "left", maintain_order="left")
        changes = _changes(done, finder.options.strategy, others, roles.id)
        withheld = changes.filter(action="dropped")
        if len(withheld) == len(self.rows):
            raise AssayError(
                f"Every row was withheld ({withheld['reason'][0]}). Try another model."
            )

        # A frame that is filtered still holds the texts, which its owner's Arrow file would show.
        is_withheld = pl.col("row").is_in((withheld["row"] - 1).implode())
        done = done.with_columns(new=pl.when(~is_withheld).then("new"))
        rows = self.rows.with_columns(
            with_cells(one.values, done.filter(column=name), one.keys)
            for name, one in columns.items()
        ).remove(pl.int_range(1, pl.len() + 1).is_in(withheld["row"].implode()))
        kept_names = {new: old for old, new in self._renamed.items() if new in roles.keep}
        return rows.rename(kept_names), changes, list(self._notes(done, whole, others.columns))

    def _anonymized(self, cells: pl.DataFrame, tools: Tools) -> pl.DataFrame:
        """By `order`. Bytes are left out, and so become null."""
        texts = cells.drop_nulls("text").sort("row", "order")
        options = self._finder.options
        size = (
            _ROWS_FOR_MODELS if options.model or options.language_models() else _ROWS_FOR_PATTERNS
        )
        parts = texts.with_columns(part=pl.col("row") // size).partition_by("part")
        done = []
        for number, part in enumerate(parts or [texts]):
            self._on_progress(Progress("rows", number * size, len(self.rows)))
            done.append(anonymize_cells(part, self._finder, tools))
        return pl.concat(done).select("order", "new", "labels", "withheld")

    def _notes(
        self, cells: pl.DataFrame, whole: Mapping[str, Mapping[str, str]], scanned: list[str]
    ) -> Iterator[str]:
        yield f"Text is {' + '.join(map(repr, self.roles.text))}."
        for name, labels in whole.items():
            if labels:
                yield f"Replaced whole values of {name!r}: {listed(sorted({*labels.values()}))}."
        for said, names in {
            "Nothing was found in": scanned,
            "Dropped:": self.roles.drop,
            "Kept as they are, unscanned:": self.roles.keep,
        }.items():
            if names:
                yield f"{said} {quoted(names)}."
        counts = Counter(cells["labels"].explode().drop_nulls())
        found = (f"{count:,} {label}" for label, count in counts.most_common())
        yield f"Found {', '.join(found) or 'no personal data'}. Detection can miss some."
        if not (self._finder.options.model or self._finder.options.validator):
            yield "Without a model, most names, places and organisations are left."
        if not self._finder.options.hides_values:
            yield "annotate marks values and hides none: the text still holds them."


def _resolved(roles: Roles, table: Table, renamed: Mapping[str, str]) -> Roles:
    shown = {folded(old): new for old, new in renamed.items()}

    def find(role: str, names: Sequence[str]) -> list[str]:
        found = (column(table, shown.get(folded(name), name), role).name for name in names)
        return list(dict.fromkeys(found))

    roles = Roles(*map(find, roles._fields, roles, strict=True))
    if not roles.text:
        roles = roles._replace(text=guess_text(table, [name for some in roles for name in some]))
    for name, times in Counter([*roles.text, *roles.redact, *roles.drop, *roles.keep]).items():
        if times > 1:
            raise InputError(f"Give {name!r} to only one of --text, --redact, --drop and --keep.")
    return roles


def _changes(
    cells: pl.DataFrame, step: str, clean: pl.DataFrame, id: Sequence[str]
) -> pl.DataFrame:
    """The id comes along only from a column in which the scan found nothing."""
    changed = pl.col("new").eq(pl.col("text")).ne_missing(True)
    reason = "withheld_" + pl.col("withheld")
    rows = (
        cells.filter(changed | pl.col("withheld").is_not_null())
        .group_by("row")
        .agg(
            reason.drop_nulls().first().alias("withheld"),
            columns=pl.col("column").unique(maintain_order=True).str.join(", "),
            labels=pl.col("labels").explode().drop_nulls(),
        )
        .sort("row")
    )
    counted = [
        ", ".join(f"{count} {label}" for label, count in sorted(Counter(labels).items()))
        for labels in rows["labels"].to_list()
    ]
    is_kept = pl.col("withheld").is_null()
    return rows.select(
        pl.col("row") + 1,
        *(clean[name].gather(rows["row"]).alias("id") for name in id if name in clean),
        action=pl.when(is_kept).then(pl.lit("rewritten")).otherwise(pl.lit("dropped")),
        step=pl.lit(step),
        reason=pl.col("withheld").fill_null("personal_data"),
        columns="columns",
        entities=pl.Series(counted, dtype=pl.String),
    )
