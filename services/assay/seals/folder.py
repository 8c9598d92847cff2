"""A sealed folder: its files, their limits, and reading and writing them whole."""

import hashlib
import os
import stat
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import AwareDatetime, StringConstraints

from assay.output.folder import MEASUREMENTS
from assay.output.measurements import MAX_LINE_BYTES
from assay.seals.strict import parse
from assay_shared.choice import Name
from assay_shared.errors import InputError
from assay_shared.hashing import digest
from assay_shared.records.run import Provenance
from assay_shared.results import RESULTS
from assay_shared.suite import Tags
from assay_shared.validation import Model
from assay_workers.files.storage import naming, save

SEAL, CHECKSUM = "seal.json", "seal.sha256"
ROWS = "rows.jsonl"

_MIB = 2**20


class Limit(NamedTuple):
    bytes: int
    lines: int
    line_bytes: int


LIMITS = {
    CHECKSUM: Limit(_MIB, 1, _MIB),
    SEAL: Limit(_MIB, 10_000, _MIB),
    RESULTS: Limit(64 * _MIB, 5_000_000, _MIB),
    MEASUREMENTS: Limit(512 * _MIB, 1_000_000, MAX_LINE_BYTES),
    ROWS: Limit(512 * _MIB, 1_000_000, 64 * _MIB),
}
_BOUND = (RESULTS, MEASUREMENTS, ROWS)


class SealedRun(Model):
    """All that the ledger is told of the run. No plan, policy, path or unit travels with it."""

    id: Annotated[str, StringConstraints(pattern=r"^[0-9]{8}-[0-9]{6}-[0-9a-f]{6}$")]
    suite: Name
    study: Name
    code: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40}$")]
    tags: Tags
    created_at: AwareDatetime


class Binding(Model):
    sha256: str
    size: int
    lines: int

    @classmethod
    def of(cls, content: bytes) -> Binding:
        sha256 = hashlib.sha256(content).hexdigest()
        return cls(sha256=sha256, size=len(content), lines=content.count(b"\n"))


class Seal(Model):
    format: Literal["assay-seal-1"]
    run: SealedRun
    provenance: Provenance
    files: dict[str, Binding]

    @classmethod
    def over(cls, files: Mapping[str, bytes], run: SealedRun, provenance: Provenance) -> Seal:
        bound = {name: Binding.of(files[name]) for name in _BOUND}
        return cls(format="assay-seal-1", run=run, provenance=provenance, files=bound)

    @property
    def content(self) -> str:
        """The same for every seal of one run, wherever and whenever it was made."""
        return digest(self.model_dump(mode="json", include={"run", "files"}))

    def own_files(self) -> dict[str, bytes]:
        text = f"{self.model_dump_json(indent=1)}\n".encode()
        return {SEAL: text, CHECKSUM: _checksum(text)}


def write_folder(path: Path, files: Mapping[str, bytes]) -> None:
    """It appears whole or not at all."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(".part", ".", path.parent) as scratch:
            draft = Path(scratch, "seal")
            for name, content in files.items():
                save(content, str(draft / name))
            draft.rename(path)  # It replaces nothing but an empty folder.
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Choose another --output."
        ) from None


def read_folder(path: Path) -> dict[str, bytes]:
    """One snapshot of each file, so that what is checked is what is imported."""
    files = {}
    for name, limit in LIMITS.items():
        with naming(name):
            files[name] = _snapshot(path / name, limit.bytes)
    return files


def verify(files: Mapping[str, bytes]) -> Seal:
    """The seal, if each file is within its limits and as it was sealed."""
    for name, content in files.items():
        with naming(name):
            _check_limits(content, LIMITS[name])
    changed = "has changed since it was sealed. Copy the folder again, or seal the run again."
    if files[CHECKSUM] != _checksum(files[SEAL]):
        raise InputError(f"{SEAL} or {CHECKSUM} {changed}")
    with naming(SEAL):
        seal = parse(files[SEAL], Seal)
        if seal.files.keys() != set(_BOUND):
            raise InputError(f"It must bind exactly {', '.join(_BOUND)}.")
    for name, binding in seal.files.items():
        if Binding.of(files[name]) != binding:
            raise InputError(f"{name} {changed}")
    return seal


def _snapshot(path: Path, most: int) -> bytes:
    irregular = "It is not a regular file with one name. Copy the folder without links."
    try:
        if not stat.S_ISREG((named := path.lstat()).st_mode) or named.st_nlink > 1:
            raise InputError(irregular)
        # The flags and the second look are for a file that was swapped since the first.
        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            if not os.path.samestat(named, os.fstat(file.fileno())):
                raise InputError(irregular)
            _check_size(named.st_size, most)
            return file.read(named.st_size + 1)
    except OSError as error:
        raise InputError(f"{error.strerror}. Name a folder that `assay seal` wrote.") from None


def _check_limits(content: bytes, limit: Limit) -> None:
    _check_size(len(content), limit.bytes)
    if content.count(b"\n") > limit.lines:
        raise InputError(f"It has more than the limit of {limit.lines:,} lines.")
    if max(map(len, content.split(b"\n"))) > limit.line_bytes:
        raise InputError(f"A line is longer than the limit of {limit.line_bytes:,} bytes.")


def _check_size(size: int, most: int) -> None:
    if size > most:
        raise InputError(f"It is larger than the limit of {most:,} bytes. Split the suite.")


def _checksum(seal: bytes) -> bytes:
    """As `sha256sum` writes it."""
    return f"{Binding.of(seal).sha256}  {SEAL}\n".encode()
