"""Gold spans: read from a dataset, planted by `pii`, and followed through other changes."""

import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay_shared.artifacts import ArtifactStore
from assay_shared.choice import Choice
from assay_shared.errors import SuiteError
from assay_workers.data.gold import locate, read_gold
from assay_workers.defects.damage import damage
from assay_workers.privacy.spans import Span, to_table
from assay_workers.registry import DEFECTS
from tests.tables import rows

TEXT = "\N{GRINNING FACE} Bob met Bob"


def read(cell, text=TEXT, notes=None):
    one = pl.DataFrame({"number": [1], "text": [text]})
    notes = [] if notes is None else notes
    return read_gold(one, pl.Series("spans", [cell]), "a.csv", notes)["gold"]


@pytest.mark.parametrize(
    "cell",
    [
        [{"start": 2, "end": 5, "label": "PER"}],
        [{"start_position": 2, "end_position": 5, "entity_type": "PER", "entity_value": "Bob"}],
        [
            {"start_offset": 2, "end_offset": 5, "entity_type": "PER", "identifier_type": "QUASI"},
            {"start_offset": 6, "end_offset": 9, "entity_type": "X", "identifier_type": "NO_MASK"},
        ],
        [{"value": {"start": 2, "end": 5, "text": "Bob", "labels": ["PER"]}}],
        {"start": [2], "end": [5], "label": ["PER"]},
        '[[2, 5, "PER"], [2, 5, "PER"]]',
        "{'entities': [(2.0, '5', 'PER')]}",
    ],
)
def test_the_common_spellings_are_read(cell):
    assert locate(pl.Series([TEXT]), read(cell)).rows() == [(0, 2, 5, "PER")]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ('[{"start": 3, "end": 6, "text": "Bob"}]', "Span 1, from 3 to 6, does not fit"),
        ("[[10, 14]]", "does not fit"),
        ('["Bob"]', "no start or no end"),
        ("Bob", "not a list"),
        ('[[2, 5, "Bob <bob@mail.org>"]]', "not a short name"),
    ],
)
def test_a_wrong_span_is_refused_without_its_value(cell, message):
    with pytest.raises(SuiteError, match=f"a.csv, row 1, 'spans': .*{message}") as error:
        read(cell)
    assert "Bob" not in str(error.value)


@pytest.mark.parametrize(
    ("text", "cell", "is_noted"),
    [
        (TEXT, "[[2, 5], [10, 13]]", False),
        (TEXT, "[[3, 6]]", True),
        (TEXT, "[[2, 4]]", True),
        (TEXT, "[[1, 5]]", True),
        (TEXT, '[{"start": 2, "end": 4, "text": "Bo"}]', False),
        ("我是李明啊", "[[2, 4]]", False),
    ],
)
def test_offsets_that_seem_shifted_are_noted(text, cell, is_noted):
    read(cell, text, notes := [])
    assert ["inside a word or on a space (row 1)" in note for note in notes] == [True] * is_noted


def test_a_span_is_found_again_in_a_changed_text():
    gold = read("[[10, 13]]").gather([0] * 4)
    texts = pl.Series([f"{TEXT}, hi", f"Hi, {TEXT}", TEXT.upper(), "Gone"])
    assert locate(texts, gold)["start"].to_list() == [10, 14, 10, None]


@given(st.lists(st.text(min_size=1, max_size=9), min_size=1, max_size=3), st.integers(0, 9))
def test_planted_values_join_a_rows_own_spans_and_follow_its_copies(texts, seed):
    pytest.importorskip("faker", reason="needs the privacy extra")
    source = rows(*((text, "a") for text in texts))
    source = source.with_columns(pl.concat(read(json.dumps([[0, len(t)]]), t) for t in texts))
    kinds = DEFECTS.resolve(Choice.of("own", steps=[{"name": "pii", "rate": 1}, "skew", "blanks"]))
    damaged = damage(source, source, kinds, seed, shuffle=True).drop_nulls("origin")
    for row, start, end, label in locate(damaged["text"], damaged["gold"]).rows():
        own, planted = damaged["gold"][row]
        assert own["value"] == texts[damaged["origin"][row]]
        assert damaged["text"][row][start:end] == (own if label == "unnamed" else planted)["value"]


def test_a_text_that_was_not_foreseen_is_read_once(tmp_path, monkeypatch):
    from assay_workers.privacy import entities
    from assay_workers.privacy.candidates import Candidates

    seen = []

    def first_letters(texts, *_):
        seen.extend(texts)
        capitalised = (row for row, text in enumerate(texts) if text.istitle())
        return to_table(Span(row, 0, 1, "person", 1, "model") for row in capitalised)

    monkeypatch.setattr(entities, "find_entities", first_letters)
    model = Candidates(ArtifactStore(str(tmp_path)), "tagger", "1")
    assert model.of(pl.Series(["Al", "b", "Al"]), [])["row"].to_list() == [0, 2]
    assert model.of(pl.Series(["b", "Cy", "Al"]), [])["row"].to_list() == [1, 2]
    assert sorted(seen) == ["Al", "Cy", "b"]
