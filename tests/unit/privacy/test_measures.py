import polars as pl
import pytest

from assay_workers.privacy.gold import against_gold
from assay_workers.privacy.measures import measure_rows
from assay_workers.privacy.replacement import replace
from assay_workers.privacy.spans import Span, to_table

TEXT = "Mr Ann Lee of Bank of Oslo wrote to Bo of late"
TEXTS = pl.Series([TEXT])


def spans_of(*values):
    places = (TEXT.index(value) for value in values)
    return to_table(
        Span(0, at, at + len(value), "person", 1, "model")
        for at, value in zip(places, values, strict=True)
    )


def rewritten(output, *values):
    return pl.Series([output], dtype=pl.String), spans_of(*values).with_columns(replacement=None)


def leaks(done, *gold):
    return against_gold(TEXTS, *done, spans_of(*gold))["leaked"].item()


@pytest.mark.parametrize("strategy", ["redact", "annotate", "hash", "substitute"])
def test_only_annotate_leaves_what_was_found(strategy):
    done = replace(TEXTS, spans_of("Mr Ann Lee", "Bo"), strategy, secret="key")
    left = 2 if strategy == "annotate" else 0
    row = measure_rows(TEXTS, *done).row(0, named=True)
    assert (row["still_present"], row["collisions"], row["unreplaced_entities"]) == (left, 0, 0)
    assert row["by_label"] == [{"label": "person", "count": 2}]
    assert row["by_source"] == [{"source": "model", "count": 2}]
    assert leaks(done, "Ann Lee", "Bo") == left
    assert "Lee" not in str(row)


@pytest.mark.parametrize(("found", "leaked"), [("Ann", 1), ("Ann Le", 1), ("Ann Lee", 0)])
def test_half_a_name_leaks_and_a_title_does_not(found, leaked):
    assert leaks(replace(TEXTS, spans_of(found), "redact"), "Mr Ann Lee") == leaked


def test_a_value_that_is_removed_here_and_left_elsewhere_leaks():
    assert leaks(replace(TEXTS, spans_of("of"), "redact"), "of") == 1


@pytest.mark.parametrize(
    ("output", "present", "leaked"),
    [
        ("A man of a firm wrote of late", 0, 0),
        ("LEE wrote", 1, 1),
        ("Someone in Oslo wrote", 0, 1),
        (TEXT, 1, 2),
        (None, 0, 0),
    ],
)
def test_a_rewrite_is_measured_by_the_words_that_are_left(output, present, leaked):
    done = rewritten(output, "Mr Ann Lee")
    row = measure_rows(TEXTS, *done).row(0, named=True)
    assert (row["withheld"], row["still_present"]) == (output is None, present)
    assert row["unreplaced_values"] == (output is not None)
    assert leaks(done, "Mr Ann Lee", "Bank of Oslo") == leaked


def test_exact_and_overlapping_matches_are_counted_from_both_sides():
    done = replace(TEXTS, spans_of("Ann", "Lee", "Bo", "late"), "redact")
    counts = against_gold(TEXTS, *done, spans_of("Ann Lee", "Bo", "Oslo"))
    assert counts.row(0, named=True) == {
        "gold": 3,
        "predicted": 4,
        "exact": 1,
        "gold_overlapped": 2,
        "predicted_overlapping": 3,
        "leaked": 1,
    }


def test_a_signature_tells_of_a_place_and_nothing_of_a_value():
    texts = pl.Series(["Hi Ann", "Hi Bob", "Ann hi", None])
    spans = to_table(
        Span(row, at, at + 3, "person", 1, "model") for row, at in enumerate([3, 3, 0])
    )
    ann, bob, moved, none = measure_rows(texts, *replace(texts, spans, "redact"))[
        "signatures"
    ].to_list()
    assert ann == bob != moved
    assert none == []
