from dataclasses import replace

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay_shared.choice import Choice
from assay_shared.errors import PluginError, SuiteError
from assay_workers.defects.damage import added, damage, replaced
from assay_workers.registry import DEFECTS
from tests.tables import rows

LABELS = ["billing"] * 5 + ["login"] * 3 + ["shipping"] * 2
SOURCE = rows(*((f"Ticket {n} is about {label}", label) for n, label in enumerate(LABELS * 20)))
TEST = rows(*((f"Held out {n}", label) for n, label in enumerate(LABELS * 5)))
KINDS = list(DEFECTS.built_in)
NEAR_FORMS = ["case", "spacing", "typos", "signature"]


def damaged(name, source=SOURCE, seed=0, shuffle=False, **options):
    return damage(source, TEST, DEFECTS.resolve(Choice.of(name, **options)), seed, shuffle=shuffle)


def defects(name, source=SOURCE, **options):
    """The damaged rows alone, beside the text and label of their origins."""
    origins = source.rename(lambda column: f"source_{column}").with_row_index("origin")
    return (
        damaged(name, source, **options).drop_nulls("defect").join(origins, on="origin", how="left")
    )


def counts(table):
    return dict(table["defect"].value_counts().iter_rows())


def test_none_leaves_the_rows_as_they_are():
    table = damaged("none")
    assert table.select("text", "label").equals(SOURCE)
    assert table["origin"].to_list() == list(range(200))
    assert counts(table) == {None: 200}


def test_classic_appends_the_published_shares_to_the_source():
    table = damaged("classic")
    assert counts(table) == {None: 200, "conflicts": 80, "skew": 80, "blanks": 20}
    assert table.head(200).select("text", "label").equals(SOURCE)
    assert table["added"].equals(table["defect"].is_not_null())


def test_conflicts_copy_distinct_rows_under_other_labels():
    copies = defects("conflicts")
    assert copies["origin"].n_unique() == 80
    assert copies["text"].equals(copies["source_text"])
    assert (copies["label"] != copies["source_label"]).all()


def test_skew_copies_the_largest_class():
    copies = defects("skew", rate=2)
    assert copies["label"].to_list() == copies["source_label"].to_list() == ["billing"] * 400


def test_blanks_are_white_space_under_every_label():
    blanks = defects("blanks", rate=1)
    assert all(text.isspace() for text in blanks["text"])
    assert set(blanks["label"]) == set(LABELS)


@pytest.mark.parametrize("to", ["uniform", "confusable"])
@given(rate=st.floats(0, 1), seed=st.integers(0, 2**32))
def test_label_flips_change_exactly_their_share_in_place(to, rate, seed):
    table = damaged("label_flips", seed=seed, rate=rate, to=to)
    wrong = table["label"] != SOURCE["label"]
    assert table["text"].equals(SOURCE["text"])
    assert wrong.sum() == round(rate * 200)
    assert wrong.equals(table["defect"].is_not_null())


def test_uniform_flips_reach_every_other_class():
    assert defects("label_flips", rate=1).select("source_label", "label").n_unique() == 6


def test_confusable_flips_go_to_the_class_with_the_most_similar_tokens():
    source = rows(
        ("the card payment was declined", "a_declined"),
        ("the parcel from the courier is late", "b_late"),
        ("the card payment was taken twice", "c_twice"),
        ("the parcel from the courier was crushed", "d_crushed"),
    )
    flipped = damaged("label_flips", source, rate=1, to="confusable")
    assert flipped["label"].to_list() == ["c_twice", "d_crushed", "a_declined", "b_late"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("other", ["some words", "!!!"])
def test_confusable_flips_cope_with_classes_without_tokens(other):
    flipped = damaged("label_flips", rows(("???", "a"), (other, "b")), rate=1, to="confusable")
    assert flipped["label"].to_list() == ["b", "a"]


@pytest.mark.parametrize("name", ["conflicts", "blanks", "junk", "label_flips"])
def test_random_labels_avoid_classes_that_have_no_rows(name):
    source = SOURCE.filter(pl.col("label") != "login")
    assert set(damaged(name, source, rate=1)["label"]) == {"billing", "shipping"}


@pytest.mark.parametrize("form", NEAR_FORMS)
@given(text=st.text() | st.sampled_from(["送餐很快", "aaaa", " a ", "a  b", "1", "مرحبا بك"]))
def test_a_near_duplicate_never_equals_its_source(form, text):
    copies = defects("near_duplicates", rows((text, "a")), rate=10, forms=[form])
    assert len(copies) == 10
    assert (copies["text"].str.strip_chars() != copies["source_text"].str.strip_chars()).all()


@pytest.mark.parametrize(
    ("form", "is_near"),
    [
        ("case", lambda copy, source: copy.lower() == source.lower()),
        ("spacing", lambda copy, source: copy.split() == source.split()),
        ("typos", lambda copy, source: abs(len(copy) - len(source)) <= 1),
        ("signature", lambda copy, source: copy.startswith(source)),
    ],
)
def test_a_near_duplicate_changes_only_what_its_form_says(form, is_near):
    copies = defects("near_duplicates", rate=1, forms=[form])
    assert copies["origin"].n_unique() == 200
    assert copies["label"].equals(copies["source_label"])
    assert all(map(is_near, copies["text"], copies["source_text"], strict=True))


@pytest.mark.parametrize("form", ["markup", "encoding", "boilerplate", "cut_off"])
def test_junk_is_varied_and_repeats_no_source_row(form):
    junk = defects("junk", rate=10, forms=[form])
    assert junk["origin"].null_count() == len(junk) == 2000
    assert set(junk["label"]) == set(LABELS)
    assert junk["text"].n_unique() > 30
    assert set(junk["text"]).isdisjoint(SOURCE["text"])


def test_cut_off_junk_is_the_start_of_a_source_row():
    stumps = defects("junk", rate=1, forms=["cut_off"])["text"].str.strip_chars_end(" [.…]")
    assert all(len(stump) <= 10 and SOURCE["text"].str.starts_with(stump).any() for stump in stumps)


@given(text=st.text())
def test_junk_can_be_made_from_any_text(text):
    assert len(defects("junk", rows((text, "a"), (text, "b")), rate=10)) == 20


def test_leakage_adds_a_share_of_the_test_rows_under_their_labels():
    leaked = defects("leakage", rate=0.5)
    assert leaked["text"].n_unique() == leaked["origin"].null_count() == 25
    assert set(leaked.select("text", "label").iter_rows()) < set(TEST.iter_rows())


@pytest.mark.parametrize("name", KINDS)
def test_the_seed_alone_decides_the_damage(name):
    assert damaged(name, seed=1).equals(damaged(name, seed=1))
    assert not damaged(name, seed=1).equals(damaged(name, seed=2))


@pytest.mark.parametrize("name", KINDS)
def test_a_rate_of_zero_damages_nothing(name):
    assert damaged(name, rate=0).equals(damaged("none"))


def test_shuffling_changes_only_the_order():
    appended, shuffled = damaged("classic"), damaged("classic", shuffle=True)
    assert shuffled.head(200)["added"].any()
    assert shuffled.sort(pl.all()).equals(appended.sort(pl.all()))


def test_a_recipe_combines_kinds_at_shares_of_the_source():
    table = damaged("messy", steps=["classic", "junk", {"name": "label_flips", "rate": 0.1}])
    expected = {None: 180, "conflicts": 80, "skew": 80, "blanks": 20, "junk": 20, "label_flips": 20}
    assert counts(table) == expected


def test_a_kind_draws_the_same_rows_wherever_it_stands_in_a_recipe():
    combined = damaged("messy", steps=["blanks", "junk"])
    assert combined.filter(defect="junk").equals(damaged("junk").filter(defect="junk"))


def test_a_repeated_kind_draws_anew():
    assert defects("twice", steps=["conflicts", "conflicts"])["origin"].n_unique() > 80


def test_later_kinds_see_the_labels_that_earlier_ones_flipped():
    copies = defects("messy", steps=[{"name": "label_flips", "rate": 1}, "near_duplicates"])
    assert (copies["label"] != copies["source_label"]).all()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("label_flips", {"rate": 1.5}),
        ("label_flips", {"to": "similar"}),
        ("junk", {"forms": []}),
        ("near_duplicates", {"forms": ["markup"]}),
    ],
)
def test_a_bad_option_is_refused_by_name(name, options):
    with pytest.raises(SuiteError) as refusal:
        DEFECTS.resolve(Choice.of(name, **options))
    assert refusal.value.place[0] in options


@pytest.mark.parametrize(
    ("kind", "complaint"),
    [
        (lambda table: None, "must return added"),
        (lambda table: table, "must return added"),
        (lambda table: added(table.with_columns(pl.col("row") + 1)), "not given"),
        (lambda table: replaced(table[[0, 0]]), "not given"),
        (lambda table: replaced(table.head(1).with_columns(row=None)), "not given"),
        (lambda table: replaced(table.head(1).with_columns(row=-1)), "a wrong `row`"),
        (lambda table: added(table.with_columns(text=None)), "without a text"),
        (lambda table: added(table.with_columns(label=None)), "without a text or a label"),
    ],
)
def test_a_kind_that_breaks_the_contract_is_named(kind, complaint):
    [plugin] = DEFECTS.resolve(Choice.of("blanks"))
    broken = replace(plugin, choice=Choice.of("mine"), function=lambda table, rate: kind(table))
    with pytest.raises(PluginError, match=f"'mine' .*{complaint}"):
        damage(SOURCE, TEST, [broken], 0, shuffle=False)
