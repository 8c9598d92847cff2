"""What an evaluator learns from: a built dataset's rows or pairs, and the loss on them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss

from assay_shared.arrays import Floats, Ints
from assay_shared.errors import InputError, suggest
from assay_shared.fluency.evaluators import Training
from assay_workers.fluency.building.dataset import score_column
from assay_workers.fluency.cases import kind_of, sides, texts_of


@dataclass(frozen=True)
class Examples:
    texts: list[str]
    places: Ints
    """In `texts`, of each example's one or two sides."""
    targets: Floats
    criterion: Callable[..., Tensor]

    def summed_loss(self, outputs: Callable[[Ints], Tensor], rows: Ints) -> Tensor:
        """A text that several of the pairs share goes through the network once."""
        places = self.places[rows]
        distinct = np.unique(places)
        scores = outputs(distinct)[:, 0]
        # A product, since the gradient of indexing is summed in no fixed order.
        signs = np.array([1, -1])[: places.shape[1]] @ (places[..., None] == distinct)
        predicted = scores.new_tensor(signs) @ scores
        return self.criterion(predicted, scores.new_tensor(self.targets[rows]), reduction="sum")


def examples(built: pl.DataFrame, training: Training) -> Examples:
    """Rows whose target is missing or not finite are left out."""
    if (training.objective == "pairwise") != (kind_of(built) == "pairs"):
        needed = "pairs" if training.objective == "pairwise" else "rows, not pairs"
        raise InputError(f"`objective: {training.objective}` needs a dataset of {needed}.")
    if built.is_empty():
        raise InputError("The training split is empty. Loosen the dataset's filters.")

    criterion: Callable[..., Tensor] = binary_cross_entropy_with_logits
    if training.objective == "pairwise":
        targets: Floats = np.ones(len(built))
    elif training.objective == "binary":
        built, targets = _with_targets(built, "label")
    else:
        column = score_column(training.target) if training.target else "layer"
        built, values = _with_targets(built, column)
        # Standardised, so that one learning rate suits every scale.
        targets = (values - values.mean()) / values.std() * (1 if training.target else -1)
        criterion = mse_loss

    texts = texts_of([built])["text"]
    places = np.column_stack([texts.search_sorted(side).to_numpy() for side in sides(built)])
    return Examples(texts.to_list(), places.astype(np.int64), targets, criterion)


def _with_targets(built: pl.DataFrame, column: str) -> tuple[pl.DataFrame, Floats]:
    numeric = [name for name, kind in built.schema.items() if kind.is_numeric()]
    if column not in numeric:
        raise InputError(f"The dataset has no numbers in {column!r}. {suggest(column, numeric)}")
    built = built.filter(pl.col(column).cast(pl.Float64).is_finite())
    if built[column].n_unique() < 2:
        raise InputError(
            f"The training rows do not differ in {column!r}, so there is nothing to learn. "
            "Build the dataset from originals and candidates."
        )
    return built, built[column].cast(pl.Float64).to_numpy()
