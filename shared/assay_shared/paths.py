"""Paths as people type them."""

import os
from pathlib import Path

from assay_shared.errors import InputError


def expanded(path: str | os.PathLike[str]) -> Path:
    """As a shell does it, so that a name such as Excel's `~$book.xlsx` stays as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's raises for such a name)


def resolved(path: str | os.PathLike[str]) -> Path:
    """Absolute, and without links. Path's own way raises on a loop of them."""
    return Path(os.path.realpath(expanded(path)))


def local_folder(path: str | os.PathLike[str]) -> Path:
    """Or `s3://bucket` would quietly become a folder called `s3:`."""
    folder = expanded(path)
    if len(folder.parts) > 1 and (scheme := folder.parts[0]).endswith(":"):
        raise InputError(
            f"Assay cannot write a folder to {scheme}//. Name a local one, and copy it afterwards."
        )
    return folder
