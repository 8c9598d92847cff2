import polars as pl
import pytest

from assay_workers.privacy.detection import detect
from assay_workers.privacy.spans import Span, to_table

# Put together here, so that no scanner takes this file for a leak.
GITHUB_TOKEN = "ghp" + "_" + "abcdefghijklmnopqrstuvwxyzabcdefghij"
PEM = "-----BEGIN RSA {0}-----\nMIIB\nogIB\n-----END RSA {0}-----".format("PRIVATE KEY")


def found(text, *candidates, entities=None, threshold=0.5):
    """`candidates` are a model's: (value, label, score), at the value's first place."""
    spans = to_table(
        Span(0, text.index(value), text.index(value) + len(value), label, score, "model")
        for value, label, score in candidates
    )
    spans = detect(pl.Series([text]), spans, entities=entities, threshold=threshold)
    return [(label, text[start:end]) for _, start, end, label, *_ in spans.iter_rows()]


@pytest.mark.parametrize(
    ("label", "text"),
    [
        ("email", "Write to «zoë.o'neil+x@mail.example.co.uk»."),
        ("email", "请发到«li@corp.local»谢谢"),
        ("email", r"?to=«ann.lee%40mail.org», «bo [at] mail.org»\n«cy(at)mail.org»"),
        ("phone", r"«+1.4155552671», «+49 30/1234567» or «030/1234567»\n«415-555-2671»"),
        ("card", "«4111 1111\r\n1111 1111» or «5555  5555  5555  4444»"),
        ("phone", "«+44 (0)20 7946 0958» 24 hours"),
        ("phone", "Try «(555) 123-4567» or «020 7946 0958»."),
        ("phone", "电话«１３８１２３４５６７８»。"),
        ("phone", "Call me on «555 0199»"),
        ("card", "🙂 «4111 1111 1111 1111» 123"),
        ("card", "«4111-1111-1111-1111» «5555-5555-5555-4444»"),
        ("card", "\0«3782\u00a0822463\u00a010005»"),
        ("iban", "«BE68 5390 0754 7034» then «gb82west12345698765432»"),
        ("ip_address", "«10.0.0.1»:80 and «2001:db8::8a2e:370:7334»."),
        ("national_id", "«536-22-8147», «12345678Z», «390.533.447-05», «AB 12 34 56 C»"),
        ("url", "(«https://user:pw@example.org/a?b=1»), «www.example.de», «example.com/me»."),
        ("secret", f"use «{GITHUB_TOKEN}» or «a1b2c3d4e5f60718293a4b5c»"),
        ("secret", f"key:\n«{PEM}»\nthanks"),
        (
            "secret",
            'DB_PASSWORD=«hunter» and "api_key": «"two words"», my password is «s3cret». pw: «x»',
        ),
        ("username", "thanks «@jo_b»,«@al» cc:«@cy»"),
        ("id", "Account number: «AC-99120», passport no. «X1234567»"),
        ("date", "«3rd March 2020», «Sep. 4, 1999», «2020-01-02 10:30», born in «1971»"),
        ("age", "a «74»-year-old, aged «31»"),
        ("location", "lat=«51.5014», longitude: «-0.1419»"),
        ("address", "at «221B Baker Street, London NW1 6XE» or «Hauptstraße 5, 10115»"),
        ("person", "Ask «Dr. J. van O'Brien-Ćirić» or «Mrs K.» today"),
    ],
)
def test_a_pattern_finds_the_whole_value_and_no_more(label, text):
    values = [piece.partition("»")[0] for piece in text.split("«")[1:]]
    assert found(text.replace("«", "").replace("»", "")) == [(label, value) for value in values]


@pytest.mark.parametrize(
    "text",
    [
        "4111 1111 1111 1112 fails its check, as do GB00WEST12345698765432 and 12345678A",
        "999.1.1.1, v1.2.3.4, std::vector, 12:30:45 and lodash@4.17.21",
        "It cost $4155552671, or 1,000,000.50, or 0.4155552671 at 1700000000",
        "Scores of 0.4012888888881881, 3.44051401359, 0.0015805219 and 3252074.6269807387",
        "My password is incorrect, and I may march to room no. 5",
        "internationalization/localization and a_very_long_snake_case_name",
    ],
)
def test_lookalikes_are_left(text):
    assert found(text) == []


def test_the_threshold_applies_to_the_model_and_not_to_patterns():
    text, doubtful = "Ann is a@b.org", ("Ann", "person", 0.6)
    assert found(text, doubtful) == [("person", "Ann"), ("email", "a@b.org")]
    assert found(text, doubtful, threshold=1) == [("email", "a@b.org")]


def test_entities_choose_the_labels_and_a_models_own_are_in_the_default():
    text = "Dutch nurse a@b.org"
    candidates = ("Dutch", "misc", 1), ("nurse", "job", 1)
    assert found(text, *candidates) == [("job", "nurse"), ("email", "a@b.org")]
    assert found(text, *candidates, entities=["misc"]) == [("misc", "Dutch")]


def test_a_name_takes_in_its_initials_and_its_other_half():
    assert found("By J. R. Smith-Jones Today", ("Smith", "person", 1)) == [
        ("person", "J. R. Smith-Jones")
    ]


def test_other_mentions_of_a_name_are_found_but_not_ordinary_words():
    text = "Will Smith will come. SMITH and will  smith did, but Smithson will not."
    values = [value for _, value in found(text, ("Will Smith", "person", 1))]
    assert values == ["Will Smith", "SMITH", "will  smith"]


def test_a_place_with_a_postcode_is_an_address_but_not_with_a_score():
    assert found("to 75011 Paris now", ("Paris", "location", 1)) == [("address", "75011 Paris")]
    assert found("France 3 won", ("France", "location", 1)) == [("location", "France")]
