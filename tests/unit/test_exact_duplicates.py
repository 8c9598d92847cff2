from tests.tables import cleaned, rows


def test_the_first_of_equal_trimmed_texts_is_kept():
    table = rows(("refund", "a"), ("login", "a"), (" refund\n", "a"), ("Refund", "a"))
    result = cleaned(table, "exact_duplicates")
    assert result["reason"].to_list() == [None, None, "duplicate", None]
    assert result["duplicate_of"].to_list() == [None, None, 0, None]


def test_rows_with_different_labels_merge_only_when_asked():
    table = rows(("refund", "a"), ("refund", "b"))
    assert cleaned(table, "exact_duplicates")["kept"].all()
    assert cleaned(table, "exact_duplicates", across_labels=True)["kept"].to_list() == [True, False]
