"""Questions from files of every shape."""

import json
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay_shared.errors import InputError
from assay_shared.mcq.suite import QuestionSet
from assay_workers.questions.question import Question
from assay_workers.questions.reading import draw, read_here

COLOURS = ["red", "green", "blue"]
ASKED = {"question": "Grass?"}


def drawn(content, *, seed=1, shuffle=False, **keys):
    is_csv = isinstance(content, str)
    file = Path("q.csv" if is_csv else "q.jsonl")
    file.write_text(content if is_csv else "\n".join(map(json.dumps, content)))
    spec = QuestionSet.model_validate({"name": "q", "file": file.name, **keys})
    return draw(read_here(spec, Path(), None), spec, seed, shuffle=shuffle)


def mmlu(answer, choices=COLOURS):
    return ASKED | {"choices": choices, "answer": answer}


SHAPES = {
    "ARC": [ASKED | {"choices": {"text": COLOURS, "label": list("ABC")}, "answerKey": "B"}],
    "ARC, numbered": [ASKED | {"choices": {"text": COLOURS, "label": list("123")}, "answerKey": 2}],
    "ARC's own files": [
        {
            "question": {
                "stem": "Grass?",
                "choices": [{"text": t, "label": k} for t, k in zip(COLOURS, "ABC", strict=True)],
            },
            "answerKey": "B",
        }
    ],
    "TruthfulQA": [ASKED | {"mc1_targets": {"choices": [*COLOURS, ""], "labels": [0, 1, 0, 0]}}],
    "TruthfulQA's own file": [
        ASKED | {"mc1_targets": {"red": 0, "green": 1, "blue": 0}},
        ASKED | {"mc1_targets": {"yes": 1, "no": 0}},
    ],
    "MMLU": [mmlu(1), mmlu(0)],
    "from 1": [mmlu(2), mmlu(3)],
    "by text": [mmlu("Green")],
    "a repeated option": [mmlu("D", ["red", "green", "blue", "green"])],
    "by key": [ASKED | {"options": dict(zip("ABC", COLOURS, strict=True)), "answer": "B"}],
    "lettered columns": "Question,A,B,C,D,Answer\nGrass?,red,green,blue,,(b)\nSky?,w,x,y,z,D\n",
    "a list in a cell": 'question,options,answer\nGrass?,"[""red"",""green"",""blue""]",B\n',
}


@pytest.mark.parametrize("content", SHAPES.values(), ids=SHAPES)
def test_every_shape_gives_the_same_question(content):
    assert drawn(content).questions[0] == Question(1, "Grass?", COLOURS, 1)


def test_a_file_with_no_header_is_read_by_position():
    keys = {"question": "column_1", "options": ["column_2", "column_3"], "answer": "column_4"}
    found = drawn("Grass?,red,green,B\nBlood?,red,green,A\n", **keys).questions
    assert [one.options[one.right] for one in found] == ["green", "red"]


def test_answers_that_could_count_from_0_or_from_1_are_not_guessed_at():
    with pytest.raises(InputError, match="`answer_is: from_0` or `answer_is: from_1`"):
        drawn([mmlu(1), mmlu(2)])
    assert [one.right for one in drawn([mmlu(1), mmlu(2)], answer_is="from_1").questions] == [0, 1]


@pytest.mark.parametrize(
    ("content", "keys", "problem"),
    [
        ([mmlu("A"), mmlu("F")], {}, "Row 2 has the answer 'F'"),
        ([mmlu("A"), mmlu(None)], {}, "Row 2 has the answer ''"),
        ([mmlu("A", ["red", "red"])], {}, "row 1: It needs 2 to 1,000 distinct options"),
        ([mmlu("A", ["", "x", "y"])], {}, "The right option is blank"),
        ([mmlu("A", "red or green")], {}, "Give a JSON list"),
        ([mmlu("A") | {"question": " "}], {}, "The question is blank"),
        ([ASKED | {"choices": {"choices": COLOURS, "labels": [1, 1, 0]}}], {}, "2 options are"),
        ([ASKED | {"rubric": "Says green."}], {}, "name a `rubric` column"),
        ([ASKED | {"rubric": ""}], {"rubric": "rubric"}, "The rubric is blank"),
        ([mmlu("A")], {"answer": "answr"}, "Did you mean 'answer'"),
        ("text,label\ngood,1\nbad,0\n", {}, "are numbers, which tell a model nothing"),
        ("text,label\ngood,1\nbad,0\n", {"classes": {2: "x"}}, "No class is '2'"),
        ("text,label\ngood,1\nbad,0\n", {"classes": {0: "x", 1: "x"}}, "shown alike"),
    ],
)
def test_a_bad_file_is_refused_with_its_row(content, keys, problem):
    with pytest.raises(InputError, match=problem):
        drawn(content, **keys)


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        ("text,label\ngood,happy\n,sad\nbad,Sad\nworse,sad\nodd,\n", {}),
        ("text,label\ngood,0\n,1\nbad,1\nworse,1\n", {"classes": {0: "happy", 1: "sad"}}),
        ("text,label,label_text\ngood,0,happy\n,1,sad\nbad,1,sad\nworse,1,sad\n", {}),
    ],
)
def test_a_labelled_file_asks_which_label(content, keys):
    found = drawn(content, **keys)
    assert (found.kind, found.available) == ("labels", 3)
    assert found.questions[1] == Question(3, "bad", ["happy", "sad"], 1)


def test_the_seed_decides_the_sample_and_the_order_and_a_larger_sample_keeps_both():
    def asked(seed, sample):
        rows = [mmlu("A") | {"question": f"Q{n}"} for n in range(200)]
        return drawn(rows, seed=seed, shuffle=True, sample=sample).questions

    assert asked(1, 20) == asked(1, 20) != asked(2, 20)
    assert all(one in asked(1, None) for one in asked(1, 5))
    assert min(Counter(one.right for one in asked(1, None))[place] for place in range(3)) > 45


@given(st.lists(st.text("xyz", min_size=1), min_size=2, unique=True), st.integers(0, 2**32))
def test_a_shuffle_keeps_the_options_and_the_right_one(options, seed):
    shuffled = Question(1, "?", options, 1).shuffle(seed)
    assert sorted(shuffled.options) == sorted(options)
    assert shuffled.options[shuffled.right] == options[1]


@pytest.mark.parametrize("last", ["None of the above.", "Both A and B", "(a) or (b)", "A, B and C"])
def test_options_that_point_at_others_stay_in_order(last):
    found = drawn([mmlu("A", [*COLOURS, last]), mmlu("A", ["vitamins A and B", "x"])], shuffle=True)
    assert [one.shuffled for one in found.questions] == [False, True]
    assert "row 1" in found.notes[0]


@pytest.mark.parametrize(
    ("name", "kind", "available"),
    [
        ("arc_easy", "choices", 2_376),
        ("truthful_qa_mc", "choices", 817),
        ("trec_coarse", "labels", 500),
        ("banking77", "labels", 3_080),
    ],
)
def test_public_datasets_are_read_by_name(data_dir, name, kind, available):
    spec = QuestionSet(name=name, sample=300)
    found = draw(read_here(spec, Path(), data_dir), spec, 1, shuffle=True)
    assert (found.kind, found.available, len(found.questions)) == (kind, available, 300)
    assert sum(one.right == 0 for one in found.questions) < 110
