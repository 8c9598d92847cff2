import unicodedata

import numpy as np
import polars as pl
import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from assay_workers.text import tokens as tokens_module
from assay_workers.text.tokens import concatenate, tokenize

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
TOKEN = regex.compile(
    rf"(?V1)({UNSPACED}+)|[[\w']--{UNSPACED}--\p{{Variation_Selector}}]+|\p{{Extended_Pictographic}}"
)

ALPHABETS = [
    "ab",
    "aZ09_' .,\n\t\0",
    "éÉßİıſﬁ½ＡⅣ’\u0301\u00a0\u212a",
    "ΟΔΣσς ПриветЁ",
    "مرحبا\u200cשלום नमस्ते 한국어",
    "送餐很快𠮷，。ひらカターｶﾞ a",
    "สวัสดี ລາວ ខ្មែរ မြန် བོད་",
    "😀👍🏽❤\ufe0f\u200d🇫🇷🅰©a ",
]
# Libraries follow different versions of Unicode, which disagree about some rare symbols, and
# about letters that are newer than the oldest of them.
SETTLED = st.characters(exclude_categories=["Cn", "Cs", "Sm", "So"]).filter(
    lambda character: pl.Series([character]).str.contains(r"\p{Assigned}").item()
)
TEXT = st.one_of(
    *(st.text(alphabet, max_size=40) for alphabet in [*ALPHABETS, "".join(ALPHABETS), SETTLED])
)


def reference(text, tokenizer="unicode"):
    if tokenizer == "ascii":
        return regex.findall(r"[a-z0-9_']+", text.lower())
    found = []
    for match in TOKEN.finditer(unicodedata.normalize("NFKC", text).lower().replace("’", "'")):
        if run := match[1]:
            found.append(run[0])
            for place in range(1, len(run)):
                found += [run[place], run[place - 1 : place + 1]]
        else:
            found.append(match[0])
    return found


def tokenized(texts, tokenizer="unicode"):
    return tokenize(pl.Series(texts, dtype=pl.String), tokenizer)


def spelled(tokens):
    """Each text's tokens, after a check that the lexicon is just their sorted set."""
    words = tokens.lexicon.words.to_list()
    assert words == sorted({words[token] for token in tokens.ids})
    assert (tokens.ids.dtype, tokens.starts.dtype, tokens.ends.dtype) == ("int32", "int64", "int64")
    spans = zip(tokens.starts, tokens.ends, strict=True)
    return [[words[token] for token in tokens.ids[start:end]] for start, end in spans]


@pytest.mark.parametrize(
    ("text", "in_unicode", "in_ascii"),
    [
        ("Don't STOP_2day!", "don't stop_2day", "don't stop_2day"),
        ("It’s a Café", "it's a café", "it s a caf"),
        ("ＦＵＬＬ ﬁt", "full fit", "t"),
        ("Привет, мир", "привет мир", ""),
        ("送餐快ok，好", "送 餐 送餐 快 餐快 ok 好", "ok"),
        ("so😀😀❤\ufe0fgood", "so 😀 😀 ❤ good", "so good"),
        ("a\0b", "a b", "a b"),
        (" ... ", "", ""),
    ],
)
def test_examples(text, in_unicode, in_ascii):
    assert spelled(tokenized([text])) == [in_unicode.split()]
    assert spelled(tokenized([text], "ascii")) == [in_ascii.split()]


@pytest.mark.parametrize("tokenizer", ["unicode", "ascii"])
@settings(max_examples=300)
@given(texts=st.lists(TEXT, max_size=8))
def test_tokens_are_those_of_the_reference(tokenizer, texts):
    assert spelled(tokenized(texts, tokenizer)) == [reference(text, tokenizer) for text in texts]


@pytest.mark.parametrize("texts", [[], [""], ["", ""], ["", "a", ""]])
def test_empty_texts_have_no_tokens(texts):
    assert spelled(tokenized(texts)) == [text.split() for text in texts]


def test_no_word_or_pair_spans_two_texts():
    assert spelled(tokenized(["a", "b", "送", "餐"])) == [["a"], ["b"], ["送"], ["餐"]]


def test_words_that_share_a_start_or_an_end_stay_apart():
    words = [
        "x" * before + middle + "x" * after
        for before in range(26)
        for middle in ("", "y", "é")
        for after in range(1, 26)
    ]
    assert spelled(tokenized([" ".join(words)])) == [words]


def test_a_very_long_word_is_one_token():
    assert spelled(tokenized(["a" * 10**6 + " b"])) == [["a" * 10**6, "b"]]


def test_the_given_series_is_left_as_it_was():
    texts = pl.Series(["ＡＢ", "c"])
    tokenize(texts)
    assert texts.to_list() == ["ＡＢ", "c"]


@given(texts=st.lists(TEXT, max_size=12))
def test_chunks_do_not_change_the_tokens(texts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tokens_module, "_CHUNK_BYTES", 16)
        assert spelled(tokenized(texts)) == list(map(reference, texts))


@given(parts=st.lists(st.lists(TEXT, max_size=4), max_size=4))
def test_concatenated_parts_share_one_lexicon(parts):
    whole = concatenate([tokenized(part) for part in parts])
    assert spelled(whole) == [reference(text) for part in parts for text in part]


def test_selected_texts_can_be_concatenated():
    selected = tokenized(["b c", "d", "e"]).take(np.array([2, 0, 2]))
    whole = concatenate([selected, tokenized(["a e"])])
    assert spelled(whole) == [["e"], ["b", "c"], ["e"], ["a", "e"]]


def test_a_token_has_the_same_hash_in_any_lexicon():
    alone, among = tokenized(["m"]).lexicon, tokenized(["a m z"]).lexicon
    assert (among.hashes == alone.hashes[0]).tolist() == [False, True, False]


def test_more_distinct_words_than_the_first_table_holds_are_told_apart():
    words = pl.int_range(300_000, eager=True).cast(pl.String)
    tokens = tokenize(words)
    assert tokens.lexicon.words.gather(tokens.ids).equals(words)
