"""Personal data in a table's cells. The model reads each distinct text once."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import polars as pl

from assay_shared.privacy import Anonymizer
from assay_workers.devices import visible_gpus
from assay_workers.privacy.detection import ON_REQUEST
from assay_workers.privacy.entities import find_entities
from assay_workers.privacy.patterns import find_patterns
from assay_workers.privacy.spans import Span, by_row, resolve, to_table

# With these, every column of keys would be taken for one of people's ids.
_SAYS_NOTHING = frozenset({"id", "no", "nos", "number", "numbers", "ref", "reference", "text"})
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


@dataclass(frozen=True)
class Finder:
    """Its methods take a table with `field` and `text`. A span's `row` is a place in that."""

    options: Anonymizer
    _read: dict[str, list[Span]] = field(default_factory=dict, repr=False)

    def by_patterns(self, cells: pl.DataFrame) -> pl.DataFrame:
        """A field's name is the context that some need, as in `phone: 5550123` or `password: x`."""
        if cells.is_empty():
            return to_table([])
        leads = {name: f"{' '.join(_telling_words(name))}: " for name in cells["field"].unique()}
        lead = cells["field"].replace_strict(leads, return_dtype=pl.String)
        found = find_patterns(lead + cells["text"])
        shift = lead.str.len_chars().gather(found["row"])
        found = found.with_columns(pl.col("start", "end") - shift)
        return self._wanted(found.filter(pl.col("start") >= 0))

    def by_model(self, cells: pl.DataFrame) -> pl.DataFrame:
        return self._wanted(self.candidates(cells))

    def candidates(self, cells: pl.DataFrame) -> pl.DataFrame:
        """The model's spans, of any label and score."""
        unread = [text for text in _as_read(self.for_model(cells)) if text not in self._read]
        if self.options.model and (new := list(dict.fromkeys(unread))):
            device = "cuda:0" if visible_gpus() else "cpu"
            found = find_entities(pl.Series(new), self.options.model, self.options.revision, device)
            spans = dict(by_row(found))
            self._read.update((text, spans.get(place, [])) for place, text in enumerate(new))
        return to_table(
            span._replace(row=place)
            for place, text in enumerate(_as_read(cells))
            for span in self._read.get(text, ())
        )

    def for_model(self, cells: pl.DataFrame) -> pl.DataFrame:
        """A text without a word holds no name."""
        return cells.filter(bool(self.options.model), pl.col("text").str.contains(r"\p{L}{2}"))

    def personal(self, names: Collection[str]) -> set[str]:
        """Of the names of columns or keys. A model takes many a lone word for an entity."""
        cells = pl.select(text=pl.Series(list(names), dtype=pl.String), field=pl.lit(""))
        spaced = cells.filter(pl.col("text").str.contains(r"\S\s+\S"))
        people = self.by_model(spaced).filter(label="person")["row"]
        return {
            *cells["text"].gather(self.by_patterns(cells)["row"]),
            *spaced["text"].gather(people),
        }

    def _wanted(self, spans: pl.DataFrame) -> pl.DataFrame:
        label, entities = pl.col("label"), self.options.entities
        is_wanted = label.is_in(entities) if entities else ~label.is_in(ON_REQUEST)
        return resolve(spans.filter(is_wanted, pl.col("score") >= self.options.threshold))


def _as_read(cells: pl.DataFrame) -> pl.Series:
    """Codes that differ only in their digits, such as tickets' keys, are one text to the model."""
    texts = cells["text"]
    return texts.zip_with(texts.str.contains(r"\s"), texts.str.replace_all("[0-9]", "0"))


def _telling_words(field: str) -> Iterator[str]:
    return (word for word in map(str.lower, _WORD.findall(field)) if word not in _SAYS_NOTHING)
