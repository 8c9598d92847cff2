"""What several commands have in common."""

from pathlib import Path
from typing import Annotated

import typer

FAILED, BAD_INPUT = 1, 2

RunId = Annotated[
    str, typer.Argument(metavar="RUN", help="A run's id, or enough of its end; or 'last'.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Output = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where to write. [default: a new folder in assay-output]"),
]
RequiredOutput = Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace the files that Assay wrote in DIR.")
]
