import polars as pl
import pytest

from tests.tables import cleaned

DATASETS = ["ag_news", "banking77", "imdb", "sms_spam", "sst2", "tweet_eval_hate", "waimai_zh"]


@pytest.mark.parametrize("dataset", DATASETS)
@pytest.mark.parametrize(("step", "most"), [("near_duplicates", 0.05), ("junk", 0.005)])
def test_undamaged_data_loses_little_from_any_class(data_dir, dataset, step, most):
    table = pl.read_ndjson(data_dir / dataset / "train.jsonl.gz").select(
        text=pl.col("^(text|sms)$").str.strip_chars(), label=pl.col("label").cast(pl.String)
    )
    distinct = table.unique().cast({"label": pl.Enum(table["label"].unique())})
    by_class = cleaned(distinct, step).group_by("label").agg(pl.col("kept").mean())
    assert by_class["kept"].min() >= 1 - most
