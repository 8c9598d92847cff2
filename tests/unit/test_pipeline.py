import polars as pl
import pytest

from assay_shared.choice import Choice
from assay_shared.errors import PluginError
from assay_shared.validation import UserModel
from assay_workers.cleaners.pipeline import Rewritten, clean, run_steps
from assay_workers.plugins import Plugin
from assay_workers.registry import CLEANERS
from tests.tables import cleaned, rows

TABLE = rows(
    ("refund", "billing"), ("login", "account"), (" refund ", "account"), ("\t", "billing")
)


def step(function):
    return Plugin(Choice.of("mine"), function, UserModel(), "import_path")


def test_keep_first_drops_blanks_then_repeats_whatever_their_label():
    decided = cleaned(TABLE, "keep_first")
    assert decided.select("kept", "step", "reason", "duplicate_of").rows() == [
        (True, None, None, None),
        (True, None, None, None),
        (False, "exact_duplicates", "duplicate", 0),
        (False, "validate", "empty_text", None),
    ]


@pytest.mark.parametrize(
    ("texts", "kept"),
    [(["refund", "login", "refund"], 2), (["a", "b", "c"], 3), (["same"] * 3, 1)],
)
@pytest.mark.parametrize("cleaner", ["keep_first", "majority", "evidence"])
def test_one_of_each_text_survives(cleaner, texts, kept):
    assert cleaned(rows(*[(text, "x") for text in texts]), cleaner)["kept"].sum() == kept


def test_majority_drops_ties_and_drop_conflicts_drops_every_conflict():
    table = rows(("won", "a"), ("won", "b"), ("won", "b"), ("tie", "a"), ("tie", "b"), ("one", "a"))
    assert cleaned(table, "majority").filter("kept")["row"].to_list() == [1, 5]
    assert cleaned(table, "drop_conflicts").filter("kept")["row"].to_list() == [5]


def test_random_keeps_as_many_rows_as_it_is_told():
    table = rows(*[(str(number), "a") for number in range(100)])
    steps = CLEANERS.resolve(Choice.of("random"))
    first, second = (clean(table, steps, seed=seed, other_kept=60)["kept"] for seed in (1, 2))
    assert first.sum() == second.sum() == 60
    assert not first.equals(second)


def test_a_step_sees_only_row_text_and_label():
    seen = []
    clean(
        TABLE.with_columns(defect=pl.lit("skew")),
        [step(lambda rows: seen.append(rows.columns) or rows)],
    )
    assert seen == [["row", "text", "label"]]


def test_what_a_step_leaves_out_relabels_or_rewrites_is_accounted_for():
    def edit(rows):
        label = pl.when(pl.col("row") == 0).then(pl.lit("account")).otherwise("label")
        return rows.head(3).with_columns(pl.col("text").str.strip_chars(), label=label).reverse()

    decided = clean(TABLE, [step(edit)])
    assert decided["action"].to_list() == ["relabelled", None, "rewritten", "dropped"]
    assert decided.row(0, named=True)["label"] == "account"
    assert decided.row(2, named=True)["text"] == "refund"


def test_a_duplicate_names_the_row_that_was_kept_in_the_end():
    table = rows(("a", "x"), ("a", "y"), ("a", "y"))
    steps = [Choice.of("exact_duplicates"), Choice.of("exact_duplicates", across_labels=True)]
    decided = clean(table, CLEANERS.resolve(Choice(name="both", steps=steps)))
    assert decided["duplicate_of"].to_list() == [None, 0, 0]


@pytest.mark.parametrize(
    ("function", "complaint"),
    [
        (lambda rows: rows.with_columns(row=pl.col("row") + 1), "rows that it was not given"),
        (lambda rows: pl.concat([rows, rows]), "rows that it was not given"),
        (lambda rows: rows.with_columns(label=pl.lit("new")), "not among the classes"),
        (lambda rows: rows.with_columns(label=0), "not among the classes"),
        (lambda rows: rows.with_columns(drop=True, reason="text"), "reasons as short names"),
        (lambda rows: rows.with_columns(drop=True, confidence=2), "confidence"),
        (lambda rows: rows.drop("row"), "column `row`"),
        (lambda rows: None, "polars DataFrame"),
        (lambda rows: 1 / 0, "mine raised ZeroDivisionError.*test_pipeline.py, line"),
    ],
)
def test_a_step_that_breaks_the_contract_is_named(function, complaint):
    with pytest.raises(PluginError, match=complaint):
        clean(TABLE, [step(function)])


def rewriting(transform):
    return step(lambda rows: Rewritten(rows.with_columns(text=pl.lit("new")), transform))


def test_transforms_run_in_turn_and_a_withheld_text_stays_withheld():
    first = rewriting(lambda texts: texts.replace("b", None))
    second = rewriting(lambda texts: texts.fill_null("back").str.to_uppercase())
    decided, transform = run_steps(TABLE, [first, second], 0, "cpu")
    assert set(decided["text"]) == {"new"}
    assert transform(pl.Series(["a", "b", "c"])).to_list() == ["A", None, "C"]


@pytest.mark.parametrize(
    ("transform", "message"),
    [(list, "must return a polars Series"), (pl.Series.unique, "for each text"), (int, "raised")],
)
def test_a_wrong_transform_is_blamed_on_its_step(transform, message):
    with pytest.raises(PluginError, match=f"mine.* {message}"):
        run_steps(TABLE, [rewriting(transform)], 0, "cpu").transform(pl.Series(["a", "a"]))
