"""All that the process which talks to W&B is told about a run."""

from pydantic import StrictBool, StrictFloat, StrictInt, StrictStr

from assay_shared.validation import Model

Cell = StrictBool | StrictInt | StrictFloat | StrictStr | None


class Rows(Model):
    columns: list[str]
    rows: list[list[Cell]]


class Publication(Model):
    id: str
    name: str
    group: str
    config: dict[str, Cell]
    parameters: dict[str, Cell]
    """A sweep's, with this setting's values."""
    metrics: dict[str, Cell]
    tables: dict[str, Rows]


class Errand(Model):
    publication: Publication
    labels: dict[str, str | int]
    with_workspace: bool


class Receipt(Model):
    url: str | None = None
    workspace_url: str | None = None
