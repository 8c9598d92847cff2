"""A run's output folder. Assay replaces only the files that it wrote there."""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from assay_shared.errors import InputError
from assay_shared.results import MARKDOWN, PAGE, RESULTS
from assay_workers.files.storage import naming, save

MEASUREMENTS = "measurements.jsonl"
TRACE = "trace.jsonl"

_MANIFEST = ".assay-files.json"
_REPORT_FILES = (RESULTS, MARKDOWN, PAGE, MEASUREMENTS)


@dataclass(frozen=True)
class OutputFolder:
    path: Path

    def require_free(self, *, overwrite: bool, also: Iterable[str] = ()) -> None:
        """Refuse now what would be refused after the run. Nothing is written."""
        self.require_writable()
        if os.path.lexists(self.path) and not overwrite and any(self.path.iterdir()):
            raise InputError(
                f"{self.path} is not empty. Choose another --output, or add --overwrite, "
                "which replaces only files that Assay wrote."
            )
        self._require_ours([*_REPORT_FILES, *also])

    def require_writable(self) -> None:
        existing = self._nearest_existing()
        if not (os.access(existing, os.R_OK | os.W_OK | os.X_OK) and existing.is_dir()):
            raise InputError(
                f"{existing} is not a folder that can be written to. Choose another --output."
            )

    def holds_run(self, run_id: str) -> bool:
        with suppress(OSError, ValueError):
            return f'"run_id": "{run_id}"' in (self.path / RESULTS).read_text()
        return False

    def write(self, files: Iterable[tuple[str, bytes]]) -> None:
        try:
            for name, content in files:
                self._require_ours([name])
                self._save(name, content)
                self._written[name] = _hash(content)
        finally:
            self._save_manifest()

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A temporary folder on the same disk, for files that are too large to hold in memory."""
        try:
            with tempfile.TemporaryDirectory(".part", ".", self._nearest_existing()) as scratch:
                yield Path(scratch).absolute()
        except OSError as error:
            raise InputError(f"Cannot write to {self.path}: {error.strerror or error}.") from None

    def replace_with(self, drafts: Sequence[Path]) -> None:
        """Move in files from `scratch`. If one of them may not be written, none is."""
        self._require_ours(draft.name for draft in drafts)
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            for draft in drafts:
                self._written[draft.name] = hash_file(draft.replace(self.path / draft.name))
        finally:
            self._save_manifest()

    def delete(self, names: Iterable[str]) -> None:
        """Those of the files that are as Assay wrote them."""
        for name in names:
            if name in self._written and self.may_write(name):
                (self.path / name).unlink(missing_ok=True)

    def written(self) -> list[str]:
        return list(self._written)

    def may_write(self, name: str) -> bool:
        """A file for people to edit, such as a review, is theirs once they have."""
        path = self.path / name
        if not os.path.lexists(path):
            return True
        if name not in self._written or path.is_symlink() or not path.is_file():
            return False
        return name in _REPORT_FILES or self._written[name] == hash_file(path)

    def _nearest_existing(self) -> Path:
        return next(filter(os.path.lexists, (self.path, *self.path.absolute().parents)))

    def _save_manifest(self) -> None:
        if self._written:
            self._save(_MANIFEST, json.dumps(self._written).encode())

    def _require_ours(self, names: Iterable[str]) -> None:
        for name in filterfalse(self.may_write, names):
            raise InputError(
                f"{self.path / name} is not as Assay wrote it, so it stays. "
                "Move it, or choose another --output."
            )

    def _save(self, name: str, content: bytes) -> None:
        with naming(str(self.path / name)):
            save(content, str(self.path / name), private=name == TRACE)

    @cached_property
    def _written(self) -> dict[str, str]:
        """The hash of each file that Assay wrote here."""
        try:
            return TypeAdapter(dict[str, str]).validate_json((self.path / _MANIFEST).read_bytes())
        except OSError, ValidationError:
            return {}


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
