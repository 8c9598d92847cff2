"""Anonymizing beside Presidio: leaks on marked public data, and the speed of patterns."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import get_args

import polars as pl

from assay_shared.privacy import DEFAULT_MODEL, DEFAULT_THRESHOLD
from assay_workers.privacy.detection import detect
from assay_workers.privacy.entities import find_entities
from assay_workers.privacy.gold import against_gold
from assay_workers.privacy.replacement import Strategy, replace
from assay_workers.privacy.spans import to_table
from benchmarks import presidio
from benchmarks.data import public_folder
from benchmarks.figures import Figure, timed
from benchmarks.generate import generate_rows

_MARKED = ("pii_tab", "pii_presidio_synth")
_REPEATS = 2
_SLOW_BYTES = 1_000_000
# Each is repeated to fill a row, with a random digit for every `#`.
_SLOW = (
    *("a", "#", "# ", "## ", "#### ", "##-", "#.", "a.", "a@", "a:", "+#", "A. ", "Mr ", "Aa "),
    *("eyJ", "a://", "password:'", "no. ###, ", "a@b.co ", "u#####@d####.org ", "+1 ###-###-#### "),
    *("1 May 19## ", "Apt #### ", "Dr Aa ", "\u0301", "\U0001f1e9", "a@b.co\u0301 "),
)


def measure() -> Iterator[Figure]:
    marked = {name: _read(folder) for name in _MARKED if (folder := public_folder(name))}
    for name, (texts, _) in marked.items():
        yield from _speed(name, texts)
    yield from _speed("generated rows", _generated())
    yield _growth()
    for name, (texts, gold) in marked.items():
        yield from _quality(name, texts, gold)


def _read(folder: Path) -> tuple[pl.Series, pl.DataFrame]:
    """The texts and their gold spans."""
    rows = pl.read_ndjson(folder / "test.jsonl.gz").with_row_index("row")
    spans = rows.select("row", "spans").explode("spans").drop_nulls().unnest("spans")
    if folder.name == "pii_presidio_synth":
        gold = spans.select("row", start="start_position", end="end_position", direct_name=False)
        return rows["full_text"], gold
    kind = pl.col("identifier_type")
    direct_name = (kind == "DIRECT") & (pl.col("entity_type") == "PERSON")
    return rows["text"], spans.filter(kind.is_in(["DIRECT", "QUASI"])).select(
        "row", start="start_offset", end="end_offset", direct_name=direct_name
    )


def _quality(name: str, texts: pl.Series, gold: pl.DataFrame) -> Iterator[Figure]:
    """Both tools' spans are redacted and counted by the same code."""
    candidates = find_entities(texts, DEFAULT_MODEL, "main", "cpu")
    spans = detect(texts, candidates, entities=None, threshold=DEFAULT_THRESHOLD)
    redacted = [replace(texts, found, "redact") for found in (spans, presidio.find(texts))]
    if gold["direct_name"].any():
        names = [against_gold(texts, *done, gold.filter("direct_name")).sum() for done in redacted]
        recall, theirs = (100 * (n["gold_overlapped"] / n["gold"]).item() for n in names)
        detail = f"of {names[0]['gold'].item()}; Presidio {theirs:.1f}%"
        yield Figure(f"{name}, recall of direct names", recall, "%", detail, at_least=95)
    counts = [against_gold(texts, *done, gold) for done in redacted]
    # Errors were read on every third row while detection was written.
    unseen = pl.int_range(pl.len()) % 3 != 0
    for title, rows in {name: pl.lit(True), f"{name}, unseen rows": unseen}.items():
        yield from _compare(title, *(n.filter(rows).sum().row(0, named=True) for n in counts))


def _compare(title: str, ours: dict[str, int], theirs: dict[str, int]) -> Iterator[Figure]:
    def both(figure: Callable[[dict[str, int]], float], form: str = ",") -> str:
        return f"{figure(ours):{form}} against {figure(theirs):{form}}"

    yield Figure(
        f"{title}, leaks against Presidio's",
        ours["leaked"] / theirs["leaked"],
        "x",
        f"{both(lambda n: n['leaked'])} of {ours['gold']:,}, with {presidio.model_name()}; "
        f"wholly missed: {both(lambda n: n['gold'] - n['gold_overlapped'])}",
        at_most=0.99,
    )
    precision, least = (100 * n["predicted_overlapping"] / n["predicted"] for n in (ours, theirs))
    detail = f"exact: {both(lambda n: n['exact'] / n['predicted'], '.1%')}"
    yield Figure(f"{title}, overlap precision", precision, "%", detail, at_least=least)


def _speed(name: str, texts: pl.Series) -> Iterator[Figure]:
    theirs, _ = timed(partial(presidio.pattern_redactor(), texts), _REPEATS)
    ours = {
        strategy: timed(partial(_anonymize, texts, strategy), _REPEATS)[0]
        for strategy in get_args(Strategy)
    }
    each = ", ".join(f"{strategy} {seconds:.2f} s" for strategy, seconds in ours.items())
    detail = f"{each}; Presidio {theirs:.1f} s for {len(texts):,} rows"
    title = f"patterns and redaction against Presidio, {name}"
    yield Figure(title, theirs / ours["redact"], "x", detail, at_least=5)


def _growth() -> Figure:
    """Quadratic time would make it 16."""
    seconds = {}
    for unit in _SLOW:
        rows = (_slow_row(unit, size) for size in (_SLOW_BYTES // 4, _SLOW_BYTES))
        seconds[unit] = [timed(partial(_anonymize, row, "redact"), _REPEATS)[0] for row in rows]
    ratio = max(large / small for small, large in seconds.values())
    slowest = max(large for _, large in seconds.values())
    detail = f"the worst of {len(_SLOW)} rows built to be slow; the slowest takes {slowest:.1f} s"
    return Figure("a 1 MB row against a quarter of it", ratio, "x", detail, at_most=8)


def _anonymize(texts: pl.Series, strategy: Strategy) -> pl.Series:
    spans = detect(texts, to_table([]), entities=None, threshold=DEFAULT_THRESHOLD)
    return replace(texts, spans, strategy, secret="benchmark")[0]


def _slow_row(unit: str, size: int) -> pl.Series:
    rng, row = random.Random(0), unit * (size // len(unit.encode()))
    return pl.Series(["".join(rng.choice("0123456789") if c == "#" else c for c in row)])


def _generated(count: int = 3000) -> pl.Series:
    """Rows of 38 words, each with one value."""
    from faker import Faker

    fake = Faker()
    fake.seed_instance(0)
    kinds = (fake.email, fake.phone_number, fake.credit_card_number, fake.iban, fake.ipv4, fake.ssn)
    values = pl.Series(kinds[row % len(kinds)]() for row in range(count))
    return generate_rows(count)["text"] + " " + values
