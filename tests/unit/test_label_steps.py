import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay_shared.choice import Choice
from assay_shared.errors import InputError
from assay_workers.cleaners.repair_labels import label_noise
from assay_workers.defects.damage import damage
from assay_workers.registry import DEFECTS
from assay_workers.text import embeddings
from tests.tables import cleaned, rows


def topics(*sizes, on_topic=0.4, seed=0):
    """Distinct texts in classes c0, c1, ..., each with its own words among common ones."""
    rng = np.random.default_rng(seed)

    def word(topic):
        if rng.random() < on_topic:
            return f"{'abcdefghijklmnopqrst'[topic] * 3}{rng.integers(25)}"
        return f"w{rng.integers(300)}"

    return [
        (" ".join(word(topic) for _ in range(12)), f"c{topic}")
        for topic, size in enumerate(sizes)
        for _ in range(size)
    ]


def damaged(pairs, name, **options):
    """The damaged rows, with each one's `truth`."""
    source = rows(*pairs)
    table = damage(source, source, DEFECTS.resolve(Choice.of(name, **options)), 0, shuffle=True)
    return table.with_columns(truth=source["label"].gather(table["origin"]))


def survivors(result):
    return sorted(result.filter("kept").select("text", "label").rows())


def share_right(result, table):
    return (result["label"] == table["truth"]).filter(result["kept"]).mean()


class TestResolveConflicts:
    def test_copies_name_the_row_that_stays(self):
        table = rows(("refund ", "a"), ("login", "b"), ("refund", "a"))
        result = cleaned(table, "resolve_conflicts")
        assert result.select("kept", "reason", "duplicate_of").rows() == [
            (False, "duplicate", 2),
            (True, None, None),
            (True, None, None),
        ]

    def test_votes_decide_when_nothing_can_be_learned(self):
        table = rows(("refund", "b"), ("refund", "a"), ("refund", "a"))
        result = cleaned(table, "resolve_conflicts")
        assert survivors(result) == [("refund", "a")]
        assert result.select("reason", "duplicate_of").row(0) == ("conflicting_label", 1)

    def test_the_text_breaks_a_tie(self):
        text = "bbb1 bbb2 bbb3 bbb4"
        table = rows((text, "c0"), (text, "c1"), *topics(40, 40))
        result = cleaned(table, "resolve_conflicts")
        assert result["kept"][:2].to_list() == [False, True]
        assert result["confidence"][0] > 0.9

    def test_many_votes_outweigh_the_text(self):
        text = "bbb1 w1 w2"
        table = rows(*[(text, "c0")] * 200, (text, "c1"), *topics(40, 40))
        assert (text, "c0") in survivors(cleaned(table, "resolve_conflicts"))

    def test_a_text_never_gets_a_label_that_it_was_not_given(self):
        text = "ccc1 ccc2 ccc3 ccc4"
        table = rows((text, "c0"), (text, "c1"), *topics(40, 40, 40))
        assert (text, "c2") not in survivors(cleaned(table, "resolve_conflicts"))

    def test_an_open_conflict_is_dropped(self):
        table = rows(("ok", "a"), ("ok", "b"), ("refund", "a"), ("login", "b"))
        result = cleaned(table, "resolve_conflicts")
        assert result["reason"].to_list() == ["unresolved_conflict"] * 2 + [None] * 2

    def test_an_open_conflict_does_not_wipe_out_a_class(self):
        table = rows(("ok", "a"), ("ok", "rare"), ("refund", "a"))
        assert survivors(cleaned(table, "resolve_conflicts")) == [("ok", "rare"), ("refund", "a")]


class TestNoiseRate:
    @pytest.mark.parametrize("sizes", [(750, 750), (300,) * 5, (1100, 300, 100), (80,) * 20])
    @pytest.mark.parametrize("rate", [0.1, 0.3])
    def test_is_estimated(self, sizes, rate):
        noise = label_noise(damaged(topics(*sizes), "label_flips", rate=rate))
        assert noise.rate == pytest.approx(rate, abs=0.04)
        assert noise.low <= noise.rate <= noise.high
        assert noise.widespread

    def test_is_near_zero_for_sound_labels(self):
        noise = label_noise(rows(*topics(300, 300, 300)))
        assert noise.rate < 0.01
        assert not noise.widespread

    def test_is_not_believed_when_the_texts_say_nothing(self):
        noise = label_noise(rows(*topics(300, 300, on_topic=0)))
        assert noise.high - noise.low > 0.2
        assert not noise.widespread

    def test_needs_two_classes_that_can_be_learned(self):
        assert label_noise(rows(*topics(50, 4))) is None


class TestRepairLabels:
    @pytest.mark.parametrize("to", ["uniform", "confusable"])
    def test_widespread_flips_are_undone(self, to):
        table = damaged(topics(*[200] * 4), "label_flips", to=to)
        result = cleaned(table, "repair_labels")
        assert share_right(result, table) > 0.98
        assert result["kept"].mean() > 0.95
        assert set(result.filter(action="relabelled")["reason"]) == {"wrong_label"}

    def test_one_plain_mistake_is_mended_and_nothing_else(self):
        table = rows(("aaa1 aaa2 aaa3 aaa4 aaa5 aaa6", "c1"), *topics(150, 150))
        result = cleaned(table, "repair_labels").filter(pl.col("action").is_not_null())
        assert result.select("row", "label", "action").rows() == [(0, "c0", "relabelled")]

    def test_hard_rows_are_not_taken_for_wrong_ones(self):
        result = cleaned(rows(*topics(400, 400, 400, on_topic=0.1)), "repair_labels")
        assert result["action"].count() <= 12

    def test_a_rare_class_is_kept_whole_among_noisy_ones(self):
        noisy = damaged(topics(300, 300), "label_flips").select("text", "label").rows()
        result = cleaned(rows(("aaa1 aaa2 aaa3", "rare"), *noisy), "repair_labels")
        assert result["action"][0] is None
        assert result["action"].count() > 100

    def test_copies_do_not_vouch_for_each_other(self):
        table = rows(*[("aaa1 aaa2 aaa3 aaa4 aaa5 odd", "c1")] * 3, *topics(200, 200))
        assert cleaned(table, "repair_labels")["label"][:3].to_list() == ["c0"] * 3

    def test_scripts_without_spaces_are_read(self):
        rng = np.random.default_rng(0)
        alphabets = {"good": "好吃快香棒美味的了很", "bad": "难差慢冷咸贵少的了很"}
        pairs = [
            ("".join(rng.choice(list(alphabet), 10)), label)
            for label, alphabet in alphabets.items()
            for _ in range(200)
        ]
        table = damaged(pairs, "label_flips")
        assert share_right(cleaned(table, "repair_labels"), table) > 0.98

    def test_embeddings_see_what_tokens_cannot(self, monkeypatch):
        pytest.importorskip("sentence_transformers")
        pairs = topics(200, 200, on_topic=0)
        noise = np.random.default_rng(0).normal(0, 0.2, (len(pairs), 8)).astype(np.float32)
        meaning = {
            text: noise[place] + (label == "c0") for place, (text, label) in enumerate(pairs)
        }
        monkeypatch.setattr(
            embeddings, "embed", lambda texts, *_: np.stack([meaning[text] for text in texts])
        )
        table = damaged(pairs, "label_flips")
        assert share_right(cleaned(table, "repair_labels"), table) < 0.85
        assert share_right(cleaned(table, "repair_labels", embeddings="any"), table) > 0.98

    def test_too_many_classes_are_refused_with_an_estimate(self):
        table = rows(*((f"w{row}", f"c{row % 5000}") for row in range(200_000)))
        with pytest.raises(InputError, match=r"about 48\.0 GB for 200,000 rows in 5,000 classes"):
            cleaned(table, "repair_labels")


class TestThinNearDuplicates:
    def test_widespread_copies_all_go(self):
        source = topics(50, 50)
        copies = [(text.upper(), label) for text, label in source[:20]]
        assert cleaned(rows(*source, *copies), "thin_near_duplicates")["kept"].sum() == 100

    def test_scattered_copies_go_only_from_classes_that_can_spare_them(self):
        source = topics(200, 5)
        copies = [(text.upper(), label) for text, label in (source[0], source[-1])]
        result = cleaned(rows(*source, *copies), "thin_near_duplicates")
        assert result.remove("kept").select("label", "duplicate_of").rows() == [("c0", 0)]


SMALL_TABLES = st.lists(
    st.tuples(
        st.lists(st.sampled_from(["a", "b", "Refund", "login", "好", "!", " "]), max_size=4).map(
            " ".join
        ),
        st.sampled_from(["x", "y", "z"]),
    ),
    min_size=1,
    max_size=60,
)


class TestEvidence:
    def test_classic_defects_are_undone(self):
        source = topics(150, 150, 150)
        result = survivors(cleaned(damaged(source, "classic"), "evidence"))
        assert len(set(result) ^ set(source)) <= 4

    def test_sound_rows_are_left_alone(self):
        assert cleaned(rows(*topics(50, 50, 1)), "evidence")["action"].count() == 0

    @pytest.mark.parametrize(
        ("pairs", "kept"),
        [
            ([("only", "a")], 1),
            ([("same", "a")] * 30, 1),
            ([(" ", "a"), ("", "b")], 0),
            ([("!?"[row % 2] * (row + 1), "ab"[row % 2]) for row in range(20)], 20),
            ([(f"ticket {row}", f"id{row}") for row in range(300)], 300),
        ],
        ids=["one_row", "all_equal", "all_blank", "no_tokens", "one_class_a_row"],
    )
    def test_extreme_tables_run(self, pairs, kept):
        assert cleaned(rows(*pairs), "evidence")["kept"].sum() == kept

    def test_a_frequent_reply_keeps_its_usual_label(self):
        table = rows(*[("thanks!", "c0")] * 90, *[("thanks!", "c1")] * 10, *topics(50, 50))
        assert ("thanks!", "c0") in survivors(cleaned(table, "evidence"))

    @pytest.mark.parametrize("defects", ["classic", "label_flips", "near_duplicates"])
    def test_row_order_does_not_matter(self, defects):
        table = damaged(topics(200, 200, 200, on_topic=0.2), defects)
        forwards, backwards = (cleaned(order, "evidence") for order in (table, table.reverse()))
        assert survivors(forwards) == survivors(backwards)

    @given(SMALL_TABLES, st.randoms())
    def test_row_order_does_not_matter_in_any_small_table(self, pairs, random):
        shuffled = random.sample(pairs, len(pairs))
        first, second = (cleaned(rows(*order), "evidence") for order in (pairs, shuffled))
        assert survivors(first) == survivors(second)

    @given(SMALL_TABLES)
    def test_every_change_is_explained(self, pairs):
        changed = cleaned(rows(*pairs), "evidence").filter(pl.col("action").is_not_null())
        assert "unstated" not in changed["reason"]
        assert changed["confidence"].is_finite().all()
        assert not changed["confidence"].has_nulls()
        copies = changed.filter(pl.col("reason").str.ends_with("duplicate"))
        assert not copies["duplicate_of"].has_nulls()

    def test_real_news_is_left_alone_and_its_flips_are_found(self, data_dir):
        news = pl.read_ndjson(data_dir / "ag_news" / "train.jsonl.gz").sample(3000, seed=0)
        pairs = news.select("text", pl.col("label").cast(pl.String)).rows()
        assert cleaned(rows(*pairs), "evidence")["action"].count() < 30
        table = damaged(pairs, "label_flips")
        assert share_right(cleaned(table, "evidence"), table) > 0.9


class TestCleanlab:
    @pytest.fixture(autouse=True)
    def _installed(self):
        pytest.importorskip("cleanlab")

    def test_drops_flipped_rows(self):
        table = damaged(topics(100, 100, 100), "label_flips")
        result = cleaned(table, "cleanlab")
        assert share_right(result, table) > 0.95
        assert set(result.remove("kept")["reason"]) == {"label_issue"}

    @pytest.mark.parametrize("sizes", [(50, 50, 1), (50, 2), (3,)])
    def test_keeps_classes_too_small_to_cross_validate(self, sizes):
        assert cleaned(rows(*topics(*sizes)), "cleanlab")["kept"][-sizes[-1] :].all()
