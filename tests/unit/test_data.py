import re
from collections import Counter

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay_shared.errors import InputError
from assay_shared.suite import Dataset
from assay_workers.data.catalog import CATALOG, with_catalog_defaults
from assay_workers.data.guess import guess_columns
from assay_workers.data.holdout import hold_out
from assay_workers.data.labels import class_names, label_names
from assay_workers.data.sampling import sample
from assay_workers.data.splits import make_splits
from assay_workers.data.tables import Table, Tables
from assay_workers.data.versions import labels_in, without_test_rows
from benchmarks.generate import generate_rows
from tests.tables import rows

SIZES = st.lists(st.integers(1, 40), min_size=2, max_size=6)


def of_sizes(sizes):
    pairs = [
        (f"{label}-{number}", f"c{label}")
        for label, size in enumerate(sizes)
        for number in range(size)
    ]
    return rows(*pairs)


def sizes_of(table):
    return [size for _, size in sorted(Counter(table["label"]).items())]


def splits(columns, test=None, **keys):
    tables = Tables(
        Table("train.csv", pl.DataFrame(columns)), test and Table("test.csv", pl.DataFrame(test))
    )
    return make_splits(tables, Dataset(name="data", train="train.csv", **keys))


def numbered(table):
    return table.with_row_index("number", 1)


class TestSampling:
    def test_balanced_gives_the_remainder_to_the_first_classes(self):
        assert sizes_of(sample(of_sizes([50, 50, 50]), 32, "balanced", 0)) == [11, 11, 10]

    def test_balanced_is_capped_by_the_smallest_class(self):
        assert sizes_of(sample(of_sizes([50, 7, 50]), 90, "balanced", 0)) == [7, 7, 7]

    @given(SIZES, st.integers(1, 300), st.integers(0, 9))
    def test_proportional_keeps_every_class_and_its_share(self, sizes, size, seed):
        chosen = sample(of_sizes(sizes), size, "proportional", seed)
        assert len(chosen) == max(min(size, sum(sizes)), len(sizes)) == chosen["text"].n_unique()
        for had, has in zip(sizes, sizes_of(chosen), strict=True):
            assert abs(has - had * len(chosen) / sum(sizes)) <= len(sizes)

    @pytest.mark.parametrize("sampling", ["balanced", "proportional", "random"])
    def test_each_seed_draws_its_own_rows(self, sampling):
        first, again, other = (sample(of_sizes([50, 50]), 20, sampling, seed) for seed in (1, 1, 2))
        assert first.equals(again)
        assert not first.equals(other)


class TestHoldout:
    def test_each_class_gives_its_share_and_a_class_of_one_stays_in_train(self):
        table = generate_rows(400, classes=2).group_by("label").head(50)
        rare = pl.DataFrame({"text": ["the only one"], "label": ["rare"]})
        table = pl.concat([table.select("text", pl.col("label").cast(pl.String)), rare])
        train, test = hold_out(rows(*table.rows()), 0.2, seed=0)
        assert sizes_of(test) == [10, 10]
        assert "rare" in train["label"]

    @given(st.integers(0, 1000))
    def test_equal_and_nearly_equal_texts_stay_on_one_side(self, seed):
        source = generate_rows(40).with_row_index("family")
        text = pl.col("text")
        edits = (text, text, text.str.to_uppercase(), text + "!")
        table = pl.concat([source.with_columns(edit) for edit in edits])
        train, test = hold_out(table, 0.2, seed)
        assert len(train) + len(test) == len(table)
        assert set(train["family"]).isdisjoint(test["family"])

    def test_a_text_that_fills_a_class_does_not_become_its_test_set(self):
        table = generate_rows(100, classes=2)
        _, test = hold_out(pl.concat([table, *[table.head(1)] * 200]), 0.2, seed=0)
        assert table["text"][0] not in test["text"]

    def test_whole_groups_are_held_out(self):
        table = numbered(generate_rows(200)).with_columns(
            group=(pl.col("number") % 20).cast(pl.String)
        )
        train, test = hold_out(table, 0.2, seed=0)
        assert (len(test), set(train["group"]) & set(test["group"])) == (40, set())

    def test_the_latest_rows_are_held_out_whatever_their_time_zone(self):
        times = [
            "2024-01-01",
            "2024-03-01T01:00+02:00",
            "2024-02-29 23:30:00",
            "2024-01-09",
            "2024-02-01",
        ]
        train = splits(
            {"text": list("abcde"), "label": list("xyxyx"), "at": times}, time="at"
        ).train
        assert hold_out(train, 0.2, seed=0)[1]["text"].to_list() == ["c"]

    def test_a_date_that_could_be_two_days_is_refused(self):
        with pytest.raises(InputError, match=r"Row 1 has '01/02/2024'.*ISO"):
            splits({"text": ["a", "b"], "label": ["x", "y"], "at": ["01/02/2024"] * 2}, time="at")

    def test_rows_that_are_all_equal_cannot_be_split(self):
        with pytest.raises(InputError, match="too few different texts"):
            hold_out(rows(("same", "a"), ("same", "b")), 0.2, seed=0)


class TestLabels:
    @pytest.mark.parametrize(
        ("labels", "classes"),
        [
            (["billing", "01", "1"], ["01", "1", "billing"]),
            ([10, 2, -1], ["-1", "2", "10"]),
            ([1.0, 2.5, float("nan")], ["1", "2.5"]),
            (["(0, 5]", "(not set)", "Sci/Tech"], ["(0, 5]", "(not set)", "Sci/Tech"]),
            ([True, False, None], ["false", "true"]),
            ([["a"], ["b"], []], ["a", "b"]),
            (["Late fee", "late  FEE ", "Late fee", "x"], ["Late fee", "x"]),
            (["caf\u00e9", "cafe\u0301", "caf\u00e9", "x"], ["caf\u00e9", "x"]),
            (
                ["card|lost", "card|other", "bank|other", "other"],
                ["bank|other", "card|lost", "card|other", "other"],
            ),
            (
                ["positive", "very positive", "Food, Drink"],
                ["Food, Drink", "positive", "very positive"],
            ),
        ],
    )
    def test_labels_of_any_type_keep_their_names(self, labels, classes):
        train = splits({"text": ["t"] * len(labels), "label": labels}).train
        assert class_names(train["label"]) == classes

    @pytest.mark.parametrize(
        "labels",
        [
            [["a", "b"], ["a"]],
            ["bug", "ui", "bug, ui"],
            ["bug|ui", "ui|api", "api|bug"],
            ["['bug', 'ui']", "['api']"],
            ["bug", "ui", "api", "bug ui", "ui api"],
            ["bug", "ui", "api", "bug+ui", "ui+api"],
            ["bug", "feature", "bug, ui", "feature, api"],
            ["[0]", "[0 2]"],
            ["['bug' 'ui']"],
            ["{bug,ui}"],
            ["1 0 0", "1 1 0"],
            ["体育", "财经", "体育、财经"],
        ],
    )
    def test_multi_label_data_is_refused_as_such(self, labels):
        with pytest.raises(InputError, match="multi-label"):
            label_names(pl.Series("tags", labels))

    def test_a_row_for_each_tag_is_multi_label_data_too(self):
        with pytest.raises(InputError, match="multi-label"):
            splits({"key": [1, 1, 2], "text": ["a", "a", "b"], "label": ["x", "y", "x"]}, id="key")

    def test_the_user_can_say_that_a_list_is_one_class(self):
        assert label_names(pl.Series(["a", "b", "a,b"]), single_label=True).n_unique() == 3

    def test_blank_labels_are_dropped_with_their_column_count_and_rows(self):
        labels = ["a", "b"] * 10
        labels[3], labels[16] = " ", None
        found = splits({"text": ["t"] * 20, "Queue": labels}, label="queue")
        assert len(found.train) == 18
        assert "2 of 20 rows have nothing in the column 'queue'" in found.notes[0]
        assert "(row 4, 17)" in found.notes[0]

    def test_a_test_split_of_hidden_labels_is_refused(self):
        with pytest.raises(InputError, match="validation"):
            splits({"text": ["a", "b"], "label": [0, 1]}, {"text": ["c"], "label": [-1]})

    def test_test_labels_that_train_never_has_are_refused(self):
        with pytest.raises(InputError, match="No label of the test set is a training label"):
            splits({"text": ["a", "b"], "label": [0, 1]}, {"text": ["c"], "label": ["spam"]})

    def test_a_column_of_scores_is_not_taken_for_classes(self):
        with pytest.raises(InputError, match="ids, scores or free text"):
            splits({"text": ["t"] * 50, "label": [number / 7 for number in range(50)]})


class TestColumns:
    def test_text_columns_are_trimmed_and_joined_by_a_blank_line(self):
        columns = {"a": [" x ", None], "b": ["y\n", "z"], "label": [0, 1]}
        assert splits(columns, text=["a", "b"]).train["text"].to_list() == ["x\n\ny", "z"]

    def test_a_window_of_rows_keeps_their_numbers(self):
        columns = {"text": list("abcdef"), "label": [0, 1] * 3}
        assert splits(columns, row_offset=2, row_limit=3).train["number"].to_list() == [3, 4, 5]

    def test_the_catalog_fills_in_only_what_the_suite_leaves_unsaid(self):
        filled = with_catalog_defaults(Dataset(name="dbpedia_14", text="title"))
        assert (filled.hub, filled.text, filled.sampling) == (
            "fancyzhx/dbpedia_14",
            ["title"],
            "balanced",
        )
        assert len([with_catalog_defaults(Dataset(name=name)) for name in CATALOG]) == 19


class TestGuessing:
    TABLE = generate_rows(600).select(
        key=pl.format("T-{}", pl.int_range(600)),
        created=pl.format("2024-01-01 10:{}", pl.int_range(600)),
        story="text",
        desk="label",
    )

    def test_keys_and_dates_are_passed_over(self):
        columns = guess_columns(Table("t", self.TABLE), [], None)
        assert (columns.text, columns.label) == (["story"], "desk")

    def test_when_unclear_one_message_lists_all_candidates(self):
        table = self.TABLE.with_columns(
            reply=pl.col("story").reverse(), urgent=pl.int_range(600) % 2
        )
        with pytest.raises(
            InputError, match=r"'story', 'reply'.*--text.*'desk', 'urgent'.*--label"
        ):
            guess_columns(Table("t", table), [], None)

    def test_a_column_for_each_tag_is_called_multi_label(self):
        tags = {f"tag{bit}": pl.int_range(600) // 2**bit % 2 for bit in range(4)}
        with pytest.raises(InputError, match="multi-label"):
            guess_columns(Table("t", self.TABLE.select("story", **tags)), [], None)

    def test_a_label_with_many_classes_is_not_passed_over_for_a_smaller_column(self):
        table = generate_rows(600, classes=80).with_columns(
            split=pl.int_range(600) % 3, urgent=pl.int_range(600) % 2
        )
        assert (
            guess_columns(Table("t", table.rename({"label": "intent"})), [], None).label == "intent"
        )
        with pytest.raises(InputError, match=r"any of 'desk', 'urgent'\."):
            guess_columns(Table("t", table.rename({"label": "desk"})), [], None)


class TestVersions:
    WHOLE = numbered(generate_rows(500)).with_columns(id=pl.col("number").cast(pl.String))
    WORDS = pl.col("text").str.split(" ")

    def remaining(self, version, whole=None):
        whole = self.WHOLE.drop("id") if whole is None else whole
        (train, left), self.notes = without_test_rows(
            whole.head(400), {"v": version}, whole.tail(100), held_out=True
        )
        assert len(train) == 400
        return left

    @pytest.mark.parametrize(
        "rewrite",
        [
            pl.col("text").str.to_uppercase() + " !",
            WORDS.list.sort().list.join(" "),
            WORDS.list.head(WORDS.list.len() // 2 + 3).list.join(" "),
            WORDS.list.filter(pl.element().str.len_chars() > 3).list.join(" "),
            pl.col("text") + " Sent by the help desk, which reads every message within a day.",
        ],
    )
    def test_test_rows_leave_a_version_that_rewrote_and_reordered_them(self, rewrite):
        version = self.WHOLE.with_columns(text=rewrite).reverse().slice(1)
        assert self.remaining(version)["number"].sort().to_list() == list(range(1, 401))

    def test_new_rows_stay_but_rewritten_copies_of_test_rows_do_not(self):
        copies = self.WHOLE.with_columns(text=self.WORDS.list.reverse().list.join(" "))
        grown = pl.concat([self.WHOLE, copies, generate_rows(200, seed=9)], how="diagonal")
        assert 995 <= len(self.remaining(grown)) <= 1000

    def test_rows_rewritten_beyond_recognition_need_an_id(self):
        translated = self.WHOLE.with_columns(pl.col("text").str.replace_all(r"(\w+)", "${1}x7x"))
        assert len(self.remaining(translated, self.WHOLE)) == 400
        with pytest.raises(
            InputError, match=r"100 of the 100 held-out rows cannot be found in v.*--id"
        ):
            self.remaining(translated)

    def test_a_few_test_rows_that_keep_little_of_their_text_are_found_too(self):
        remnant = self.WORDS.list.gather_every(3).list.join(" ")
        padding = pl.col("text").str.replace_all(r"(\w+)", "${1}x7x")
        few = pl.when(pl.col("number") % 10 == 0).then(remnant + " " + padding).otherwise("text")
        left = self.remaining(self.WHOLE.with_columns(text=few).reverse())
        assert left["number"].sort().to_list() == list(range(1, 401))
        assert re.match(r"v: \d+ of 500 rows are taken to be new.*--id", *self.notes)

    def test_a_version_disputes_the_test_rows_that_it_relabels_or_deletes(self):
        whole = self.WHOLE.drop("id")
        test = whole.tail(10)
        edited = test.head(5).with_columns(
            pl.col("text").str.to_uppercase(), pl.col("label").reverse()
        )
        assert labels_in(edited, test, whole).to_list() == [*edited["label"], *[None] * 5]
