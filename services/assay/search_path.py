"""Where plug-ins that are named by import path are looked for."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def importable(folders: list[Path]) -> Iterator[None]:
    """The folders come last, so that a stray file there cannot stand in for a library."""
    entries = [str(folder.resolve()) for folder in folders]
    sys.path.extend(entries)
    try:
        yield
    finally:
        for entry in entries:
            sys.path.remove(entry)
