"""From the corpora that a suite names to its originals."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import polars as pl

from assay_shared.errors import InputError, SuiteError, under
from assay_shared.fluency.results import CorpusResult
from assay_shared.fluency.suite import Corpus
from assay_shared.hashing import derive_seed
from assay_shared.paths import expanded
from assay_workers.data.catalog import CATALOG, Shelf, with_catalog_defaults
from assay_workers.data.columns import column
from assay_workers.data.hub import download
from assay_workers.data.local import read_file, read_local
from assay_workers.data.sampling import sample
from assay_workers.data.tables import Table, choose_splits
from assay_workers.files import storage
from assay_workers.files.columns import folded
from assay_workers.files.paragraphs import read_paragraphs

MAX_TEXTS = 1_000_000

_SHELF = Shelf(CATALOG, lambda dataset, splits: (choose_splits(dataset, splits)[0], None), "file")


def read_corpora(
    corpora: Sequence[Corpus], folder: Path, data_dir: Path | None, seed: int
) -> tuple[pl.DataFrame, list[CorpusResult]]:
    """Their `text` and `doc`. Documents of one name are one document, whatever their corpus."""
    parts, found = [], []
    for place, corpus in enumerate(corpora):
        with under(place):
            table = _table(corpus, folder, data_dir)
            rows = _texts(table, corpus)
        parts.append(sample(rows, corpus.sample, "random", derive_seed(seed, corpus.name)))
        found.append(CorpusResult(name=corpus.name, origin=table.name, texts=len(parts[-1])))
        if (total := sum(map(len, parts))) > MAX_TEXTS:
            problem = f"That makes {total:,} texts, and the limit is {MAX_TEXTS:,}."
            raise SuiteError(f"{problem} Give a `sample`.", place)
    return pl.concat(parts), found


def location(file: str, folder: Path) -> str:
    return file if "://" in file else str(folder / expanded(file))


def _table(corpus: Corpus, folder: Path, data_dir: Path | None) -> Table:
    if corpus.file is None:
        dataset = corpus.as_dataset(label=None)
        tables = read_local(dataset, folder, data_dir, _SHELF)
        return (tables or download(with_catalog_defaults(dataset, _SHELF), _SHELF)).train
    with under("file"):
        if storage.ending(corpus.file) == ".txt" and not (corpus.text or corpus.doc):
            name = PurePosixPath(storage.shown(corpus.file)).name
            return Table(name, read_paragraphs(location(corpus.file, folder)))
        return read_file(corpus.file, folder, [corpus.text or "text", *filter(None, [corpus.doc])])


def _texts(table: Table, corpus: Corpus) -> pl.DataFrame:
    texts = column(table, corpus.text or "text", "text")
    if texts.dtype != pl.String:
        problem = f"{table.name}: the column {texts.name!r} holds {texts.dtype}, not text."
        raise SuiteError(f"{problem} Name another as `text`.", "text")
    docs = pl.repeat(None, len(texts), eager=True)
    if corpus.doc or "doc" in map(folded, table.rows.columns):
        docs = column(table, corpus.doc or "doc", "doc")
    if docs.dtype.is_nested() or docs.dtype == pl.Binary:
        problem = f"{table.name}: the column {docs.name!r} holds {docs.dtype}, not names."
        raise SuiteError(f"{problem} Name another as `doc`.", "doc")
    rows = pl.DataFrame({"text": texts, "doc": docs.cast(pl.String)})
    rows = rows.filter(pl.col("text").str.contains(r"\S"))
    if rows.is_empty():
        raise InputError(f"{table.name} has no text in {texts.name!r}. Name another as `text`.")
    return rows
