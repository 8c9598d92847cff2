"""A run's output folder. Assay replaces only the files that it wrote there."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from assay_shared.errors import InputError
from assay_workers.files.storage import naming, save

MEASUREMENTS = "measurements.jsonl"

_MANIFEST = ".assay-files.json"
_REPORT_FILES = ("results.json", "REPORT.md", "report.html", MEASUREMENTS)


@dataclass(frozen=True)
class OutputFolder:
    path: Path

    def require_free(self, *, overwrite: bool, also: Iterable[str] = ()) -> None:
        """Refuse now what would be refused after the run. Nothing is written."""
        existing = next(
            path for path in (self.path, *self.path.absolute().parents) if os.path.lexists(path)
        )
        if not (existing.is_dir() and os.access(existing, os.R_OK | os.W_OK | os.X_OK)):
            raise InputError(
                f"{existing} is not a folder that can be written to. Choose another --output."
            )
        if existing == self.path and not overwrite and any(self.path.iterdir()):
            raise InputError(
                f"{self.path} is not empty. Choose another --output, or add --overwrite, "
                "which replaces only files that Assay wrote."
            )
        self._require_ours([*_REPORT_FILES, *also])

    def write(self, files: Mapping[str, bytes]) -> None:
        self._require_ours(files)
        hashes = self._manifest() | {name: _hash(content) for name, content in files.items()}
        for name, content in {_MANIFEST: json.dumps(hashes).encode(), **files}.items():
            with naming(str(self.path / name)):
                save(content, str(self.path / name))

    def _require_ours(self, names: Iterable[str]) -> None:
        """A file for people to edit, such as a review, is theirs once they have."""
        written = self._manifest()
        for name in names:
            path = self.path / name
            if not os.path.lexists(path):
                continue
            ours = name in written and path.is_file() and not path.is_symlink()
            if not (ours and (name in _REPORT_FILES or written[name] == _hash(path.read_bytes()))):
                raise InputError(
                    f"{path} is not as Assay wrote it, so it stays. "
                    "Move it, or choose another --output."
                )

    def _manifest(self) -> dict[str, str]:
        try:
            return TypeAdapter(dict[str, str]).validate_json((self.path / _MANIFEST).read_bytes())
        except (OSError, ValidationError):
            return {}


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
