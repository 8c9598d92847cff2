"""A panel: the datasets on which scorers are measured. docs/evaluators.md describes every key."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from assay_shared.choice import Name
from assay_shared.suite import HUB_KEYS, NamedData, Offset, OneOrMore, Rows, Seed
from assay_shared.validation import UserModel, wrong_at

MAX_PANEL_ROWS = 200_000

Kind = Literal["rated", "pairs"]
Shipped = Literal["development", "final"]


class PanelDataset(NamedData):
    """The user's own file if `file` is given; else a folder in ASSAY_DATA_DIR, or the Hub."""

    file: str | None = None
    source: Name | None = None
    """The folder's name, if it is not `name`."""
    obtain: str | None = None
    """What to tell someone who does not have it."""

    kind: Kind
    text: str | None = None
    rating: str | None = None
    chosen: str | None = None
    rejected: str | None = None
    answer: str | None = None
    """A column that holds 2 where the sides are the other way round, and 1 elsewhere."""
    context: OneOrMore[str] | None = None
    group: str | None = None
    tokenised: bool = False

    weight: Annotated[float, Field(ge=0)] = 1
    sample: Annotated[int, Field(ge=1, le=MAX_PANEL_ROWS)] | None = None
    skip: Offset = 0
    seed: Seed = 1
    checksum: str | None = None

    @model_validator(mode="after")
    def _has_the_keys_of_its_kind(self) -> Self:
        rated = self.kind == "rated"
        self._refuse_ignored(
            (self.file, f"source {HUB_KEYS}", "has no use beside `file`"),
            (rated, "chosen rejected answer context", "needs `kind: pairs`"),
            (not rated, "text rating", "needs `kind: rated`"),
            (not self.sample, "skip", "needs `sample`"),
        )
        for key in ("text", "rating") if rated else ("chosen", "rejected"):
            if not getattr(self, key):
                raise wrong_at("kind", f"`kind: {self.kind}` needs `{key}`, the name of a column.")
        return self


class Panel(UserModel):
    """The content of a panel's file."""

    extends: Shipped | None = None
    datasets: OneOrMore[PanelDataset]


class Panels(UserModel):
    """In a suite. A panel is the name of a shipped one, or a file relative to the suite."""

    development: Name = "development"
    final: Name = "final"
    max_rows: Rows | None = None
    """Of each dataset, for a pilot."""
