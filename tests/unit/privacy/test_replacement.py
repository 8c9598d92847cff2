import hmac

import polars as pl
import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from assay_shared.errors import InputError
from assay_workers.privacy.measures import measure_rows
from assay_workers.privacy.replacement import replace
from assay_workers.privacy.spans import LABELS, Span, resolve, to_table

STRATEGIES = ["redact", "annotate", "hash", "substitute"]
PIECES = [*"ab7 .\0中\u0301\u200d\ufe0f🇩🇪", "Ann", "\r\n", "e\u0301", "👩‍👩‍👧", "👍🏽", "각", "क्षि"]
quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


@st.composite
def marked_texts(draw):
    """Spans that overlap, nest and cut through graphemes."""
    text = "".join(draw(st.lists(st.sampled_from(PIECES), min_size=1, max_size=12)))
    edge = st.integers(0, len(text))
    places = draw(st.lists(st.tuples(edge, edge, st.sampled_from(LABELS)), min_size=1, max_size=5))
    return text, to_table(Span(0, *sorted(ends), label, 1.0, "model") for *ends, label in places)


def covered(spans):
    return [at for start, end in spans.select("start", "end").rows() for at in range(start, end)]


def replaced(text, strategy, *values, **options):
    spans = to_table(
        Span(0, *match.span(), label, 1.0, "model")
        for value, label in values
        for match in regex.finditer(regex.escape(value), text)
    )
    outputs, spans = replace(pl.Series([text]), spans, strategy, **options)
    return outputs[0], spans["replacement"].to_list()


@quick
@given(marked_texts())
def test_resolved_spans_cover_each_given_character_once_and_in_order(marked):
    _, spans = marked
    assert covered(resolve(spans)) == sorted(set(covered(spans)))


@quick
@given(marked_texts(), st.sampled_from(STRATEGIES))
def test_whole_graphemes_are_replaced_and_all_else_is_kept(marked, strategy):
    text, spans = marked
    outputs, done = replace(pl.Series([text]), spans, strategy, secret="key")
    touched = [
        m.span() for m in regex.finditer(r"\X", text) if {*range(*m.span())} & {*covered(spans)}
    ]
    assert covered(done) == [at for grapheme in touched for at in range(*grapheme)]
    for start, end, new in done.select("start", "end", "replacement").reverse().rows():
        text = text[:start] + new + text[end:]
    assert outputs[0] == text


@quick
@given(marked_texts(), st.integers(0, 9))
def test_no_substitute_holds_an_original_of_its_row(marked, seed):
    text, spans = marked
    _, done = replace(pl.Series([text]), spans, "substitute", seed=seed)
    values = [text[start:end].strip() for start, end in done.select("start", "end").rows()]
    assert not [new for new in done["replacement"] for value in values if value and value in new]


def test_the_longest_of_overlapping_spans_names_them():
    spans = [Span(0, 0, 3, "person", 1, "model"), Span(0, 2, 9, "email", 0.5, "pattern")]
    beside = [Span(0, 9, 10, "age", 1, "model"), Span(1, 0, 1, "age", 1, "model")]
    assert resolve(to_table(beside + spans)).rows() == [(0, 0, 9, "email", 0.5, "pattern"), *beside]


def test_redact_leaves_the_label_and_annotate_the_value_too():
    assert replaced("Hi Ann!", "redact", ("Ann", "person"))[0] == "Hi [PERSON]!"
    assert replaced("Hi Ann!", "annotate", ("Ann", "person"))[0] == "Hi [PERSON: Ann]!"


def test_a_hash_is_keyed_and_the_same_for_every_spelling():
    names = ("Zoë", "person"), ("ZOE\u0308", "person")
    _, new = replaced("Zoë, ZOE\u0308", "hash", *names, secret="key", digest_length=8)
    assert new == [f"[PERSON_{hmac.digest(b'key', 'zoë'.encode(), 'sha256').hex()[:8]}]"] * 2
    with pytest.raises(InputError, match="needs a secret"):
        replaced("Zoë", "hash", *names)


def test_a_person_keeps_one_substitute_name_by_name():
    names = ("Mrs Ann Lee", "person"), ("Lee", "person"), ("Bo", "person")
    _, (whole, other, surname) = replaced("Mrs Ann Lee met Bo. Lee left.", "substitute", *names)
    title, first, last = whole.split()
    assert (title, last) == ("Mrs", surname)
    assert len({first, last, other, "Ann", "Lee", "Bo"}) == 6


def test_a_substitute_depends_on_the_seed_and_not_on_the_value_or_the_rows_place():
    texts = pl.Series(["Mail a@b.org", "other", "Mail c@d.net"])
    spans = to_table(Span(row, 5, 12, "email", 1, "pattern") for row in (0, 2))
    first, second = (replace(texts, spans, "substitute", seed=seed)[0] for seed in (1, 2))
    assert first[0] == first[2] != second[0]


def test_when_substitutes_run_out_none_is_an_original_and_the_collisions_are_counted():
    texts = pl.Series([" ".join(map(str, range(18, 91)))])
    spans = to_table(Span(0, at, at + 2, "age", 1, "pattern") for at in range(0, 219, 3))
    measured = measure_rows(texts, *replace(texts, spans, "substitute"))
    assert measured.select("still_present", "collisions").row(0) == (0, 73)
