"""`assay clean`."""

import datetime
from collections import Counter

import polars as pl
import pytest

import assay
from assay_workers.files.read import read_table
from benchmarks.generate import generate_rows
from tests.suites import command

MESSY = """id,note,Text,Label
007,NA,please refund me,billing
008,,null,NA
009,"a,b",please refund me,billing
010,x,=1+1,
011,y,my card was charged,Billing
012,z,,NA
"""


def test_kept_rows_are_untouched_and_every_other_row_is_explained(tmp_path):
    (tmp_path / "in.csv").write_text(MESSY)
    ended = command(
        "clean",
        "in.csv",
        "--output",
        "out.csv",
        "--id",
        "id",
        "--cleaner",
        "keep_first",
        cwd=tmp_path,
    )
    assert "Kept 3 of 6 rows" in ended.stdout
    assert (tmp_path / "out.csv").read_text().splitlines() == [
        "id,note,Text,Label",
        "007,NA,please refund me,billing",
        "008,,null,NA",
        "011,y,my card was charged,billing",
    ]
    changes = read_table(str(tmp_path / "out.changes.csv"))
    assert changes.select("row", "id", "reason", "old_label", "duplicate_of", "text").rows() == [
        ("3", "009", "duplicate", "billing", "1", "please refund me"),
        ("4", "010", "missing_label", None, None, "'=1+1"),
        ("5", "011", "label_spelling", "Billing", None, "my card was charged"),
        ("6", "012", "empty_text", "NA", None, None),
    ]


def test_a_repaired_label_has_its_columns_type_and_other_columns_keep_theirs():
    truth = generate_rows(3000).with_columns(
        pl.col("label").to_physical().cast(pl.Int16) * 10,
        day=datetime.date(2024, 1, 1),
        tags=pl.lit(["a", "b"]),
        place=pl.int_range(pl.len()),
    )
    given = truth.with_columns(
        pl.when(pl.col("place") % 4 == 0).then(pl.col("label").reverse()).otherwise("label")
    )
    given.write_parquet("in.parquet")
    cleaned = assay.clean("in.parquet", "out.parquet")
    kept = pl.read_parquet("out.parquet")
    actions = Counter(cleaned.changes["action"])
    assert kept.schema == given.schema
    assert kept.drop("label").equals(given.drop("label")[kept["place"].sort()])
    assert len(kept) + actions["dropped"] == len(given)
    assert (
        (kept["label"] != given["label"].gather(kept["place"])).sum() == actions["relabelled"] > 100
    )
    assert (kept["label"] == truth["label"].gather(kept["place"])).mean() > 0.9


@pytest.mark.parametrize("name", ["out.jsonl", "out.xlsx", "out.tsv.gz", "memory://out.parquet"])
def test_the_cleaner_none_only_converts(tmp_path, name):
    (tmp_path / "in.csv").write_text(MESSY)
    assay.clean("in.csv", name, cleaner="none")
    assert read_table(name).equals(read_table("in.csv"))


@pytest.mark.parametrize("output", ["in.changes.csv", "./in.changes.csv", "link.csv", "in.jsonl"])
def test_neither_output_may_be_the_input(tmp_path, output):
    (tmp_path / "in.changes.csv").write_text(MESSY)
    (tmp_path / "link.csv").symlink_to("in.changes.csv")
    with pytest.raises(assay.InputError, match="would replace the input"):
        assay.clean("in.changes.csv", output)
    assert (tmp_path / "in.changes.csv").read_text() == MESSY


def test_a_second_column_of_the_same_labels_is_pointed_out():
    moved = pl.when(pl.int_range(pl.len()) % 4 == 0).then(pl.col("label").reverse())
    table = generate_rows(3000).select("text", label_text=moved.otherwise("label"))
    cleaned = assay.clean(table.with_columns(label=pl.col("label_text").to_physical()))
    assert "the old labels are still in label_text" in cleaned.notes[-1]


def test_a_pandas_frame_keeps_its_named_index():
    frame = generate_rows(50).with_row_index("ticket", 7).to_pandas().set_index("ticket")
    assert assay.clean(frame, id="ticket").rows["ticket"][0] == 7


def test_a_control_cannot_clean_a_file():
    with pytest.raises(assay.InputError, match="control"):
        assay.clean(generate_rows(50), cleaner="oracle")


@pytest.mark.parametrize(
    ("file", "rows", "classes", "text", "label"),
    [
        ("spam.csv", 5572, 2, "v2", "v1"),
        ("imdb_labelled.txt", 1000, 2, "column_1", "column_2"),
        ("emotion_val.txt", 2000, 6, "text", "label_name"),
        ("banking_test.csv", 3080, 77, "text", "category"),
        ("Data_Train.xlsx", 7628, 4, "STORY", "SECTION"),
        ("ag_news_fasttext.txt", 10, 4, "text", "label"),
    ],
)
def test_published_files_are_cleaned_without_flags(data_dir, file, rows, classes, text, label):
    cleaned = assay.clean(data_dir / "as_found" / file, "out.jsonl")
    assert cleaned.notes[0] == f"Text is {text!r}; the label is {label!r}."
    assert len(cleaned.rows) + (cleaned.changes["action"] == "dropped").sum() == rows
    assert read_table("out.jsonl")[label].n_unique() == classes


@pytest.mark.parametrize("cleaner", ["evidence", "none"])
def test_a_published_multi_label_file_is_refused_as_such(data_dir, cleaner):
    with pytest.raises(assay.InputError, match="multi-label"):
        assay.clean(data_dir / "as_found/cooking.valid", "out.csv", cleaner=cleaner)
