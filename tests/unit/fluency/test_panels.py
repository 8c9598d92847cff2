import gzip
import json

import datasets
import polars as pl
import pytest
import yaml

from assay_shared.errors import InputError
from assay_workers.fluency.cases import capped, texts_of, without_sentences, without_texts
from assay_workers.fluency.panels.reading import read_panel

RATED = {"name": "mine", "file": "rows.jsonl", "kind": "rated", "text": "t", "rating": "r"}
PAIRS = {"name": "mine", "file": "rows.jsonl", "kind": "pairs", "chosen": "a", "rejected": "b"}
ESSAYS = [{"t": f"Essay {n}.", "r": n % 5} for n in range(40)]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.fixture
def read(tmp_path):
    def read(rows, *entries, data_dir=None, **keys):
        (tmp_path / "rows.jsonl").write_text(lines(rows))
        (tmp_path / "panel.yaml").write_text(yaml.dump({"datasets": list(entries), **keys}))
        return read_panel("panel.yaml", tmp_path, data_dir)

    return read


def test_a_checksum_follows_content_and_not_order_format_or_other_columns(read, tmp_path):
    (first,) = read(ESSAYS, RATED | {"sample": 10})
    pinned = RATED | {"sample": 10, "checksum": first.checksum}
    pl.DataFrame(ESSAYS[::-1]).with_columns(other=1).write_csv(tmp_path / "rows.csv")
    assert read([], pinned | {"file": "rows.csv"})[0].cases.equals(first.cases)
    with pytest.raises(InputError, match=rf"line 2: .*checksum \w+, not {first.checksum}"):
        read([row | {"r": row["r"] + 1} for row in ESSAYS], pinned)


def test_samples_follow_their_seed_and_skipping_gives_other_rows(read):
    first, rest, other = (
        set(read(ESSAYS, RATED | {"sample": 20} | keys)[0].cases["text"])
        for keys in ({}, {"skip": 20}, {"seed": 2})
    )
    assert (len(first), len(first | rest)) == (20, 40)
    assert first != other


def test_a_list_makes_a_pair_of_each_distinct_correction_spaced_as_people_type(read):
    fixes = ['I do n\'t , " really " ( 5 % ) . ', "It 's\n fine.", "It 's fine .", "It fine.", ""]
    (found,) = read([{"a": fixes, "b": "It fine . "}], PAIRS | {"tokenised": True})
    assert sorted(found.cases.select("chosen", "rejected").rows()) == [
        ('I don\'t, "really" (5%).', "It fine."),
        ("It's fine.", "It fine."),
    ]


def test_pairs_that_share_a_text_or_a_group_are_one_cluster(read):
    rows = [("a", "b", None), ("c", "B", None), ("d", "e", "g"), ("f", "h", "g"), ("g", "i", None)]
    (found,) = read([dict(zip("abg", row, strict=True)) for row in rows], PAIRS | {"group": "g"})
    clusters = found.cases.group_by("cluster").agg(pl.col("chosen").sort().str.join())
    assert sorted(clusters["chosen"]) == ["ac", "df", "g"]


def test_endings_follow_their_context_and_the_answer_says_which_is_better(read):
    rows = [{"c": "One.", "d": str(n), "a": "A.", "b": "B.", "n": n} for n in (1, 2)]
    (found,) = read(rows, PAIRS | {"context": ["c", "d"], "answer": "n"})
    assert sorted(found.cases.drop("cluster").rows()) == [
        ("One. 1 A.", "One. 1 B."),
        ("One. 2 B.", "One. 2 A."),
    ]


def test_the_data_folder_comes_before_the_hub_and_classes_rate_in_their_order(
    read, tmp_path, monkeypatch
):
    rows, names = [{"t": "Bad", "r": 0}, {"t": "Good", "r": 1}], ["unacceptable", "acceptable"]
    hub = datasets.Dataset.from_list(rows).cast_column("r", datasets.ClassLabel(names=names))
    monkeypatch.setattr(datasets, "load_dataset", lambda *_, **__: {"dev": hub})
    entry = RATED | {"file": None, "hub": "some/set", "split": "dev", "source": "copy"}
    (remote,) = read([], entry, data_dir=tmp_path)
    assert sorted(remote.cases.drop("cluster").rows()) == [("Bad", 0), ("Good", 1)]

    monkeypatch.delattr(datasets, "load_dataset")
    (tmp_path / "copy").mkdir()
    (tmp_path / "copy/dev.jsonl.gz").write_bytes(gzip.compress(lines(rows).encode()))
    (tmp_path / "copy/classes.json").write_text(json.dumps(names))
    assert read([], entry, data_dir=tmp_path)[0].checksum == remote.checksum


def test_a_panel_extends_a_shipped_one_and_may_replace_its_datasets(read):
    entries = [RATED | {"name": name} for name in ("mine", "cola", "jfleg")]
    with pytest.raises(InputError, match=r"ellipse is not at hand\. Save .*ELLIPSE-Corpus"):
        read(ESSAYS, *entries, extends="development")
    found = read(ESSAYS, *entries, RATED | {"name": "ellipse", "weight": 0}, extends="development")
    weights = [(one.name, one.weight) for one in found]
    assert weights == [("jfleg", 1), ("cola", 1), ("ellipse", 0), ("mine", 1)]


@pytest.mark.parametrize(
    ("rows", "entries", "message"),
    [
        (ESSAYS, [RATED | {"text": "tt"}], "no column 'tt'"),
        (ESSAYS, [RATED | {"rating": None}], "needs `rating`"),
        (ESSAYS, [RATED | {"chosen": "t"}], "needs `kind: pairs`"),
        (ESSAYS, [RATED | {"weight": 0}], "every weight is 0"),
        (ESSAYS, [RATED | {"sample": 5, "skip": 40}], "Lower `skip`"),
        (ESSAYS, [RATED, RATED], "listed twice"),
        (ESSAYS[::5], [RATED], "ratings are equal"),
        ([*ESSAYS, {"t": "Late.", "r": None}], [RATED], "row 41 has no number in 'r'"),
        ([{"a": ["x"], "b": ["y"]}], [PAIRS], "not plain values"),
        ([{"a": "x", "b": "x"}], [PAIRS], "sides are the same"),
        ([{"a": "x", "b": "y", "n": 0}], [PAIRS | {"answer": "n"}], "neither 1 nor 2"),
    ],
)
def test_a_wrong_panel_is_refused_with_its_cause(read, rows, entries, message):
    with pytest.raises(InputError, match=message):
        read(rows, *entries)


def test_a_row_goes_if_either_side_was_seen_in_any_case_spacing_or_punctuation():
    pairs = pl.DataFrame({"chosen": ["It's so.", "b", "c"], "rejected": ["a", "SEEN", "d"]})
    assert without_texts(pairs, pl.Series(["it 's so", "seen"])).rows() == [("c", "d")]


def test_a_row_goes_if_it_shares_more_than_a_stock_phrase_with_a_longer_or_a_shorter_text():
    long = "The harbour froze over for the first time in ninety years."
    kept = ["Thank you kindly. We stayed indoors.", "Nothing in common."]
    texts = [*kept, f"Winter came early. {long.upper()}", "thank you kindly", "Seen. Whole."]
    cases = pl.DataFrame({"text": texts, "rating": range(5)})
    seen = pl.Series([f"Thank you kindly. {long} Nobody sailed.", "seen whole"])
    assert without_sentences(cases, seen)["text"].to_list() == kept
    assert without_sentences(cases, seen.clear()).equals(cases)
    assert without_sentences(cases.clear(), seen).is_empty()


def test_a_cap_is_a_seeded_sample():
    cases = pl.DataFrame(ESSAYS)
    assert len(capped(cases, 7, 1)) == 7
    assert capped(cases, 7, 1).equals(capped(cases, 7, 1))
    assert not capped(cases, 7, 1).equals(capped(cases, 7, 2))


def test_the_shipped_panels_match_their_checksums_and_overlap_as_documented(data_dir):
    seen = texts_of(one.cases for one in read_panel("development", data_dir, data_dir))["text"]
    shared = {
        one.name: len(one.cases) - len(without_texts(one.cases, seen))
        for one in read_panel("final", data_dir, data_dir)
    }
    none = dict.fromkeys(["gug_validation", "blimp", "ellipse"], 0)
    assert shared == {"jfleg": 1, "gug_test": 716, "cola": 20} | none
