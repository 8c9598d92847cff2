"""Against a tagger whose weights are set so that each word has one tag, wherever it stands."""

import polars as pl
import pytest
import torch
from transformers import BertConfig, BertForTokenClassification, BertTokenizer

from assay_shared.errors import InputError
from assay_workers.privacy.entities import find_entities

BIO = {"Ann": "B-PER", "Lee": "I-PER", "Oslo": "B-LOC", "Court": "B-ORG", "Acme": "B-ORG"}
BIO |= {"🙂": "I-PER"}
OTHERS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "##ika", "met", "the", "court", ",", "."]
OTHERS += ["a", "##n", "##c", "##m", "##e"]


def write_tagger(folder, tags_by_word, outside="O", sureness=3.0):
    words, tags = [*OTHERS, *tags_by_word], [outside, *sorted(set(tags_by_word.values()))]
    vocabulary = {word: place for place, word in enumerate(words)}
    BertTokenizer(vocabulary, do_lower_case=False).save_pretrained(folder)
    sizes = {"hidden_size": 8, "num_attention_heads": 1, "max_position_embeddings": 16}
    network = BertForTokenClassification(
        BertConfig(
            vocab_size=len(words), num_hidden_layers=0, id2label=dict(enumerate(tags)), **sizes
        )
    )
    own = torch.tensor([tags.index(tags_by_word.get(word, outside)) for word in words])
    network.bert.embeddings.word_embeddings.weight.data = 100 * torch.eye(8)[own]
    network.classifier.weight.data = sureness * torch.eye(8)[: len(tags)]
    network.save_pretrained(folder)
    return str(folder)


def found(model, *texts):
    spans = find_entities(pl.Series(texts, dtype=pl.String), model, "main", "cpu")
    return [(row, texts[row][start:end], label) for row, start, end, label, *_ in spans.rows()]


@pytest.fixture(scope="module")
def tagger(tmp_path_factory):
    return write_tagger(tmp_path_factory.mktemp("tagger"), BIO)


def test_entities_are_whole_words_at_their_places_in_characters(tagger):
    assert found(tagger, "", "🙂 Annika Lee met Ann 🙂, Oslo.", None, " ") == [
        (1, "Annika Lee", "person"),
        (1, "Ann", "person"),
        (1, "Oslo", "location"),
    ]
    assert found(tagger) == []


def test_a_long_text_loses_and_repeats_nothing_where_windows_meet(tagger):
    text = "".join(f"{'met ' * (n % 5)}Annika Lee, " for n in range(40))
    assert found(tagger, text) == [(0, "Annika Lee", "person")] * 40


def test_names_are_found_in_lower_case_and_in_capitals(tagger):
    assert found(tagger, "met ann", "MET ANN") == [(0, "ann", "person"), (1, "ANN", "person")]


def test_the_and_ordinary_words_make_an_institution(tagger):
    labels = [label for *_, label in found(tagger, "the Court met the Acme, Court")]
    assert labels == ["institution", "organization", "organization"]


@pytest.mark.parametrize(
    "tags",
    [("B-first_name", "E-SURNAME", "S-Job"), ("PER", "PER", "JOB"), ("I-PER", "I-PER", "I-JOB")],
)
def test_other_schemes_and_names_of_tags_are_understood(tmp_path, tags):
    model = write_tagger(tmp_path, dict(zip(["Ann", "Lee", "Cook"], tags, strict=True)))
    assert found(model, "Ann Lee, Cook") == [(0, "Ann Lee", "person"), (0, "Cook", "job")]


def test_a_doubtful_word_is_a_candidate_scored_by_all_its_tags_together(tmp_path):
    model = write_tagger(tmp_path, {"Ann": "B-PER", "Oslo": "B-LOC"}, sureness=0.0)
    spans = find_entities(pl.Series(["met"]), model, "main", "cpu")
    assert spans["score"].to_list() == [pytest.approx(2 / 3)]


def test_a_model_that_tags_every_word_is_refused(tmp_path):
    with pytest.raises(InputError, match="no tag `O`"):
        found(write_tagger(tmp_path, {"Ann": "NOUN"}, outside="VERB"), "Ann")
