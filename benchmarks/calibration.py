"""How often a verdict finds a difference where there is none."""

from collections.abc import Iterator
from statistics import fmean

from assay_shared.statistics.paired import ALPHA
from assay_workers.studies.cleaning.report.measured import METRICS
from benchmarks.data import folder_of, title
from benchmarks.figures import Figure
from benchmarks.processes import submit, write_suite
from benchmarks.simulation import WORLDS, false_alarm_rate

_PAIRS = 100


def measure() -> Iterator[Figure]:
    for name, world in WORLDS.items():
        rates = [
            100 * false_alarm_rate(world, m, seeds, trials=1000)
            for m in METRICS
            for seeds in (5, 10)
        ]
        detail = (
            f"accuracy, then macro-F1, with 5 and 10 seeds: {', '.join(f'{r:.1f}' for r in rates)}"
        )
        yield Figure(f"false alarms, simulated: {name}", max(rates), "%", detail, at_most=7)
    yield _real_arms()


def _real_arms() -> Figure:
    """The two arms of a pair drop as many rows at random. A step's seed depends on its place.

    Each pair has its own name, and so its own samples and test rows.
    """
    folder = folder_of("ag_news")
    files = {split: str(folder / f"{split}.jsonl.gz") for split in ("train", "test")}
    lucky = {"name": "random", "like": "sized"}
    suite = write_suite(
        datasets=[{"name": f"pair {number}", **files} for number in range(_PAIRS)],
        sample={"train_rows": 1000, "test_rows": 1000},
        seeds=5,
        defects=["skew"],
        cleaners=[
            {"name": "keep_first", "as": "sized"},
            lucky | {"as": "one"},
            {"name": "other", "steps": ["validate", lucky]},
        ],
        matrix=[{"cleaner": ["one", "other"]}],
        compare=[{"cleaner": "one", "baseline": "other"}],
    )
    pairs = [one for one in submit(suite)[1].comparisons if one.baseline == "other"]
    if any(one.ci_low == one.ci_high for one in pairs):
        raise RuntimeError("The arms of a pair drew the same rows, so they prove nothing.")
    rate = 100 * fmean(one.p_value < ALPHA for one in pairs)
    detail = f"{_PAIRS} pairs, both probes and metrics, 5 seeds, before Holm's correction"
    return Figure(f"false alarms, real arms: {title('ag_news')}", rate, "%", detail, at_most=7)
