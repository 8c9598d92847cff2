"""One benchmark for every scorer."""

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations

import numpy as np
import polars as pl

from assay_shared.arrays import Bools, Floats
from assay_shared.fluency.benchmark import Benchmark, Difference, Figure, ScorerMetric
from assay_shared.statistics import ranks
from assay_shared.statistics.jackknife import Estimate, deal, jackknife
from assay_shared.statistics.verdicts import holm
from assay_workers.fluency.cases import kind_of, sides

Statistics = dict[ScorerMetric, Callable[[Bools], float]]


def benchmark(cases: pl.DataFrame, scores: Mapping[str, pl.DataFrame], seed: int) -> Benchmark:
    """Measure scorers on one dataset, and compare each with every later one.

    A scorer's table has `text` and `score`, and may hold other datasets' texts too.
    """
    kind, clusters = kind_of(cases), cases["cluster"].n_unique()
    found = {
        scorer: [_scores_of(side, table) for side in sides(cases)]
        for scorer, table in scores.items()
    }
    estimates: dict[ScorerMetric, dict[str, Estimate]] = {}
    if clusters > 1 and (kind == "pairs" or cases["rating"].n_unique() > 1):
        folds = deal(cases["cluster"].to_numpy(), seed)
        for scorer, values in found.items():
            statistics = _of_pairs(*values) if kind == "pairs" else _of_rated(cases, values[0])
            for metric, statistic in statistics.items():
                estimates.setdefault(metric, {})[scorer] = jackknife(statistic, folds)

    figures, differences = [], []
    for metric, by_scorer in estimates.items():
        for scorer, estimate in by_scorer.items():
            low, high = estimate.interval(0 if kind == "pairs" else -1)
            figures.append(
                Figure(scorer=scorer, metric=metric, value=estimate.value, ci_low=low, ci_high=high)
            )
        differences += _differences(metric, by_scorer)
    return Benchmark(
        kind=kind,
        rows=len(cases),
        clusters=clusters,
        unscored={scorer: int(np.isnan(one).any(axis=0).sum()) for scorer, one in found.items()},
        figures=figures,
        differences=differences,
    )


def mean_ranks(
    scorers: Sequence[str], benchmarks: Sequence[Benchmark], weights: Sequence[float]
) -> dict[str, float]:
    """Each scorer's rank by headline metric, averaged over datasets. The best comes first.

    Among equals, the order is that of `scorers`. A dataset without figures ranks all equal.
    """
    values = [
        [figure.value if (figure := one.headline(scorer)) else -np.inf for one in benchmarks]
        for scorer in scorers
    ]
    means = ranks.mean_ranks(np.array(values), weights)
    return dict(sorted(zip(scorers, means, strict=True), key=lambda one: round(one[1], 9)))


def _scores_of(texts: pl.Series, scored: pl.DataFrame) -> Floats:
    finite = scored.select("text", pl.col("score").cast(pl.Float64)).filter(
        pl.col("score").is_finite()
    )
    joined = texts.to_frame("text").join(
        finite.unique("text", keep="first"), on="text", how="left", maintain_order="left"
    )
    return joined["score"].to_numpy()


def _of_pairs(chosen: Floats, rejected: Floats) -> Statistics:
    strict, tie_aware = (ranks.wins(chosen, rejected, tie) for tie in (0, 0.5))
    return {
        "strict_accuracy": lambda rows: float(strict[rows].mean()),
        "tie_aware_accuracy": lambda rows: float(tie_aware[rows].mean()),
    }


def _of_rated(cases: pl.DataFrame, scores: Floats) -> Statistics:
    ratings = cases["rating"].to_numpy()
    placed = ranks.unscored_at_the_wrong_end(ratings, scores)
    return {
        "spearman": lambda rows: ranks.spearman(ratings[rows], placed[rows]),
        "kendall": lambda rows: ranks.kendall(ratings[rows], placed[rows]),
    }


def _differences(metric: ScorerMetric, estimates: Mapping[str, Estimate]) -> list[Difference]:
    effects = {
        (scorer, baseline): estimates[scorer].minus(estimates[baseline])
        for scorer, baseline in combinations(estimates, 2)
    }
    adjusted = holm([effect.p_value for effect in effects.values()])
    return [
        Difference(
            scorer=scorer,
            baseline=baseline,
            metric=metric,
            delta=effect.delta,
            ci_low=effect.interval[0],
            ci_high=effect.interval[1],
            p_value=effect.p_value,
            p_adjusted=p_adjusted,
        )
        for ((scorer, baseline), effect), p_adjusted in zip(effects.items(), adjusted, strict=True)
    ]
