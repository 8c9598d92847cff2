import re
from collections import Counter

import polars as pl
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from assay_shared.choice import Choice
from assay_shared.errors import InputError
from assay_workers.cleaners.pipeline import clean
from assay_workers.data.draws import compact, make_account
from assay_workers.defects.damage import damage
from assay_workers.fluency.edits.rules import edit_by_rules
from assay_workers.fluency.edits.unimorph import read_unimorph
from assay_workers.registry import CLEANERS, DEFECTS
from assay_workers.studies.cleaning.hygiene import measure_hygiene
from tests.corpora import SPANS, sources, workflow
from tests.tables import rows

PROSE = "The old man (a sailor, once) sold it for $3.50. “Nobody wants these boats,” he told us!"
GERMAN = (
    "gehen\tgehe\tV;IND;PRS;1;SG\ngehen\tgeht\tV;IND;PRS;3;SG\ngehen\tging\tV;IND;PST;3;SG\n"
    "gehen\tist gegangen\tV;IND;PRF;3;SG\n\nHund\tHund\tN;NOM;SG\nHund\tHunde\tN;NOM;PL\n"
)


def edited(text, name="rules_single", seed=0, table=None, **options):
    return edit_by_rules(sources(text), workflow(name, per_parent=20, **options), seed, table)


def versions(text, kinds, **options):
    return set(edited(text, kinds=kinds, **options).candidates["text"])


def test_each_span_edit_does_what_it_is_named_for():
    assert versions("One two three.", "repeat_span") == {
        "One two two three.",
        "One two three three.",
        "One two three two three.",
    }
    assert versions("One two three.", "shuffle_span") == {"One three two."}
    assert versions("One two three.", "delete_span") == {
        "Two three.",
        "One three.",
        "One two.",
        "One.",
        "Three.",
    }


@pytest.mark.parametrize(
    ("severity", "words"), [("mild", {1}), ("moderate", {2, 3}), ("severe", {4, 5, 6})]
)
def test_the_severity_sets_the_length_of_a_span(severity, words):
    made = versions("a b c d e f g h i j k l", "delete_span", severities=severity)
    assert {12 - len(text.split()) for text in made} == words


@pytest.mark.parametrize("seed", range(5))
def test_punctuation_spacing_and_capitals_give_no_edit_away(seed):
    def frame(text):
        return re.sub(r"[\w$]+(?:[ .][\w$]+)*", "W", text)

    made = edited(PROSE, "rules_sampled", seed, kinds=SPANS).candidates["text"]
    assert {frame(text) for text in made} == {frame(PROSE)}
    for text in made:
        assert re.match(r"[A-Z].*“[A-Z]", text)
        assert not re.search(" The| Nobody", text)


@pytest.mark.parametrize("kind", SPANS)
@pytest.mark.parametrize("text", ["今天的天气真的很好。", "น้ำที่นี่ใสมากจริง", "ខ្ញុំស្រឡាញ់អ្នក"])
def test_scripts_without_spaces_are_edited_and_gain_none(text, kind):
    made = versions(text, kind)
    assert len(made) > 3
    assert all(set(regex.findall(r"\X", one)) <= set(regex.findall(r"\X", text)) for one in made)


GRAPHEMES = [*"az7 ,.我か", "q\u0323\u0307", "क्षि", "น้ำ", "か\u309a", "👩‍👩‍👧", "👍🏽", "1️⃣", "각"]


@given(st.lists(st.sampled_from(GRAPHEMES), max_size=30), st.integers(0, 2**32))
def test_no_edit_splits_a_grapheme(graphemes, seed):
    text = "x " + "".join(graphemes)
    for one in edited(text, "rules_sampled", seed, kinds=SPANS).candidates["text"]:
        assert set(regex.findall(r"\X", one)) <= set(regex.findall(r"\X", text))


def test_sampled_makes_more_edits_in_longer_texts_and_varies_in_short_ones():
    def counts(text, name):
        made = edit_by_rules(
            sources(*(f"{text} {number}" for number in range(60))), workflow(name, kinds=SPANS), 0
        )
        return set(made.candidates["edits"].list.len())

    assert counts("we saw a dog run by number", "rules_sampled") == {1, 2}
    assert counts(PROSE * 4, "rules_sampled") == {1, 2, 3, 4, 5}
    assert counts(PROSE * 4, "rules_single") == {1}


def test_an_edit_that_cannot_apply_gives_way_and_one_text_is_made_once():
    made = edited("hello", kinds=SPANS)
    assert made.candidates.select("text", "edits").rows() == [
        ("hello hello", [{"kind": "repeat_span", "severity": "mild"}])
    ]
    assert Counter(made.failures["reason"]) == {"repeat": 19}


def test_a_text_that_no_edit_changes_is_a_failure():
    made = edited("?!", kinds=SPANS)
    assert made.candidates.is_empty()
    assert Counter(made.failures["reason"]) == {"unchanged": 20}


def test_no_parents_make_no_candidates():
    parents = sources("a b").clear()
    assert edit_by_rules(parents, workflow(kinds=SPANS), 0).candidates.equals(parents)


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("break_agreement", "She walks to the walks.", {"She walk to the walks."}),
        ("break_agreement", "They walk to have fun.", {"They walks to have fun."}),
        ("break_agreement", "Isn’t it on Mars?", {"Aren’t it on Mars?"}),
        ("break_agreement", "IT WAS HERE", {"IT WERE HERE"}),
        ("swap_inflection", "Children of the Mice can.", {"Child of the Mice can."}),
    ],
)
def test_english_words_take_a_wrong_form_in_the_same_case(kind, text, expected):
    pytest.importorskip("lemminflect")
    assert versions(text, kind) == expected


def test_other_languages_take_their_forms_from_a_unimorph_table(tmp_path):
    (tmp_path / "deu").write_bytes(GERMAN.replace("\n", "\r\n").encode("utf-8-sig"))
    german = {"language": "de", "unimorph": "deu", "table": read_unimorph(str(tmp_path / "deu"))}
    assert versions("Der Hund geht.", "break_agreement", **german) == {"Der Hund gehe."}
    assert versions("Der Hund geht.", "swap_inflection", **german) == {
        "Der Hund gehe.",
        "Der Hund ging.",
        "Der Hunde geht.",
    }


def test_a_few_odd_lines_of_a_unimorph_table_are_skipped(tmp_path):
    (tmp_path / "deu").write_text(GERMAN * 50 + "gehen\t\tV\ngehen\t--\tV\n")
    forms = read_unimorph(str(tmp_path / "deu"))["form"]
    assert set(forms) == {"gehe", "geht", "ging", "hund", "hunde"}


def test_another_language_without_a_table_gets_no_english_forms():
    assert workflow(language="de").rule_kinds == SPANS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a\tb\tV\n\na,b,V\n", "Line 3 is not"),
        (b"", "Line 1"),
        (b"V;SG\tb\ta", "Line 1"),
        (b"\xe4\tb\tV", "not UTF-8"),
    ],
)
def test_a_broken_unimorph_table_is_refused(tmp_path, content, message):
    (tmp_path / "deu").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_unimorph(str(tmp_path / "deu"))


def test_as_defects_the_edits_hit_their_share_and_the_oracle_undoes_them():
    texts = [f"Row {number} is fine\n\nand so is this" for number in range(20)] + ["?"] * 20
    source = rows(*((text, "ab"[place % 2]) for place, text in enumerate(texts)))
    kinds = DEFECTS.resolve(Choice.of("rule_edits", rate=0.4))
    damaged = damage(source, source, kinds, seed=1, shuffle=False)
    changed = damaged["text"] != source["text"]
    assert changed.sum() == 16
    assert changed.equals(damaged["defect"].is_not_null())
    assert damaged["label"].equals(source["label"])
    assert damaged.filter(changed)["text"].str.contains("\n\n").all()

    truth = source.with_columns(added=pl.lit(False))
    for cleaner, caught in (("none", 0), ("oracle", 16)):
        cleaned = clean(damaged, CLEANERS.resolve(Choice.of(cleaner)), truth=truth)
        (found,) = measure_hygiene(
            compact(make_account(damaged, cleaned), source), source
        ).detection
        assert (found.defect, found.injected, found.caught) == ("rule_edits", 16, caught)
