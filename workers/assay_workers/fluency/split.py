"""The split manifest: which sources are for training, for validation and for testing."""

import numpy as np
import polars as pl

from assay_shared.arrays import Ints
from assay_shared.errors import InputError
from assay_shared.fluency.building import Split, SplitSizes
from assay_shared.hashing import derive_seed

_GOLDEN_RATIO = (5**0.5 - 1) / 2
_SEARCHED_SOURCES = 2_000


def split_sources(candidates: pl.DataFrame, sizes: SplitSizes, seed: int) -> pl.DataFrame:
    """Each original's `source`, `group` and `split`, which is null if it is left out."""
    originals = candidates.filter(layer=0).sort("id")
    length = pl.col("text").str.len_chars()
    sources = originals.select("source", group=_groups(originals), length=length)
    rng = np.random.default_rng(derive_seed(seed, "split"))
    free, placed = sources, []
    for split, count in _counts(sizes, len(sources)).items():
        if len(free) < (1 if count is None else count):
            raise InputError(
                f"Only {len(free):,} of {len(sources):,} sources are left for {split}, "
                f"which needs {count or 1:,}. Duplicates and parts of one document stay on one "
                f"side, and make {sources['group'].n_unique():,} groups. Ask for smaller sizes, "
                "leave `train` out so that it takes the rest, or give more documents."
            )
        taken = free if count is None else _take(free, count, rng)
        placed.append(taken.select("source", split=pl.lit(split)))
        free = free.join(taken, on="group", how="anti", maintain_order="left")
    return sources.drop("length").join(
        pl.concat(placed), on="source", how="left", maintain_order="left"
    )


def with_splits(candidates: pl.DataFrame, manifest: pl.DataFrame) -> pl.DataFrame:
    """Each candidate with its source's `split`, less those whose source has none."""
    placed = manifest.select("source", "split").drop_nulls()
    return candidates.join(placed, on="source", maintain_order="left")


def _counts(sizes: SplitSizes, total: int) -> dict[Split, int | None]:
    """Shares are rounded as a running sum, so that they never ask for more than there is."""
    counts: dict[Split, int | None] = {}
    given: dict[Split, float | None] = {
        "test": sizes.test,
        "validation": sizes.validation,
        "train": sizes.train,
    }
    shares, handed_out = 0.0, 0
    for split, size in given.items():
        if size is not None and 0 < size < 1:
            shares += size
            size = max(1, round(shares * total) - handed_out)
            handed_out += size
        counts[split] = None if size is None else int(size)
    return counts


def _groups(originals: pl.DataFrame) -> pl.Series:
    """A number shared by sources that documents and near-duplicates link, however indirectly."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    from assay_workers.data.holdout import LEAKY_SIMILARITY
    from assay_workers.text.minhash import near_duplicate_groups

    count = len(originals)
    alike = near_duplicate_groups(originals["text"], LEAKY_SIMILARITY)
    docs = originals["doc"].fill_null(originals["id"]).rank("dense").to_numpy() - 1 + count
    links = coo_array((np.ones(count), (alike, docs)), shape=(2 * count, 2 * count))
    return pl.Series(connected_components(links, directed=False)[1][alike])


def _take(free: pl.DataFrame, count: int, rng: np.random.Generator) -> pl.DataFrame:
    """Exactly `count` sources: whole groups if that can be, else those and a part of one more."""
    groups = free.group_by("group").agg(pl.col("length").mean(), size=pl.len())
    # In steps of the golden ratio, any first few are spread evenly from the shortest to longest.
    spread = (rng.random() + _GOLDEN_RATIO * np.arange(len(groups))) % 1
    queue = groups.sort("length", "group")[spread.argsort()]
    whole = queue[_adding_up(queue["size"].cast(pl.Int64).to_numpy(), count)]
    taken = free.join(whole, on="group", how="semi")
    if missing := count - len(taken):
        others = queue.join(whole, on="group", how="anti", maintain_order="left")
        smallest = others.sort("size", maintain_order=True)["group"][0]
        return pl.concat([taken, free.filter(group=smallest).head(missing)])
    return taken


def _adding_up(sizes: Ints, target: int) -> list[int]:
    """The places of early sizes that add up to the target, or else to the most below it."""
    fitting = np.flatnonzero(sizes <= target)
    sure = int((sizes[fitting].cumsum() <= target - _SEARCHED_SOURCES).sum())
    chosen: list[int] = fitting[:sure].tolist()
    rest = target - int(sizes[chosen].sum())
    last_added = np.full(rest + 1, -1)  # For each sum, the place that first reached it.
    reached = np.arange(rest + 1) == 0
    for place in fitting[sure:]:
        if reached[rest]:
            break
        sums = np.flatnonzero(reached) + sizes[place]
        sums = sums[sums <= rest]
        last_added[sums[~reached[sums]]] = place
        reached[sums] = True
    total = int(np.flatnonzero(reached)[-1])
    while total:
        chosen.append(int(last_added[total]))
        total -= int(sizes[chosen[-1]])
    return chosen
