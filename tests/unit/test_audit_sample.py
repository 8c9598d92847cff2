import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay_shared.choice import Choice
from assay_workers.cleaners.pipeline import clean
from assay_workers.data.draws import make_account
from assay_workers.defects.damage import damage
from assay_workers.judges.sample import audit_sample, describe_rows
from assay_workers.registry import CLEANERS, DEFECTS
from benchmarks.generate import generate_rows

GROUPS = pl.Enum(["kept", "relabelled", "dropped"])


def draw(kept, relabelled, dropped, labels="ab"):
    groups = ["kept"] * kept + ["relabelled"] * relabelled + ["dropped"] * dropped
    return pl.DataFrame(
        {
            "group": pl.Series(groups, dtype=GROUPS),
            "label": [labels[row % len(labels)] for row in range(len(groups))],
        }
    ).with_row_index("row")


def described(defects, cleaner):
    source = generate_rows(1500, classes=3)
    kinds = [kind for name in defects for kind in DEFECTS.resolve(Choice.of(name))]
    damaged = damage(source, generate_rows(50, classes=3, seed=1), kinds, 0, shuffle=True)
    account = make_account(damaged, clean(damaged, CLEANERS.resolve(Choice.of(cleaner))))
    account = account.with_columns(number="origin")
    return describe_rows(account, source).hstack(account.select("defect", "given_label"))


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ((900, 30, 70), {"kept": 10, "relabelled": 5, "dropped": 5}),
        ((900, 2, 0), {"kept": 18, "relabelled": 2}),
        ((3, 0, 4), {"kept": 3, "dropped": 4}),
    ],
)
def test_half_the_sample_is_changed_rows_if_there_are_so_many(sizes, expected):
    assert dict(audit_sample(draw(*sizes), 20, 1)["group"].value_counts().rows()) == expected


@given(st.tuples(st.integers(1, 40), *[st.integers(0, 40)] * 2), st.integers(1, 60), st.integers(0))
def test_a_larger_sample_holds_a_smaller_and_repeats_its_whole_requests(sizes, size, seed):
    rows = draw(*sizes)
    small, large = (audit_sample(rows, n, seed)["row"].to_list() for n in (size, size + 15))
    assert len(set(small)) == len(small) == min(size, len(rows))
    assert set(small) <= set(large)
    assert small[: size // 10 * 10] == large[: size // 10 * 10]


def test_classes_are_in_proportion():
    for seed in range(20):
        labels = audit_sample(draw(1000, 0, 0, labels="aaaaaaabbc"), 20, seed)["label"]
        assert dict(labels.value_counts().rows()) == {"a": 14, "b": 4, "c": 2}


def test_a_place_in_a_request_says_nothing_of_the_group():
    rows = draw(60, 20, 20)
    samples = [audit_sample(rows, 10, seed).with_row_index("place") for seed in range(300)]
    shares = pl.concat(samples).group_by("place").agg((pl.col("group") == "kept").mean())
    assert shares["group"].is_between(0.4, 0.6).all()


def test_a_relabelled_row_is_shown_and_held_to_the_truth_under_its_new_label():
    rows = described(["label_flips"], "evidence")
    relabelled = rows.filter(group="relabelled")
    assert len(relabelled) > 10
    assert (relabelled["label"] != relabelled["given_label"]).all()
    assert relabelled["spoiled"].mean() < 0.3
    assert rows.filter(group="kept", defect="label_flips")["spoiled"].all()


def test_only_wrong_labels_and_junk_are_spoiled():
    rows = described(["classic", "junk", "near_duplicates", "leakage"], "none")
    assert set(rows.select("defect", "spoiled").rows()) == {
        (None, False),
        ("skew", False),
        ("near_duplicates", False),
        ("conflicts", True),
        ("blanks", True),
        ("junk", True),
        ("leakage", None),
    }


def test_without_defects_there_is_no_truth():
    assert described([], "evidence")["spoiled"].count() == 0
