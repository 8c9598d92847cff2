"""Commands that help to write a first suite."""

import json
import os
import shlex
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from assay import terminal
from assay_shared.errors import InputError
from assay_shared.paths import local_folder


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Made if it is missing.")] = Path(),
) -> None:
    """Write an example suite with its data, and a schema for editors."""
    from assay_workers.files.storage import naming, save

    folder = local_folder(folder)
    example = {
        file.name: file.read_bytes() for file in files("assay").joinpath("example").iterdir()
    }
    example["suite.schema.json"] = _schema_text().encode()
    for path in filter(os.path.lexists, map(folder.joinpath, sorted(example))):
        raise InputError(f"{path} exists, and stays. Choose another folder: assay init DIR")
    for name, content in example.items():
        with naming(str(folder / name)):
            save(content, str(folder / name))
    suite = shlex.quote(str(folder / "suite.yaml"))
    terminal.say(f"Wrote {', '.join(sorted(example))}. Next: assay submit {suite}")


def schema() -> None:
    """Print the JSON Schema of suites. It names installed plug-ins too."""
    print(_schema_text())


def _schema_text() -> str:
    from assay.suite_schema import suite_schema

    return json.dumps(suite_schema(), indent=1)
