import polars as pl
import pytest

from assay_shared.choice import Choice
from assay_workers.cleaners.pipeline import clean
from assay_workers.data.draws import compact, expand, kept_rows, make_account
from assay_workers.defects.damage import damage
from assay_workers.registry import CLEANERS, DEFECTS
from assay_workers.studies.cleaning.hygiene import count_texts, measure_hygiene
from tests.tables import rows

SOURCE = rows(*[(f"text {number}", "ab"[number % 2]) for number in range(100)]).with_row_index(
    "number", 1
)


def account(defects, cleaner, *, shuffle):
    damaged = damage(SOURCE, SOURCE, DEFECTS.resolve(Choice.of(defects)), seed=1, shuffle=shuffle)
    truth = SOURCE.select(pl.col("text", "label").gather(damaged["origin"]), added=damaged["added"])
    return make_account(damaged, clean(damaged, CLEANERS.resolve(Choice.of(cleaner)), truth=truth))


def measured(whole):
    return measure_hygiene(compact(whole, SOURCE), SOURCE)


def caught(hygiene):
    return {one.defect: (one.caught, one.injected) for one in hygiene.detection}


def test_groups_are_of_trimmed_texts_and_blanks_form_none():
    counts = count_texts(
        rows(("a", "x"), ("a ", "x"), ("b", "x"), ("b", "y"), ("b", "y"), ("", "x"), (" ", "y"))
    )
    assert dict(counts) == {
        "rows": 7,
        "empty_rows": 2,
        "distinct_texts": 2,
        "duplicate_groups": 2,
        "duplicate_rows": 5,
        "conflict_groups": 1,
        "conflict_rows": 3,
    }


def test_with_the_true_rows_first_keep_first_is_perfect():
    hygiene = measured(account("classic", "keep_first", shuffle=False))
    assert (hygiene.given.rows, hygiene.kept.rows, hygiene.source_rows_lost) == (190, 100, 0)
    assert caught(hygiene) == {"blanks": (10, 10), "conflicts": (40, 40), "skew": (40, 40)}
    assert {(one.step, one.rows) for one in hygiene.changes} == {
        ("validate", 10),
        ("exact_duplicates", 80),
    }


def test_shuffled_it_loses_a_source_row_for_each_conflict_that_it_keeps():
    hygiene = measured(account("classic", "keep_first", shuffle=True))
    assert hygiene.source_rows_lost == 40 - caught(hygiene)["conflicts"][0] > 5
    assert sum(fate.rows for fate in hygiene.fates) == 190
    alarms = {one.defect: one.false_alarms for one in hygiene.detection}
    assert (alarms["blanks"], sum(alarms.values())) == pytest.approx((0, hygiene.source_rows_lost))


def test_keeping_a_faithful_copy_in_place_of_its_original_is_no_mistake():
    hygiene = measured(account("skew", "keep_first", shuffle=True))
    assert any(fate.defect == "skew" and fate.action == "kept" for fate in hygiene.fates)
    assert (caught(hygiene), hygiene.source_rows_lost) == ({"skew": (40, 40)}, 0)


@pytest.mark.parametrize("defects", ["classic", "label_flips", "near_duplicates", "junk"])
def test_no_cleaner_catches_nothing_and_the_oracle_restores_the_source(defects):
    untouched = measured(account(defects, "none", shuffle=True))
    assert [one.caught for one in untouched.detection] == [0] * len(untouched.detection)
    restored = account(defects, "oracle", shuffle=True)
    assert all(one.caught == one.injected for one in measured(restored).detection)
    undamaged = account("none", "none", shuffle=False)
    assert kept_rows(compact(restored, SOURCE)).equals(kept_rows(compact(undamaged, SOURCE)))


def test_a_stored_draw_holds_only_its_own_texts_and_comes_back_whole():
    whole = account("classic", "keep_first", shuffle=True)
    stored = compact(whole, SOURCE)
    assert stored["given_text"].count() == 10
    assert expand(stored, SOURCE).drop("number").equals(whole)
