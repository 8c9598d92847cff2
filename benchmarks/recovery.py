"""What `evidence` wins back beside its peers, and what it costs on undamaged data."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import numpy as np
import polars as pl

from assay_shared.cleaning.results import Results
from benchmarks.data import public_folder, scratch
from benchmarks.figures import Figure
from benchmarks.processes import submit, write_suite

_PEERS = Path(__file__).parent.parent / "suites/peers.yaml"


def measure() -> Iterator[Figure]:
    banking = public_folder("banking77")
    if not (banking and public_folder("waimai_zh") and public_folder("sms_spam")):
        print("Skipped recovery: it needs public datasets in ASSAY_DATA_DIR.")
        return
    _, results = submit(_PEERS)
    yield from _recovery(results)
    yield from _safety(results, "the six datasets")

    tail = {
        "name": "long tail",
        "train": _long_tail(banking),
        "test": str(banking / "test.jsonl.gz"),
    }
    for dataset in ({"name": "waimai_zh"}, {"name": "sms_spam", "text": "sms"}, tail):
        _, results = submit(write_suite(datasets=[dataset], sample={"train_rows": 3000}))
        yield from _safety(results, dataset["name"])


def _recovery(results: Results) -> Iterator[Figure]:
    def shares(defects: str) -> dict[str, float]:
        return {
            one.cleaner: 100 * one.recovered
            for one in results.summary
            if (one.defects, one.metric) == (defects, "accuracy") and one.recovered is not None
        }

    classic, flips = shares("classic"), shares("label_flips")
    rivals = {name: share for name, share in classic.items() if name not in ("evidence", "oracle")}
    detail = ", ".join(f"{name} {share:.0f}%" for name, share in rivals.items())
    yield Figure("evidence recovers, classic", classic["evidence"], "%", detail, at_least=90)
    left = (100 - classic["evidence"]) / (100 - max(rivals.values()))
    yield Figure("the loss that it leaves, over the best rival's", left, "x", at_most=0.5)
    detail = f"cleanlab {flips['cleanlab']:.0f}%, random {flips['random']:.0f}%"
    yield Figure("evidence recovers, 20% label flips", flips["evidence"], "%", detail, at_least=65)
    yield Figure(
        "that over cleanlab's share", flips["evidence"] / flips["cleanlab"], "x", "the goal is 2"
    )
    theirs = flips["cleanlab+embeddings"]
    yield Figure(
        "the same with embeddings",
        flips["evidence+embeddings"],
        "%",
        f"cleanlab {theirs:.0f}%",
        at_least=theirs,
    )


def _safety(results: Results, name: str) -> Iterator[Figure]:
    wanted = ("none", "evidence", "none")
    own = [one for one in results.comparisons if (one.defects, one.cleaner, one.baseline) == wanted]
    change = 100 * fmean(one.delta for one in own if one.metric == "accuracy")
    macro_f1 = 100 * fmean(one.delta for one in own if one.metric == "macro_f1")
    harmed = sum(one.verdict == "harmed" for one in own)
    taken = max(
        one.largest_class_loss
        for one in results.hygiene
        if (one.defects, one.cleaner) == wanted[:2]
    )
    yield Figure(
        f"undamaged, accuracy: {name}", change, "points", f"macro-F1 {macro_f1:+.2f}", at_least=-0.3
    )
    yield Figure(f"undamaged, verdicts of harm: {name}", harmed, f"of {len(own)}", at_most=0)
    yield Figure(f"undamaged, most taken of a class: {name}", 100 * taken, "%", at_most=5)


def _long_tail(folder: Path) -> str:
    """Class sizes fall geometrically from the largest to a hundredth of it."""
    rows = pl.read_ndjson(folder / "train.jsonl.gz").sample(fraction=1, shuffle=True, seed=0)
    classes = sorted(rows.partition_by("label"), key=len, reverse=True)
    sizes = np.geomspace(len(classes[0]), len(classes[0]) / 100, len(classes)).round().astype(int)
    path = scratch() / "long_tail.jsonl"
    pl.concat(one.head(size) for one, size in zip(classes, sizes, strict=True)).write_ndjson(path)
    return str(path)
