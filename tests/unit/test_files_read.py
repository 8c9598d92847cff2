"""The typed formats, the places that files come from, and bad input."""

import gzip
import io
import json
import random
from contextlib import suppress
from datetime import date, datetime

import fsspec
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from assay_shared.errors import InputError
from assay_workers.files import limits
from assay_workers.files.json_rows import read_json
from assay_workers.files.read import from_dataset, read_table
from assay_workers.files.write import write_table

ROWS = [{"text": "My card was declined", "label": 0}, {"text": "I cannot sign in", "label": 1}]
LINES = "".join(f"{json.dumps(row)}\n" for row in ROWS)
GRID = [["text", "label"], *(list(row.values()) for row in ROWS)]
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=6,
)


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(str(tmp_path / name))

    return read


def workbook(**sheets):
    with xlsxwriter.Workbook(output := io.BytesIO(), {"default_date_format": "d/m/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for place, row in enumerate(rows):
                sheet.write_row(place, 0, row)
    return output.getvalue()


@pytest.mark.parametrize(
    "document",
    [
        ROWS,
        {"version": 2, "data": ROWS},
        {key: [row[key] for row in ROWS] for key in ROWS[0]},
        {key: {str(n): row[key] for n, row in enumerate(ROWS)} for key in ROWS[0]},
        {"columns": GRID[0], "index": [0, 1], "data": GRID[1:]},
    ],
)
def test_the_usual_layouts_of_json_give_the_same_rows(read, document):
    assert read("rows.json", json.dumps(document, indent=1)).to_dicts() == ROWS


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("rows.json", LINES),
        ("rows", LINES.replace("\n", "\r\n\r\n").encode("utf-16")),
        ("rows.jsonl", json.dumps(ROWS)),
        ("rows.jsonl", gzip.compress(LINES.encode("utf-8-sig"), mtime=0)),
        ("rows.bin", pl.DataFrame(ROWS).write_ipc(None).getvalue()),
        ("rows.arrow", pl.DataFrame(ROWS).write_ipc_stream(None).getvalue()),
        ("rows.csv", workbook(rows=GRID)),
    ],
    ids=range(7),
)
def test_the_content_decides_the_format(read, name, content):
    assert read(name, content).to_dicts() == ROWS


@pytest.mark.parametrize(
    ("early", "late", "values"),
    [
        ("1", '"a"', ["1", "a"]),
        ('"a"', "1.0", ["a", "1.0"]),
        ("1", "true", ["1", "true"]),
        ("1", "2.5", [1.0, 2.5]),
        ("0.5", "9007199254740993", ["0.5", "9007199254740993"]),
        ("1", "9" * 50, ["1", "9" * 50]),
        ("null", "7", [None, 7]),
        ('"a"', '["a", "b"]', [["a"], ["a", "b"]]),
        ("[1]", '["a"]', ["[1]", '["a"]']),
        ('{"a": 1}', '{"b": 2}', [{"a": 1, "b": None}, {"a": None, "b": 2}]),
        ('"a"', r'"\u0000 \ud83d\ude00 \\ud800"', ["a", "\0 😀 \\ud800"]),
        ('"a"', r'"\ud83d cut"', ["a", "\ufffd cut"]),
    ],
)
def test_a_late_json_value_of_another_kind_loses_nothing(read, early, late, values):
    lines = [f'{{"id": 1, "value": {value}}}\n' for value in [early] * 200 + [late]]
    assert read("rows.jsonl", "".join(lines))["value"].tail(2).to_list() == values


@given(st.lists(JSON_VALUES, min_size=1, max_size=4))
def test_a_json_column_of_any_values_keeps_every_row(values):
    lines = "".join(json.dumps({"id": 1, "value": value}) + "\n" for value in values)
    column = read_json(lines.encode(), is_lines=True)["value"]
    assert column.is_null().to_list() == [value is None for value in values]


def test_a_key_first_seen_on_the_last_line_is_a_column(read):
    table = read("rows.jsonl", LINES * 200 + '{}\n{"text": "x", "note": "late"}')
    assert (table.height, table.row(-1)) == (401, ("x", None, "late"))


def test_fasttext_labels_are_a_list_only_if_a_row_has_several(read):
    lines = "__label__a one, two\r\n\nthree\t__label__b\nno label\n"
    assert read("train.txt", lines).rows() == [
        ("a", "one, two"),
        ("b", "three"),
        (None, "no label"),
    ]
    assert read("train.txt", lines + "__label__a __label__b c").row(-1) == (["a", "b"], "c")


def test_a_sheet_keeps_its_types_below_a_title_and_beside_notes(read):
    rows = [["a", 1, date(2024, 3, 5), 1], ["b", 2, date(2024, 3, 6), "NA"]]
    sheet = [["March"], [], ["text", "label", "day", None, "score"]]
    sheet += [[*row[:3], None, row[3]] for row in rows]
    table = read("book.xlsx", workbook(notes=[["Made by", "Ann"], ["On", "Monday"]], rows=sheet))
    assert table.columns == ["text", "label", "day", "score"]
    assert table.rows() == [("a", 1, date(2024, 3, 5), "1"), ("b", 2, date(2024, 3, 6), "NA")]


def test_a_sheet_keeps_its_types_between_its_units_and_its_totals(read):
    rows = [("It broke at once", 1), ("Works as it should", 5), ("Good", 5)]
    sheet = [["text", "label"], [None, "stars"], *rows, ["Total", 11]]
    assert read("book.xlsx", workbook(rows=sheet)).rows() == rows


def test_midnight_does_not_turn_a_sheet_s_times_into_text(read):
    times = [datetime.fromisoformat(f"2024-03-05 {hour}:00") for hour in ("00", "12")]
    sheet = [["text", "opened"], *(["a", moment] for moment in times)]
    assert read("book.xlsx", workbook(rows=sheet))["opened"].to_list() == times


def test_a_saved_dataset_gives_label_names_and_asks_which_split(tmp_path):
    import datasets

    label = datasets.ClassLabel(names=["no", "yes"])
    features = {"text": datasets.Value("string"), "label": label, "tags": datasets.List(label)}
    columns = {"text": ["a", "b"], "label": [1, -1], "tags": [[0, 1], []]}
    dataset = datasets.Dataset.from_dict(columns, datasets.Features(features))
    rows = [("a", "yes", ["no", "yes"]), ("b", None, [])]
    assert from_dataset(dataset.select([1, 0])).rows() == rows[::-1]
    datasets.DatasetDict(train=dataset).save_to_disk(tmp_path / "one", num_shards={"train": 2})
    assert read_table(str(tmp_path / "one")).rows() == rows
    datasets.DatasetDict(train=dataset, test=dataset).save_to_disk(tmp_path / "two")
    with pytest.raises(InputError, match=r"two/train, .*two/test"):
        read_table(str(tmp_path / "two"))
    assert read_table(str(tmp_path / "two" / "test")).rows() == rows


def test_urls_are_read_and_no_name_is_a_glob(tmp_path, read):
    read("rows1.jsonl", '{"other": 1}')
    assert read("rows[1]*?.jsonl", LINES).to_dicts() == ROWS
    assert read_table(f"file://{tmp_path}/rows[1]*?.jsonl").to_dicts() == ROWS
    fsspec.filesystem("memory").pipe_file(f"{tmp_path}/rows.jsonl", LINES.encode())
    assert read_table(f"memory://{tmp_path}/rows.jsonl").to_dicts() == ROWS


@pytest.mark.parametrize("scheme", ["memory", "unknown"])
@pytest.mark.parametrize("secret", ["hunter2", "hunter2/x@y", "hunter2?x"])
def test_a_message_never_shows_the_secrets_of_a_url(scheme, secret):
    with pytest.raises(InputError, match=rf"^{scheme}://host/rows.csv: ") as raised:
        read_table(f"{scheme}://ann:{secret}@host/rows.csv?token=hunter2")
    assert "hunter2" not in str(raised.value)


def test_a_missing_file_and_a_plain_folder_are_named(tmp_path):
    with pytest.raises(InputError, match=r"absent.csv: There is no such file"):
        read_table(str(tmp_path / "absent.csv"))
    with pytest.raises(InputError, match="It is a folder"):
        read_table(str(tmp_path))


BAD_FILES = {
    "empty.csv": ("", "It is empty"),
    "blank.csv": ("\n \n", "no rows"),
    "header.csv": ("text,label\n", "no rows"),
    "image.csv": (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not text or a table"),
    "login.csv": ("<!DOCTYPE html>\n<html>Sign in</html>", "a web page"),
    "unsplit.csv": ('"text,label"\n"hello,a"\n', "Each line is one quoted cell"),
    "cut.csv": ("label,text\n1,café\n2,café".encode()[:-1], "cut short.*after 'caf'"),
    "cut.csv.gz": (gzip.compress(LINES.encode())[:-9], "gzip data is damaged"),
    "text.parquet": (LINES, "not Parquet"),
    "bad.jsonl": (LINES + '{"text": oops}\n' + LINES, "line 3, column 10"),
    "number.jsonl": (LINES + "5\n", "Row 3 is not an object"),
    "splits.json": (json.dumps({"train": ROWS, "test": ROWS}), "not one table"),
    "deep.jsonl": (LINES + '{"a": ' + "[" * 65 + "1" + "]" * 65 + "}", "nested more than 64"),
    "deeper.jsonl": (LINES + '{"a": ' + "[" * 100_000, "line 3 is nested more than 64"),
    "wide.csv": ("a," * 100_000, "16,384 columns"),
    "sheets.xlsx": (workbook(train=GRID, test=GRID), "sheets 'train', 'test'"),
    "far.xlsx": (workbook(far=[["a"], *[[]] * 20_000, [*[None] * 16_000, "b"]]), "past the limits"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_refused_by_name_and_cause(read, name):
    content, cause = BAD_FILES[name]
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read(name, content)


def test_a_gzip_bomb_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 2**20)
    with pytest.raises(InputError, match="more than the limit of 1 MiB"):
        read("bomb.csv.gz", gzip.compress(bytes(2**22)))


@pytest.mark.parametrize("ending", ["csv", "json", "jsonl.gz", "parquet", "arrow", "xlsx", "txt"])
def test_a_damaged_file_raises_nothing_but_an_input_error(tmp_path, read, ending):
    write_table(pl.DataFrame(ROWS * 5), str(tmp_path / f"whole.{ending}"))
    whole, chance = (tmp_path / f"whole.{ending}").read_bytes(), random.Random(0)
    for _ in range(20):
        place = chance.randrange(len(whole))
        for damaged in whole[:place], whole[:place] + chance.randbytes(2) + whole[place + 2 :]:
            with suppress(InputError):
                read(f"damaged.{ending}", damaged)
