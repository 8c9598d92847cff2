"""What a token-classification model found in each text, kept so that it reads no text twice.

Texts fall into shards by their hash. A shard has one unit in a run, so no two units read the same
text, and one shelf in the store, where later runs find what earlier ones read.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from assay_shared.artifacts import ArtifactStore
from assay_shared.hashing import digest
from assay_shared.validation import Model
from assay_workers.devices import hardware
from assay_workers.fingerprint import SOURCE, versions
from assay_workers.privacy.spans import SPANS

_SHARDS = 16
# A text in which nothing was found has one row of nulls.
_FOUND = pl.Schema({"key": pl.Binary(), **SPANS.to_frame().drop("row").schema})


class _Shelf(Model):
    """If two runs add to one at once, a table may be forgotten, and its texts are read again."""

    tables: list[str]


def keyed(texts: pl.Series) -> pl.DataFrame:
    """`text`, `key` and `shard`."""
    keys = [hashlib.blake2b(text.encode(), digest_size=16).digest() for text in texts]
    return pl.DataFrame(
        {"text": texts, "key": keys, "shard": [key[0] % _SHARDS for key in keys]},
        {"text": pl.String, "key": pl.Binary, "shard": pl.UInt8},
    )


@dataclass(frozen=True)
class Candidates:
    store: ArtifactStore
    model: str
    revision: str
    """Pinned, so that it stands for the weights."""
    device: str = "cpu"

    def of(self, texts: pl.Series, foreseen: Iterable[str]) -> pl.DataFrame:
        """What `find_entities` would give. `foreseen` are tables that `of_shard` gave."""
        wanted = keyed(texts).with_row_index("row")
        found = [self._read(foreseen)]
        others = wanted.join(found[0], "key", "anti").unique("key").sort("key")
        found += [self.of_shard(shard)[0] for shard in others.partition_by("shard")]
        spans = wanted.join(pl.concat(found).drop_nulls("start").unique(), "key")
        return spans.select(SPANS.names()).cast(SPANS).sort(SPANS.names())

    def of_shard(self, texts: pl.DataFrame) -> tuple[pl.DataFrame, int]:
        """For distinct `keyed` texts of one shard; and how many of them the model had to read."""
        made_by = (self.model, self.revision, hardware([self.device]), SOURCE, versions())
        key = digest("candidates", made_by, texts["shard"][0])
        shelved = (self.store.recall(key, _Shelf) or _Shelf(tables=[])).tables
        found = self._read(shelved).join(texts, "key", "semi")
        if len(new := texts.join(found, "key", "anti", maintain_order="left")):
            read = self._find(new)
            self.store.keep(key, _Shelf(tables=[*shelved, self.store.put_table(read)]))
            found = pl.concat([found, read])
        return found.sort(found.columns), len(new)

    def _find(self, texts: pl.DataFrame) -> pl.DataFrame:
        from assay_workers.privacy.entities import find_entities

        spans = find_entities(texts["text"], self.model, self.revision, self.device)
        rows = texts.select("key", row=pl.int_range(pl.len()))
        found = rows.join(spans, "row", "left").select(_FOUND.names()).cast(_FOUND)
        return found.sort(found.columns)

    def _read(self, tables: Iterable[str]) -> pl.DataFrame:
        return pl.concat([_FOUND.to_frame(), *map(self.store.get_table, tables)])
