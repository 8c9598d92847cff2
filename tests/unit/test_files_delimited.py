"""CSV and TSV as people save them."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay_shared.errors import InputError
from assay_workers.files.read import find_column, read_table

ROWS = [
    ("My card was declined at the café, twice", "billing"),
    ('The app says "try later" when I sign in', "login"),
    ("Please refund the £5 fee; it’s not mine", "billing"),
    ("I forgot my password\nand my user name", "login"),
    ("Why was I charged again this month?", "billing"),
    ("The reset link has expired already", "login"),
]
UNNAMED = ["column_1", "column_2"]


def saved(rows, **dialect):
    output = io.StringIO()
    csv.writer(output, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return output.getvalue()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("delimited") / "Tickets [1].CSV"

    def read(content, *expected):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(str(path), expected=expected)

    return read


WAYS_TO_SAVE = {
    "plain": saved,
    "semicolons": lambda rows: saved(rows, delimiter=";"),
    "tabs": lambda rows: saved(rows, delimiter="\t"),
    "pipes": lambda rows: saved(rows, delimiter="|"),
    "crlf": lambda rows: saved(rows, lineterminator="\r\n"),
    "doubled_cr": lambda rows: saved(rows, lineterminator="\r\r\n"),
    "old_mac": lambda rows: saved(rows, lineterminator="\r", quoting=csv.QUOTE_ALL),
    "all_quoted": lambda rows: saved(rows, quoting=csv.QUOTE_ALL),
    "backslashes": lambda rows: saved(
        rows, quoting=csv.QUOTE_ALL, doublequote=False, escapechar="\\"
    ),
    "space_after_comma": lambda rows: saved(rows, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "bom": lambda rows: saved(rows).encode("utf-8-sig"),
    "utf_16": lambda rows: saved(rows).encode("utf-16"),
    "utf_16_without_bom": lambda rows: saved(rows).encode("utf-16-le"),
    "windows_1252": lambda rows: saved(rows).encode("cp1252"),
    "sep_line": lambda rows: "sep=^\r\n" + saved(rows, delimiter="^"),
    "title": lambda rows: "Tickets of March\n\n" + saved(rows),
    "padded_title": lambda rows: "Tickets,\n,\n" + saved(rows),
    "totals": lambda rows: saved([*rows, ("Grand Total:", "6")]),
    "totals_under_the_labels": lambda rows: saved([*rows, ("", "Total")]),
    "empty_rows": lambda rows: saved([(), rows[0], ("", ""), *rows[1:], (" ",), ()]),
    "empty_columns": lambda rows: saved(("", text, "", label) for text, label in rows),
    "trailing_separators": lambda rows: saved([rows[0], *((*row, "") for row in rows[1:])]),
    "no_final_newline": lambda rows: saved(rows).rstrip(),
}


@pytest.mark.parametrize("header", [["text", "Label"], ["Anliegen", "Abteilung"]])
@pytest.mark.parametrize("way", WAYS_TO_SAVE)
def test_every_way_of_saving_gives_the_same_table(read, way, header):
    table = read(WAYS_TO_SAVE[way]([header, *ROWS]))
    assert (table.columns, table.rows()) == (header, ROWS)


@given(
    st.lists(st.tuples(st.text(" ,;\"'\\\t\r\né=a", max_size=9), st.text('ab" ,', max_size=4))),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["", " \r\n"]),  # A line of spaces takes the file off the fast path.
)
def test_cells_come_back_as_they_were_written(read, cells, separator, quoting, last_line):
    rows = [(str(number), text, label) for number, (text, label) in enumerate([*cells, ("a", "b")])]
    dialect = {"delimiter": separator, "quoting": quoting, "lineterminator": "\r\n"}
    table = read(saved([("id", "text", "label"), *rows], **dialect) + last_line)
    assert table.rows() == [tuple(cell or None for cell in row) for row in rows]


def test_cells_stay_strings_and_only_an_empty_one_is_null(read):
    table = read('text,label\nnull,NA\n 1.0 ,01\n"",1\nsome\0text that goes on for a while,\n')
    assert table.rows()[:3] == [("null", "NA"), (" 1.0 ", "01"), (None, "1")]
    assert table.row(3) == ("some\0text that goes on for a while", None)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_first_accent_on_the_last_line_is_read(read, encoding):
    content = "text,label\n" + "the parcel has not come yet,late\n" * 20_000 + "the café’s,ok\n"
    assert read(content.encode(encoding)).row(-1) == ("the café’s", "ok")


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [row[::-1] for row in ROWS],
        [("Great", "1"), ("It broke on the first day", "0"), ("Works as it should", "1")],
        [("help", "question"), ("nice one", "comment"), ("where is it", "question")],
    ],
)
def test_a_first_row_like_the_others_is_data(read, rows):
    table = read(saved(rows))
    assert (table.columns, table.rows()) == (UNNAMED, rows)


@pytest.mark.parametrize("title", ["Tickets of March", "Tickets of March,\nBy: support,"])
@pytest.mark.parametrize("rows", [ROWS * 5, [row[::-1] for row in ROWS] * 5])
def test_a_title_above_rows_without_a_header_is_skipped(read, title, rows):
    assert read(f"{title}\n{saved(rows)}", *UNNAMED).rows() == rows


@pytest.mark.parametrize(
    "units",
    [
        [("(free text)", "[queue]")],
        [("string", "category")],
        [("-----", "-----")],
        [("What went wrong?", "Pick a desk"), ('{"ImportId":"QID1"}', '{"ImportId":"QID2"}')],
    ],
)
def test_units_under_the_header_are_skipped(read, units):
    assert read(saved([("Q1", "Q2"), *units, *ROWS]), "Q1", "Q2").rows() == ROWS


@pytest.mark.parametrize(
    "rows",
    [
        [("I have not been given any label yet", None), *ROWS],
        [("Hello", None), *ROWS, ("Bye", None)],
        [("[deleted]", "login"), *ROWS],
        [("Fine by me", "NA"), ("text", "1"), ("Good", "1"), ("Total", "1")],
        [*ROWS, ("Total", "billing")],
        [*ROWS, ("Total rubbish", "5")],
    ],
)
@pytest.mark.parametrize("header", [[], [UNNAMED]])
def test_rows_that_resemble_titles_units_or_totals_are_data(read, header, rows):
    assert read(saved([*header, *rows]), *UNNAMED).rows() == rows


@pytest.mark.parametrize("header", [["text", "billing"], ["0", "1"], UNNAMED])
def test_a_header_that_resembles_data_is_still_the_header(read, header):
    table = read(saved([header, *ROWS]))
    assert (table.columns, table.rows()) == (header, ROWS)


def test_an_unclear_first_row_is_refused_until_the_columns_are_named(read):
    content = saved([("What did you think of our service?", "Mood"), *ROWS * 5])
    with pytest.raises(InputError, match=r"unclear whether the row 'What did.*is the header"):
        read(content)
    assert read(content, " mood").height == 30
    assert read(content, "column_2").height == 31


def test_a_title_as_wide_as_the_table_is_never_taken_for_the_header(read):
    title = "Exported,5 March\n"
    assert read(title + saved([("text", "label"), *ROWS])).rows() == ROWS
    content = title + saved([("Anliegen", "Abteilung"), *ROWS * 5])
    with pytest.raises(InputError, match="unclear whether the row 'Anliegen'"):
        read(content)
    assert read(content, "anliegen").rows() == ROWS * 5


def test_unnamed_and_repeated_columns_get_names(read):
    table = read(",text,text,text_2,\n0,a,b,c,\n1,d,e,f,spilled\n")
    assert table.columns == ["column_1", "text", "text_3", "text_2", "column_5"]


def test_the_commas_of_a_single_column_are_text(read):
    lines = ["Well, it works", "No, no, no", "Fine, thanks", "Bad"]
    assert read("\n".join(["text", *lines]))["text"].to_list() == lines


@pytest.mark.parametrize("separator", ",\t")
def test_stray_quotes_stay_in_their_own_rows(read, separator):
    texts = ['"Never closed', 'a 5" screen', '"Two" of "them"', 'he said "no" twice', "plain"]
    lines = [f"{text}{separator}x" for text in texts]
    assert read("\n".join([f"text{separator}label", *lines]))["text"].to_list() == texts


@pytest.mark.parametrize(
    "texts",
    [
        ['"Great"', 'the "best" film', 'a 5" screen'],
        ['"Great, they said"', "slow, but good", "too long"],
        [*["it goes on and on " * 100] * 150, '"Great"'],
    ],
)
def test_a_tab_joined_file_keeps_the_quotes_around_a_whole_cell(read, texts):
    assert read("".join(f"{text}\t1\n" for text in texts))["column_1"].to_list() == texts


@pytest.mark.parametrize(
    "content",
    [
        'text\tlabel\n"slow, but good"\t1\ntoo long\t0\nfine\t1\n',
        'text\tlabel\n"slow, but good"\t1\n"too long"\t0\n"fine"\t1\n',
        '"text"\t"label"\nslow, but good\t1\ntoo long\t0\nfine\t1\n',
    ],
)
def test_a_tsv_loses_the_quotes_that_its_writer_added(read, content):
    assert read(content)["text"].to_list() == ["slow, but good", "too long", "fine"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("hello, world,x\n", r"Line 9 has 3 cells where the header has 2.*holds ',' in quotes"),
        ("a text that\ngoes on,x\n", "Line 9 has 1 cell where the header has 2"),
        ('x,"cut sho', "Line 9 ends inside quotes"),
        ('"one,login\ntwo,billing\nthree",login\n', "line 'one,login' runs on over lines"),
        ("text,label\nmore,login\n", "Row 7 repeats the header"),
    ],
)
def test_lines_that_cannot_be_read_safely_are_named(read, lines, message):
    with pytest.raises(InputError, match=rf"Tickets \[1\].CSV: .*{message}"):
        read(saved([("text", "label"), *ROWS]) + lines)


def test_a_column_is_found_exactly_or_else_ignoring_case_and_space():
    assert find_column(["Text", "text"], "text") == "text"
    assert find_column(["id", " Text "], "TEXT") == " Text "
    with pytest.raises(InputError, match="could be any of 'Text', 'text'"):
        find_column(["Text", "text"], "TEXT")
    with pytest.raises(InputError, match=r"Did you mean 'label'\? The columns are 'text', 'label'"):
        find_column(["text", "label"], "lable")


@pytest.mark.parametrize(
    ("name", "rows", "label", "classes"),
    [
        ("spam.csv", 5572, "v1", 2),
        ("imdb_labelled.txt", 1000, "column_2", 2),
        ("emotion_val.txt", 2000, "label_name", 6),
        ("banking_test.csv", 3080, "category", 77),
        ("Data_Train.xlsx", 7628, "SECTION", 4),
        ("ag_news_fasttext.txt", 10, "label", 4),
    ],
)
def test_published_files_give_their_rows_and_labels(data_dir, name, rows, label, classes):
    table = read_table(str(data_dir / "as_found" / name))
    assert (table.height, table[label].n_unique()) == (rows, classes)


def test_published_text_that_spills_into_unnamed_columns_is_kept(data_dir):
    assert read_table(str(data_dir / "as_found" / "spam.csv"))["column_3"].count() == 50


@pytest.mark.parametrize("in_code_page", [1, 30])
def test_utf8_stays_intact_beside_lines_in_a_code_page(read, in_code_page):
    rows = [(f"Le café numéro {n} était déjà très froid à l’arrivée", "a") for n in range(50)]
    first, rest = saved(rows[:-in_code_page]), saved(rows[-in_code_page:])
    assert read(f"text,label\n{first}".encode() + rest.encode("cp1252")).rows() == rows


def test_a_line_that_is_utf8_by_chance_stays_in_its_code_page(read):
    rows = [(f"Посилка номер {n} ще не прийшла, і я чекаю на відповідь", "a") for n in range(30)]
    rows.append(("Ні", "b"))
    assert read(f"text,label\n{saved(rows)}".encode("cp1251")).rows() == rows
