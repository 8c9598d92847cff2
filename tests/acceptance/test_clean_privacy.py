"""`assay clean` with an anonymizer. A list of names stands in for the model."""

import os
import re
import tempfile
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import assay
from assay.anonymizing import columns, finder
from assay_shared.errors import AssayError
from assay_workers.files.read import read_table
from assay_workers.files.write import write_table
from assay_workers.privacy.spans import Span, to_table
from tests.privacy_models import obliging
from tests.providers import Fault, OpenAIServer, Say
from tests.suites import command

NAME, OTHER = "Quilla Zorbek", "Ondrej Vexlar"
EMAIL, CARD = "qz4711@marked.org", 4012888888881881
MARKED = re.compile(f"Quilla|Zorbek|Ondrej|Vexlar|qz4711|{CARD}|Unheard")

TICKETS = pl.DataFrame(
    {
        "id": [1001, 1002, 1003],
        "customer": [NAME, OTHER, "Unheard Of"],
        "text": [f"I am {NAME}, at {EMAIL}", "the parcel is late", None],
        "label": ["billing", None, "login"],
    }
)


@pytest.fixture(autouse=True)
def read(monkeypatch):
    """What the model has read."""
    texts_read = []

    def find_entities(texts, *_):
        texts_read.extend(texts)
        return to_table(
            Span(row, *found.span(), "person", 0.9, "model")
            for row, text in enumerate(texts)
            for found in re.finditer(f"{NAME}|{OTHER}", text)
        )

    monkeypatch.setattr(finder, "find_entities", find_entities)
    return texts_read


def redact(data, output=None, cleaner="redact", **options):
    return assay.clean(data, output, cleaner=cleaner, **options)


def stop(data, **options):
    with pytest.raises(assay.InputError) as caught:
        redact(data, "out.csv", **options)
    assert not MARKED.search(str(caught.value))
    assert not list(Path().glob("out*"))
    return str(caught.value)


def files_here():
    return sorted(path.name for path in Path().iterdir())


def marked_files(*folders):
    files = [file for folder in folders for file in Path(folder).rglob("*") if file.is_file()]
    return [file.name for file in files if MARKED.search(file.read_bytes().decode("latin-1"))]


def test_the_command_stops_until_it_is_told_and_then_leaves_no_value(tmp_path):
    Path("in.csv").write_text(f"For {NAME}\n\nid,card,text\n1,{CARD},mail {EMAIL}\n2,,hello\n")
    arguments = ["clean", "in.csv", "--output", "out.csv", "--cleaner", "redact"]
    arguments += ["--set", "model=null", "--set", "entities=[email, card]"]
    stopped = command(*arguments, cwd=tmp_path)
    assert (stopped.returncode, files_here()) == (2, ["in.csv"])
    assert "'card': card in 1 cell\n" in stopped.stderr
    ended = command(*arguments, "--redact", "card", cwd=tmp_path)
    assert Path("out.csv").read_text() == "id,card,text\n1,[CARD],mail [EMAIL]\n2,,hello\n"
    assert not MARKED.search(stopped.stderr + ended.stdout + ended.stderr)
    assert marked_files(tmp_path, os.environ["ASSAY_HOME"]) == ["in.csv"]


@pytest.mark.parametrize("ending", ["csv.gz", "jsonl", "parquet", "xlsx"])
def test_a_column_of_names_goes_whole_and_rows_without_label_or_text_stay(ending):
    write_table(TICKETS, f"in.{ending}")
    cleaned = redact(f"in.{ending}", f"out/rows.{ending}", redact="customer", id="id")
    assert read_table(f"out/rows.{ending}").cast(pl.String).rows() == [
        ("1001", "[PERSON]", "I am [PERSON], at [EMAIL]", "billing"),
        ("1002", "[PERSON]", "the parcel is late", None),
        ("1003", "[PERSON]", None, "login"),
    ]
    assert read_table("out/rows.changes.csv").row(0) == (
        *("1", "1001", "rewritten", "redact", "personal_data"),
        *("text, customer", "1 email, 2 person"),
    )
    assert (marked_files("out"), MARKED.search(cleaned._repr_html_())) == ([], None)


def test_fasttext_stays_fasttext():
    Path("in.txt").write_text(f"__label__a ask {NAME}\n__label__b no one\n")
    redact("in.txt", "out.txt")
    assert Path("out.txt").read_text() == "__label__a ask [PERSON]\n__label__b no one\n"


def test_titles_and_other_sheets_are_not_written():
    with xlsxwriter.Workbook("in.xlsx") as book:
        book.add_worksheet().write_column(0, 0, [f"Made by {OTHER}"])
        sheet = book.add_worksheet()
        for row, cells in enumerate([[f"For {NAME}"], ["text", "n"], ["hello", 1], ["bye", 2]]):
            sheet.write_row(row, 0, cells)
    assert redact("in.xlsx").rows.rows() == [("hello", 1), ("bye", 2)]


HIDING = pl.DataFrame(
    {
        "text": ["hello there", "bye now"],
        "key": [EMAIL, "k2"],
        "paid_with": [float(CARD), None],
        "phone_number": [4155552671, 4155552672],
        "meta": [{"cc": [EMAIL], "tries": 2}, {"cc": [], "tries": 1}],
        "votes": [{EMAIL: 1}, {EMAIL: None}],
        "owner": pl.Series(["nobody"] * 2, dtype=pl.Enum(["nobody", OTHER])),
        "agent": pl.Series([NAME, NAME], dtype=pl.Categorical),
        "photo": [NAME.encode(), None],
        f"Seen by {OTHER}": [True, False],
        "state": pl.Series(["open", "shut"], dtype=pl.Categorical),  # It shares agent's categories.
        "score": [0.4012888888881881, 1.0],
    }
)
HIDERS = [*HIDING.columns[1:-3], "column_10"]


def test_the_stop_names_every_place_where_a_value_hides():
    assert stop(HIDING, id="key").splitlines()[1:-1] == [
        "  'key': email in 1 cell",
        "  'paid_with': card in 1 cell",
        "  'phone_number': phone in 2 cells",
        "  'meta': email in 1 cell",
        "  'votes': 1 of its keys or categories",
        "  'owner': 1 of its keys or categories",
        "  'agent': person in 2 cells",
        "  'photo': bytes that cannot be scanned in 1 cell",
        "  'column_10': its own name, which is not shown",
    ]


@pytest.mark.parametrize("choice", ["redact", "drop"])
def test_no_hiding_place_is_written_after_the_choice(choice):
    cleaned = redact(HIDING, "out/rows.arrow", id="key", **{choice: HIDERS})
    assert (marked_files("out"), "id" in cleaned.changes) == ([], False)
    assert cleaned.rows["score"].equals(HIDING["score"])
    if choice == "redact":
        assert cleaned.rows["meta"][0] == {"cc": ["[EMAIL]"], "tries": 2}


def test_kept_columns_are_untouched_and_stay_out_of_the_changes():
    given = HIDING.with_columns(text=pl.lit(NAME))
    cleaned = redact(given, id="key", keep=HIDERS)
    assert cleaned.rows.equals(given.with_columns(text=pl.lit("[PERSON]")))
    assert not MARKED.search(cleaned.changes.write_csv() + repr(cleaned))


@pytest.mark.parametrize(
    "values", [["4 012 020 7946 0958 881 881", "17"], ["k-1", "k-2"], [51.5014, 2.0]]
)
def test_numbers_and_codes_go_whole_whatever_is_found_in_them(values):
    cleaned = redact(pl.DataFrame({"text": "hi", "a": values}), redact="a")
    assert cleaned.rows["a"].str.contains(r"^\[[A-Z_]+\]$").all()


def test_coordinates_are_a_hit_and_scores_are_none_whether_typed_or_spelled():
    given = pl.DataFrame({"text": "hi", "lat": [51.5014], "score": [float(f"0.{CARD}")]})
    for rows in (given, given.cast(pl.String)):
        assert stop(rows).splitlines()[1:-1] == ["  'lat': location in 1 cell"]


def test_a_column_of_prose_is_redacted_in_place():
    notes = [EMAIL, f"we rang {NAME} twice today", "nothing has happened so far", "ok"]
    cleaned = redact(pl.DataFrame({"text": "hi", "notes": notes}), redact="notes")
    assert cleaned.rows["notes"].to_list() == [
        *("[EMAIL]", "we rang [PERSON] twice today"),
        *notes[2:],
    ]


@pytest.mark.parametrize("cleaner", ["hash", "substitute"])
def test_a_row_is_consistent_across_its_columns(cleaner, monkeypatch):
    monkeypatch.setenv("ASSAY_HASH_SECRET", "s" * 16)
    given = pl.DataFrame({"a": [f"😀 {NAME}"], "b": [f"{NAME} and Vexlar"], "c": [OTHER]})
    a, b, c = redact(given, cleaner=cleaner, text=["a", "b"], redact="c").rows.row(0)
    assert b.startswith(f"{a[2:]} and ")
    assert not MARKED.search(a + b + c)


def test_the_draws_of_substitutes_cannot_be_repeated():
    given = pl.DataFrame({"text": [f"I am {NAME}, at {EMAIL}"]})
    first, second = (redact(given, cleaner="substitute").rows.item() for _ in range(2))
    assert first != second


def test_a_cell_has_one_hash_whatever_is_beside_it(monkeypatch):
    monkeypatch.setenv("ASSAY_HASH_SECRET", "s" * 16)
    given = pl.DataFrame({"text": [NAME, "hello"], "first": "Quilla", "last": "Zorbek"})
    rows = redact(given, cleaner="hash", redact=["first", "last"]).rows.drop("text").rows()
    assert rows[0] == rows[1]
    assert rows[0][0] != rows[0][1]


def test_annotate_marks_the_text_and_redacts_what_it_is_told_to():
    cleaned = redact(TICKETS, cleaner="annotate", redact="customer")
    assert cleaned.rows.row(0)[1:3] == ("[PERSON]", f"I am [PERSON: {NAME}], at [EMAIL: {EMAIL}]")
    assert not MARKED.search(cleaned.changes.write_csv())


def test_one_name_in_the_last_row_is_found_and_no_value_is_read_twice(read, monkeypatch):
    monkeypatch.setattr(columns, "SAMPLE", 10)
    words = [f"note {number}" for number in range(25)]
    given = pl.DataFrame({"text": "hi", "a": [*words, *words, NAME], "b": [*words, *words, "x"]})
    assert "'a': person in 1 cell\nSay" in stop(given)
    assert sorted(read) == sorted([*words, NAME])


@pytest.mark.parametrize(
    ("words", "label", "score", "stops"),
    [
        (["Ham", "spam"], "organization", 1, False),
        (["Ham", "spam"], "person", 0.9, False),
        (["Ham", "spam"], "person", 1, True),
        (["Ham", "Bath", "none"], "location", 0.6, True),
    ],
)
def test_a_lone_word_counts_if_it_is_sure_or_usual(words, label, score, stops, monkeypatch):
    def find_entities(texts, *_):
        titles = [row for row, text in enumerate(texts) if text.istitle()]
        return to_table(Span(row, 0, 3, label, score, "model") for row in titles)

    monkeypatch.setattr(finder, "find_entities", find_entities)
    given = pl.DataFrame({"text": "hi", "a": words})
    assert label in stop(given) if stops else redact(given).rows.equals(given)


def test_the_stop_comes_before_the_rest_is_read(read):
    given = pl.DataFrame({"text": "the text", "a": [NAME, *(f"note {n}" for n in range(2000))]})
    assert "stopped early" in stop(given)
    assert (len(read), "the text" in read) == (columns.SAMPLE, False)


def test_progress_is_told():
    told = []
    redact(pl.DataFrame({"text": ["hi"] * 300, "n": 1}), on_progress=told.append)
    assert told == [("scanning", 0, 1), ("rows", 0, 300), ("rows", 250, 300)]


@settings(max_examples=10)
@given(st.lists(st.text("ab ¦\n😀\u0301", max_size=6), min_size=4, max_size=4))
def test_only_the_values_change_in_each_cell(parts):
    a, b, c, d = parts
    frame = pl.DataFrame({"x": [f"{a} {EMAIL} {b}"], "y": [c], "z": [f"{d} {EMAIL}"]})
    cleaned = redact(frame, text=frame.columns, options={"model": None})
    assert cleaned.rows.row(0) == (f"{a} [EMAIL] {b}", c, f"{d} [EMAIL]")


def test_a_withheld_row_is_left_out_and_no_reply_is_stored(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    given = pl.DataFrame(
        {"a": [NAME, "fine", "plain"], "b": [f"to {EMAIL}", f"no, {OTHER}", ""], "c": NAME}
    )

    def script(prompt):
        return Say(ending="refusal") if '"text": "no,' in prompt.user else obliging(prompt)

    with OpenAIServer(script) as server:
        models = dict.fromkeys(["rewriter", "validator"], server.spec())
        cleaned = redact(given, "out.csv", "rewrite", text=["a", "b"], redact="c", options=models)
    assert cleaned.rows.rows() == [("someone", "to someone", "[PERSON]"), ("plain", "", "[PERSON]")]
    assert "Kept 2 of 3 rows" in cleaned.summary()
    assert "1 dropped (withheld refused)" in cleaned.summary()
    assert marked_files(tmp_path, os.environ["ASSAY_HOME"]) == []
    assert files_here() == ["out.changes.csv", "out.csv"]


def test_an_arrow_file_has_no_trace_of_rows_that_were_left_out():
    given = pl.DataFrame({"text": "hi", "a": ["a note of some length", f"a note on {NAME}"]})
    redact(given.with_columns(b=pl.concat_list("a")).head(1), "out.arrow")
    assert marked_files(".") == []


@pytest.mark.parametrize(
    ("outcome", "problem"),
    [(Fault(404), "does not answer. HTTP 404"), (Say(ending="refusal"), "Every row was withheld")],
)
def test_a_model_that_does_no_row_writes_nothing(outcome, problem):
    with OpenAIServer(lambda prompt: outcome) as server, pytest.raises(AssayError, match=problem):
        redact(TICKETS[0, ["text"]], "out.csv", "rewrite", options={"rewriter": server.spec()})
    assert files_here() == []


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"cleaner": "hash"}, "needs a secret"),
        ({"cleaner": "rewrite"}, "--set rewriter="),
        ({"cleaner": "evidence", "drop": "customer"}, "need one of the cleaners"),
        ({"options": {"treshold": 1}}, "Did you mean 'threshold'"),
        ({"options": {"threshold": 2}}, "^--cleaner redact: threshold: "),
        ({"options": {"entities": ["persn"]}}, "Did you mean 'person'"),
        ({"options": {"validator": {"model": "openai:m", "batch": True}}}, "wait for a batch"),
        ({"keep": "custmer"}, "Did you mean 'customer'"),
        ({"keep": "customer", "drop": "Customer"}, "only one of"),
    ],
)
def test_a_mistake_is_named(options, problem):
    assert re.search(problem, stop(TICKETS, **options))


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (f'text,label\na,x\nb,y\n"{NAME},x\nc,y\nd",x\n'.encode(), "The quote in row 3 runs on"),
        (f"label,text\n1,café\n2,{NAME} café".encode()[:-1], "cut short"),
        (f"{NAME},{EMAIL}\n1,2\n3,4\n5,6\n".encode(), "unclear whether row 1 is the header"),
    ],
)
def test_an_unreadable_file_is_not_quoted(content, problem):
    Path("in.csv").write_bytes(content)
    assert problem in stop("in.csv")


HEADLESS = "Unheard Of,Zorbek Road 5\n" + "".join(
    f'Person {n},"Where is parcel {n}, which was sent to me?"\n' for n in range(8)
)


@pytest.mark.parametrize("options", [{}, {"text": "body"}])
def test_a_first_row_is_not_guessed_to_be_a_header(options):
    Path("in.csv").write_text(HEADLESS)
    assert "unclear whether row 1 is the header" in stop("in.csv", **options)


def test_naming_a_column_settles_the_header():
    Path("in.csv").write_text(HEADLESS)
    assert len(redact("in.csv", text="column_2", drop="column_1").rows) == 9
    assert len(redact("in.csv", text="Zorbek Road 5", drop="Unheard Of").rows) == 8


@pytest.mark.parametrize(
    ("content", "keys", "problem"),
    [
        (HEADLESS, "", "unclear whether row 1 is the header"),
        ("text,label,born\na,x,Unheard\nb,y,1\n", ", time: born", "Row 1 has an unreadable time"),
    ],
)
def test_a_suite_with_an_anonymizer_quotes_no_cell(content, keys, problem):
    Path("in.csv").write_text(content)
    Path("suite.yaml").write_text(
        f"suite: s\ndatasets: [{{name: d, train: in.csv{keys}}}]\n"
        "cleaners: [{name: redact, model: null}]"
    )
    with pytest.raises(assay.InputError, match=problem) as caught:
        assay.submit("suite.yaml")
    assert not MARKED.search(str(caught.value))
