"""Which code made a result, so that a change of code is never answered from the store."""

import hashlib
from contextlib import suppress
from functools import cache
from importlib import import_module, metadata
from pathlib import Path

from assay_shared.hashing import digest

_LIBRARIES = ("assay-bench", "numba", "numpy", "polars", "scipy")
_OPTIONAL_LIBRARIES = (
    "cleanlab",
    "detect-secrets",
    "email-validator",
    "faker",
    "phonenumbers",
    "python-stdnum",
    "lemminflect",
    "scikit-learn",
    "semhash",
    "sentence-transformers",
    "torch",
    "transformers",
)


@cache
def versions() -> dict[str, str]:
    """Of the installed libraries that results depend on."""
    found = {}
    for name in (*_LIBRARIES, *_OPTIONAL_LIBRARIES):
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


@cache
def package_code(name: str) -> str:
    """A hash of the files of a top-level package or module, its data included."""
    return files_hash(name, "*")


def files_hash(name: str, pattern: str) -> str:
    module = import_module(name)
    folders = [Path(folder) for folder in getattr(module, "__path__", [])]
    files = [path for folder in folders for path in folder.rglob(pattern)] or [
        Path(str(module.__file__))
    ]
    content = hashlib.sha256()
    for path in sorted(files):
        if "__pycache__" not in path.parts and path.is_file():
            content.update(hashlib.sha256(path.read_bytes()).digest())
    return content.hexdigest()


SOURCE = digest(package_code("assay_shared"), package_code("assay_workers"))
"""Taken at import: in a long-lived worker, the files may change after the code was loaded."""
