import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assay_shared.errors import InputError, SuiteError
from assay_shared.fluency.workflows import Cutting, Workflow, check_order
from assay_shared.validation import validate
from assay_workers.fluency.candidates import CANDIDATES, originals, parents_of
from assay_workers.fluency.edits.rules import edit_by_rules
from tests.corpora import SPANS, corpus, sources, three_layers, workflow

ROWS = corpus([3] * 8)


def cut(text, sentences=1):
    return originals(pl.DataFrame({"text": [text]}), Cutting(sentences=sentences))


def test_originals_are_tidied_and_blanks_and_repeats_are_dropped():
    found = sources(" Cafe\u0301 \u00a0au\r\n\tla\u00adit\u200b ", "Café au lait", " ", None)
    assert found["text"].to_list() == ["Café au lait"]
    assert found.schema == CANDIDATES


def test_an_id_does_not_depend_on_the_other_rows():
    assert originals(ROWS.reverse().head(5)).equals(originals(ROWS).reverse().head(5))


@pytest.mark.parametrize(("text", "message"), [(" ", "no text"), ("a" * 20_001, "limit is 20,000")])
def test_a_corpus_that_cannot_be_used_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        sources(text)


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. J. Doe of the U.S. Navy paid 3.5 dollars.", "Why?", "“No. Go away,” she said."],
        ["It is (see p. 4. Or not) so, e.g. Madrid.", "It ends. not here."],
        ["今天下雨。", "他说「好。走吧。」", "真的？"],
    ],
)
def test_texts_are_cut_only_between_sentences(sentences):
    assert cut(" ".join(sentences))["text"].to_list() == sentences


def test_the_parts_of_a_text_vary_in_length_and_share_a_doc():
    text = " ".join(f"This is line {number} here." for number in range(40))
    parts = cut(text, 3)
    assert " ".join(parts["text"]) == text
    assert set(parts["text"].str.count_matches("line")) == {1, 2, 3}
    assert parts["doc"].n_unique() == 1
    assert not parts["doc"].has_nulls()


def test_near_duplicates_are_cut_in_the_same_places():
    text = " ".join(f"This is line {number} of the page." for number in range(40))
    alike = cut(text.replace("page", "pgae"), 3)["text"].str.replace_all("pgae", "page")
    assert alike.equals(cut(text, 3)["text"])


@settings(max_examples=10)
@given(seed=st.integers(0, 2**63 - 1))
def test_every_candidates_ancestry_reaches_its_original(seed):
    candidates = three_layers(ROWS, seed)
    by_id = {row["id"]: row for row in candidates.to_dicts()}
    assert len(by_id) == len(candidates)
    assert set(candidates["layer"]) == {0, 1, 2}
    for candidate in by_id.values():
        ancestor = candidate
        for _ in range(candidate["layer"]):
            child, ancestor = ancestor, by_id[ancestor["parent"]]
            assert child["edits"]
            assert child["text"] != ancestor["text"]
        assert (ancestor["id"], ancestor["parent"]) == (candidate["source"], None)


@settings(max_examples=10)
@given(seed=st.integers(0, 2**32), size=st.integers(3, 24))
def test_sharding_and_order_change_no_candidate(seed, size):
    parents, one = originals(ROWS), workflow("rules_sampled", kinds=SPANS, per_parent=2)
    shards = parents.sample(fraction=1, shuffle=True, seed=seed).iter_slices(size)
    sharded = pl.concat(edit_by_rules(shard, one, seed).candidates for shard in shards)
    whole = edit_by_rules(parents, one, seed).candidates
    assert sharded.sort("id").equals(whole.sort("id"))
    assert set(whole["id"]) != set(edit_by_rules(parents, one, seed + 1).candidates["id"])


def test_two_runs_keep_equal_texts_apart():
    parents = sources("go")
    runs = [workflow(name, method="rules_single", kinds=SPANS) for name in "ab"]
    made = pl.concat(edit_by_rules(parents, one, 0).candidates for one in runs)
    assert made.select("text", "run").rows() == [("go go", "a"), ("go go", "b")]
    assert made["id"].n_unique() == 2


def test_a_sample_of_parents_does_not_follow_their_order():
    candidates, one = three_layers(ROWS), workflow(sample=5, **{"from": "deeper"})
    parents = parents_of(candidates, one, 0)
    assert parents["run"].to_list() == ["deeper"] * 5
    assert parents.equals(parents_of(candidates.reverse(), one, 0))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"kinds": "repeat_spam"}, "Did you mean 'repeat_span'"),
        ({"kinds": "swap_inflection", "language": "de"}, "needs a `unimorph` table"),
        ({"name": "model_single"}, "needs a `model`"),
        ({"catalogue": "mine.yaml"}, "is for model_single"),
        ({"name": "rule_single"}, "Did you mean 'rules_single'"),
    ],
)
def test_a_wrong_workflow_is_explained(keys, message):
    with pytest.raises(SuiteError, match=message):
        validate(Workflow, {"name": "rules_single", **keys})


def test_parents_must_come_from_an_earlier_workflow():
    first, second = workflow(), workflow("rules_sampled", **{"from": "rules_single"})
    check_order([first, second])
    with pytest.raises(SuiteError, match="No earlier workflow"):
        check_order([second, first])
    with pytest.raises(SuiteError, match="Two workflows"):
        check_order([first, first])
