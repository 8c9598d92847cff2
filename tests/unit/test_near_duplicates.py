import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay_workers.text.minhash import near_duplicate_groups
from assay_workers.text.similarity import similarity
from tests.tables import cleaned, rows

TICKET = "My new card has not arrived yet and I need it for a trip"
OTHER = "Why was the transfer to my landlord declined yesterday"
ARABIC = [
    "لم تصل بطاقتي الجديدة حتى الآن",
    "أريد تغيير كلمة المرور الخاصة بي",
    "كيف يمكنني إغلاق حسابي",
    "تم خصم المبلغ مرتين من رصيدي",
    "التطبيق لا يعمل على هاتفي",
    "ما هو سعر الصرف اليوم",
    "فقدت محفظتي في المطار",
    "هل يمكن رفع حد السحب اليومي",
    "أحتاج إلى كشف حساب عن الشهر الماضي",
    "شكرا لكم على سرعة الرد",
]


def groups(*texts, **options):
    return near_duplicate_groups(pl.Series(texts, dtype=pl.String), **options).tolist()


@pytest.mark.parametrize(
    "copy",
    [
        TICKET.upper(),
        TICKET.replace(" ", " \t"),
        TICKET.replace("new card", "newcard"),
        TICKET.replace("arrived", "arirved").replace("trip", "tripp"),
        TICKET + "\n--\nMaria Lopez, 555 0100",
        TICKET + " Sent from my phone",
    ],
)
def test_a_copy_is_dropped_and_its_original_kept(copy):
    table = rows((copy, "a"), (TICKET, "a"), ("A new card for the trip has arrived", "a"))
    result = cleaned(table, "near_duplicates")
    assert result["reason"].to_list() == ["near_duplicate", None, None]
    assert result["duplicate_of"].to_list() == [1, None, None]


def test_the_confidence_is_the_similarity():
    table = rows(("abcde fghij klmno pqrst", "a"), ("abcde fghij klmno pqrsz", "a"))
    assert cleaned(table, "near_duplicates")["confidence"].drop_nulls().to_list() == [0.95]
    assert cleaned(table, "near_duplicates", threshold=0.96)["kept"].all()


def test_only_the_chinese_pair_merges_among_arabic_rows():
    found = groups(*ARABIC, "这家餐厅的菜很好吃，服务也很周到", "这家餐厅的菜很好吃，服务也挺周到")
    assert found[-1] == found[-2]
    assert len(set(found)) == 11


def test_rows_with_different_labels_merge_only_when_asked():
    review = "After three weeks of daily use on long walks I can say that the battery is {}good"
    table = rows((review.format(""), "positive"), (review.format("not "), "negative"))
    assert cleaned(table, "near_duplicates")["kept"].all()
    assert cleaned(table, "near_duplicates", across_labels=True)["kept"].sum() == 1


def test_rows_without_labels_are_merged():
    table = rows((TICKET, "a"), (TICKET.upper(), "a"))
    unlabelled = table.with_columns(label=pl.lit(None, table["label"].dtype))
    assert cleaned(unlabelled, "near_duplicates")["kept"].to_list() == [True, False]


def test_an_ending_is_a_signature_only_once_it_recurs():
    texts = [TICKET, OTHER, "Hello"]
    signed = [f"{text} and thanks for reading, the Lopez family" for text in texts]
    assert len(set(groups(*texts, signed[0]))) == 4
    found = groups(*texts, *signed)
    assert found[:3] == found[3:]
    assert len(set(found)) == 3


def test_bodies_under_one_subject_are_not_signatures():
    assert len(set(groups("Refund", f"Refund\n{TICKET}", f"Refund\n{OTHER}"))) == 3


def test_a_template_with_other_numbers_is_not_merged():
    texts = [f"Your order {number} has left our warehouse today" for number in range(20_000)]
    assert len(set(groups(*texts))) == len(texts)


def test_a_chain_of_small_edits_does_not_join_its_ends():
    text = TICKET + OTHER
    found = groups(*("x" * cut + text[cut:] for cut in range(len(text))))
    assert len(set(found)) < len(found) / 2
    assert max(np.ptp(np.flatnonzero(np.equal(found, group))) for group in found) <= 15


@pytest.mark.parametrize(
    ("texts", "count"),
    [([], 0), (["", " "], 1), (["a"] * 5, 1), ([":)", ":(", "😀", "\0"], 4)],
)
def test_extremes_run(texts, count):
    assert len(set(groups(*texts))) == count


@given(st.text("aßςıİéЖ字 1", max_size=12))
def test_case_and_spacing_never_matter(text):
    assert len(set(groups(text, text.upper(), text.lower(), "\u00a0".join(text)))) == 1


@st.composite
def variants(draw):
    text = draw(st.sampled_from([TICKET, OTHER, ARABIC[0]]))
    for at in draw(st.lists(st.integers(0, 25), max_size=3)):
        text = text[:at] + draw(st.sampled_from(["", "x", "X"])) + text[at + 1 :]
    return text + draw(st.sampled_from(["", " ", " from the Lopez family"]))


@given(st.lists(st.tuples(variants(), st.sampled_from("ab")), min_size=2), st.booleans(), st.data())
def test_row_order_does_not_change_what_is_kept(pairs, across_labels, data):
    def outcome(ordered):
        result = cleaned(rows(*ordered), "near_duplicates", across_labels=across_labels)
        twin = pl.col("text").gather("duplicate_of").alias("twin")
        return result.select("text", "label", "kept", "confidence", twin).sort(pl.all()).rows()

    assert outcome(pairs) == outcome(data.draw(st.permutations(pairs)))


def plain_edit_distance(a, b):
    table = np.add.outer(np.arange(len(a) + 1), np.arange(len(b) + 1))
    for i, j in np.ndindex(len(a), len(b)):
        ways = [table[i, j + 1] + 1, table[i + 1, j] + 1, table[i, j] + (a[i] != b[j])]
        if i and j and (a[i - 1], a[i]) == (b[j], b[j - 1]):
            ways.append(table[i - 1, j - 1] + 1)
        table[i + 1, j + 1] = min(ways)
    return table[-1, -1]


@given(st.lists(st.text("abя字", min_size=1, max_size=12), min_size=2, max_size=8))
def test_similarity_agrees_with_the_plain_edit_distance(texts):
    shortest, *others = sorted(texts, key=lambda text: len(text.encode()))
    for other in others:
        encoded = [np.frombuffer(text.encode(), np.uint8) for text in (shortest, other)]
        expected = 1 - plain_edit_distance(shortest, other) / len(encoded[0])
        assert similarity(*encoded, 0.0) == pytest.approx(max(expected, 0))
