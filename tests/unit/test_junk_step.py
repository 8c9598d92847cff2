import pytest

from assay_shared.errors import SuiteError
from tests.tables import cleaned, rows

PAGE = '<div class="nav"><ul><li><a href="/">Home</a></li></ul></div>'
STORY = (
    "The council met on Tuesday to discuss the plan for a new bridge over the river, and after "
    "a long debate it agreed to ask the people of the town for their views"
)


def reasons(*texts, **options):
    return cleaned(rows(*((text, "a") for text in texts)), "junk", **options)["reason"].to_list()


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (PAGE, "markup"),
        ("<script>window.dataLayer = window.dataLayer || []; track('view')", "markup"),
        (".menu { color: red; } .footer { margin: 0 }", "markup"),
        ("Доставка задержалась".encode().decode("latin-1"), "broken_encoding"),
        ("Доставка задержалась".encode().decode("cp1251"), "broken_encoding"),
        ("Доставка задержалась".encode("cp1251").decode("latin-1"), "broken_encoding"),
        ("Доставка опять задержалась".encode("ascii", "replace").decode(), "broken_encoding"),
        ("送餐太慢了".encode("gbk").decode(errors="replace"), "broken_encoding"),
        ("My card is late".encode("utf-16-le").decode("latin-1"), "broken_encoding"),
        ("We use cookies to improve your visit. Accept all cookies", "boilerplate"),
        ("© 2021 Example Ltd. All rights reserved.", "boilerplate"),
        ("[deleted]", "boilerplate"),
    ],
)
def test_junk_is_dropped_with_its_reason(text, reason):
    assert reasons(text, STORY) == [reason, None]


@pytest.mark.parametrize(
    "text",
    [
        "A fine film.<br /><br />The ending surprised me.",
        "AT&amp;T said &lt;b&gt;profits&lt;/b&gt; rose",
        "I donâ€™t like the new menu at all",
        "a < b and c > d, i <3 u",
        "Déjà vu à l'été, ça va être ÉNORME",
        "The login page gives me 404 not found since this morning",
        "Ok lar...",
        "好吃？？？",
        "???",
        "null",
        "",
    ],
)
def test_odd_but_useful_text_stays(text):
    assert reasons(text, STORY) == [None, None]


def test_a_text_that_recurs_under_any_label_is_boilerplate():
    notice = [("本页面暂时无法访问", label) for label in "ab" * 4]
    common = [("Thanks!", label) for label in "aaaaaaab"]
    table = rows(*notice, *common, *((f"Review {n}.", "b") for n in range(5)))
    assert cleaned(table, "junk")["reason"].to_list() == ["boilerplate"] * 8 + [None] * 13


def test_the_broken_off_start_of_another_row_is_cut_off():
    within_word, at_ellipsis, whole_clause = STORY[:34], STORY[:50] + "…", STORY[:26]
    assert reasons(STORY, within_word) == reasons(STORY, at_ellipsis) == [None, "cut_off"]
    assert reasons(STORY, whole_clause) == [None, None]


def test_a_stub_is_cut_off_only_among_finished_rows():
    finished = [f"{number}: {STORY}." for number in range(9)]
    assert reasons(*finished, "Shares of the", "Nice views")[-2:] == ["cut_off", None]
    assert reasons(*(text[:-1] for text in finished), "Shares of the")[-1] is None


def test_a_class_that_is_mostly_markup_is_left_alone():
    table = rows(*((f"{PAGE}{n}", "page") for n in range(10)), (PAGE, "news"), (STORY, "news"))
    assert cleaned(table, "junk")["kept"].to_list() == [True] * 10 + [False, True]


def test_options_choose_the_filters():
    assert reasons(PAGE, "[deleted]", filters=["boilerplate"]) == [None, "boilerplate"]
    with pytest.raises(SuiteError, match="markup"):
        reasons(PAGE, filters=["markdown"])
