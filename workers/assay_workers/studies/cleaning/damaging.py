"""A draw as its cleaner gets it."""

import polars as pl

from assay_shared.hashing import derive_seed
from assay_shared.validation import Model
from assay_workers.defects.damage import damage
from assay_workers.registry import DEFECTS
from assay_workers.studies.recipe import Recipe


class Damage(Model):
    sample: str
    test: str
    defects: Recipe
    shuffle: bool
    seed: int

    def damaged(self, sample: pl.DataFrame, test: pl.DataFrame) -> pl.DataFrame:
        kinds = self.defects.plugins(DEFECTS)
        return damage(sample, test, kinds, derive_seed(self.seed, "defects"), shuffle=self.shuffle)
