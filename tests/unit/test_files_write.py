"""What is written reads back the same, or is refused."""

import errno
import math
import os
import zipfile
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from assay_shared.errors import InputError
from assay_workers.files.read import read_table
from assay_workers.files.write import check_writable, write_table

TABLE = pl.DataFrame({"label": ["a", "b"], "text": ["one thing", "and, another"]})
ENDINGS = ["csv", "TSV", "csv.gz", "json", "jsonl", "jsonl.gz", "parquet", "arrow", "xlsx"]


@pytest.fixture(scope="module")
def round_trip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("written")

    def round_trip(table, ending):
        write_table(table, str(folder / f"rows.{ending}"))
        return read_table(str(folder / f"rows.{ending}"))

    return round_trip


@pytest.mark.parametrize("ending", ENDINGS)
@given(texts=st.lists(st.none() | st.text(min_size=1), min_size=1, max_size=6))
@example(texts=["=1+1", "<r>x</r>", "_x000D_", " a\r\nb ", "\0", "01", "NA", '"', "\ufeff", " "])
def test_any_text_survives_a_round_trip(round_trip, ending, texts):
    table = pl.DataFrame({"id": [f"№{n}" for n in range(len(texts))], "text": texts})
    back = round_trip(table, ending)
    assert (back.columns, back.rows()) == (table.columns, table.rows())


@pytest.mark.parametrize("ending", ["txt", "train.gz"])
def test_fasttext_survives_a_round_trip(round_trip, ending):
    assert round_trip(TABLE, ending).equals(TABLE)


@pytest.mark.parametrize("ending", ["jsonl", "parquet", "arrow", "xlsx"])
def test_typed_formats_keep_numbers_and_booleans(round_trip, ending):
    table = pl.DataFrame({"id": [1, None], "score": [0.25, 2.0], "seen": [True, False]})
    back = round_trip(table, ending)
    assert (back.schema, back.rows()) == (table.schema, table.rows())


def test_json_keeps_nested_values_and_infinity(round_trip):
    table = pl.DataFrame({"tags": [["a"], []], "by": [{"id": 1}, None], "x": [math.inf, 1.0]})
    assert round_trip(table, "json").rows() == table.rows()


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_values_that_a_cell_cannot_hold_are_spelled_as_text(round_trip, ending):
    spellings = {
        '["é","b"]': ["é", "b"],
        '{"day":"2024-03-05"}': {"day": date(2024, 3, 5)},
        "9007199254740993": 2**53 + 1,
        "0.10": Decimal("0.10"),
        "PT1H": timedelta(hours=1),
        "1850-01-01": date(1850, 1, 1),
    }
    table = pl.DataFrame({f"column_{n}": [v] for n, v in enumerate(spellings.values())})
    assert round_trip(table, ending).row(0) == tuple(spellings)


def test_a_sheet_keeps_a_time_zone_as_text_and_never_holds_a_formula(tmp_path):
    table = pl.DataFrame({"text": ["=1+1"], "id": [datetime(2024, 3, 5, tzinfo=UTC)]})
    write_table(table, path := str(tmp_path / "rows.xlsx"))
    assert read_table(path).rows() == [("=1+1", "2024-03-05 00:00:00+00:00")]
    with zipfile.ZipFile(path) as book:
        assert b"<f>" not in book.read("xl/worksheets/sheet1.xml")


def test_formulas_are_made_inert_only_for_a_spreadsheet(tmp_path):
    table = pl.DataFrame({"=text": ["=1+1", " @x", "-1", "-1+1", "a=b"]}).cast(pl.Categorical)
    write_table(table, str(path := tmp_path / "rows.csv"))
    assert path.read_text("utf-8") == "=text\n=1+1\n @x\n-1\n-1+1\na=b\n"
    write_table(table, str(path), for_spreadsheet=True)
    assert path.read_text("utf-8") == "\ufeff'=text\n'=1+1\n' @x\n-1\n'-1+1\na=b\n"


@pytest.mark.parametrize(
    ("columns", "ending", "message"),
    [
        ({"text": ["a", "x" * 32_768]}, "xlsx", "Row 2 of 'text' is longer"),
        ({"id": range(2**20)}, "xlsx", "A sheet holds 1,048,575 rows"),
        ({"image": [b"\xff"]}, "csv", "'image' is not text"),
        ({"image": [{"bytes": b"\xff"}]}, "jsonl", "holds bytes"),
        ({"meta": [{}]}, "parquet", "cannot hold one of the columns"),
        ({"label": ["two words"], "text": ["a"]}, "txt", "cannot hold row 1"),
        ({"label": ["a"], "text": ["two\nlines"]}, "txt", "cannot hold row 1"),
        ({"label": ["a"], "text": ["b"], "id": [1]}, "txt", "only the columns"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(tmp_path, columns, ending, message):
    with pytest.raises(InputError, match=f"rows.{ending}: .*{message}"):
        write_table(pl.DataFrame(columns), str(tmp_path / f"rows.{ending}"))
    assert not list(tmp_path.iterdir())


def test_a_name_is_refused_before_any_work(tmp_path):
    (tmp_path / "folder.csv").mkdir()
    causes = {
        "a.doc": "no format",
        "a.xlsx.gz": "gzip",
        "folder.csv": "folder",
        "a.txt": "fastText",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            check_writable(str(tmp_path / name), ["body", "queue"])


def test_a_full_disk_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "rows.csv").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(InputError, match="No space left"):
        write_table(TABLE, str(path))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("scheme", ["memory", "file"])
def test_a_url_is_written_in_a_new_folder(tmp_path, scheme):
    write_table(TABLE, url := f"{scheme}://{tmp_path}/new/rows[1].parquet")
    assert read_table(url).equals(TABLE)
