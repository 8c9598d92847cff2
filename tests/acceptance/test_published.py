"""The classic benchmark's published accuracies on ag_news."""

from statistics import fmean

import pytest

from tests.suites import accuracies, submit

CLASSIC = {
    "order": "appended",
    "vocabulary": "source",
    "tokenizer": "ascii",
    "test_overlap": "keep",
}


@pytest.fixture
def classic(data_dir, tmp_path, monkeypatch):
    monkeypatch.setenv("ASSAY_DATA_DIR", str(data_dir))

    def run(rows, seeds, **protocol):
        keys = {"sample": {"train_rows": rows, "test_rows": 1000}, "protocol": CLASSIC | protocol}
        return submit(
            tmp_path, datasets=["ag_news"], defects=["none", "classic"], seeds=seeds, **keys
        ).results

    return run


# The published damage was slightly heavier, which shows at 3,000 rows.
@pytest.mark.parametrize(
    ("rows", "clean", "damaged", "above"),
    [(3_000, 0.839, 0.753, 0.04), (20_000, 0.878, 0.801, 0.025)],
)
def test_the_published_table_is_reproduced(classic, rows, clean, damaged, above):
    mean = {
        arm[:2]: fmean(values) for arm, values in accuracies(classic(rows, [17, 29, 43])).items()
    }
    assert mean["none", "none"] == pytest.approx(clean, abs=0.025)
    assert mean["classic", "keep_first"] == pytest.approx(clean, abs=0.025)
    assert damaged - 0.025 <= mean["classic", "none"] <= damaged + above


def test_once_the_rows_are_shuffled_keep_first_does_harm(classic):
    assert classic(3_000, 10, order="shuffled").headlines[1].verdict == "harmed"
