"""The artifact store: immutable files in a folder, on NFS or in a bucket."""

import hashlib
import io
import re
import secrets
from collections.abc import Callable, Iterable

import polars as pl
from pydantic import ValidationError

from assay_shared.errors import ServiceError
from assay_shared.storage import File, open_storage
from assay_shared.validation import Model

SHELVES = tuple(f"{number:02x}" for number in range(256))
"""The store's folders. A file lies in the one that its name begins with."""

# Fixed, so that equal tables give equal bytes however polars had them in memory.
_ROW_GROUP_SIZE = 100_000
_OWN_NAME = re.compile(r"[0-9a-f]{40}\.\w+(\.[0-9a-f]{32}\.partial)?")
_MARKS, _MARK_ENDING = "runs", ".run"


class ArtifactStore:
    """A file is named by the hash of its bytes, and a job's result by the hash of the job."""

    def __init__(self, url: str) -> None:
        self.url = url
        self._storage = open_storage(url)

    def put(self, content: bytes, ending: str) -> str:
        name = name_of(content, ending)
        self._storage.renew(_path(name), content)  # `assay prune` spares what is new.
        return name

    def get(self, name: str) -> bytes:
        content = self._storage.read(_path(name))
        if content is None:
            raise ServiceError(
                f"The artifact {name} is missing. Give the coordinator and every worker the same "
                "ASSAY_ARTIFACTS_URL; if you emptied part of the store, empty all of it."
            )
        return content

    def put_table(self, table: pl.DataFrame) -> str:
        buffer = io.BytesIO()
        table.rechunk().write_parquet(
            buffer, compression="lz4", statistics=False, row_group_size=_ROW_GROUP_SIZE
        )
        return self.put(buffer.getvalue(), "parquet")

    def get_table(self, name: str) -> pl.DataFrame:
        return pl.read_parquet(self.get(name))

    def recall[Result: Model](self, key: str, kind: type[Result]) -> Result | None:
        """What was kept under a key. A file that was cut short counts as none."""
        content = self._storage.read(_path(f"{key}.json"))
        try:
            return None if content is None else kind.model_validate_json(content)
        except ValidationError:
            return None

    def keep(self, key: str, result: Model) -> None:
        self._storage.write(_path(f"{key}.json"), result.model_dump_json().encode())

    def remember[Result: Model](
        self, key: str, kind: type[Result], compute: Callable[[], Result]
    ) -> tuple[Result, bool]:
        """The result of a job, and whether it was reused. A failure leaves nothing to reuse."""
        if (result := self.recall(key, kind)) is not None:
            return result, True
        result = compute()
        self.keep(key, result)
        return result, False

    def check(self) -> None:
        """Raise ServiceError unless a file can be written, read back and deleted."""
        probe = secrets.token_bytes(32)
        name = self.put(probe, "probe")
        read_back = self.get(name)
        self.delete([name])
        # S3 answers AccessDenied for a missing file to those who may not list the bucket.
        if read_back != probe or self._storage.read(_path(name)) is not None:
            raise ServiceError(
                "The artifact store gives stale or altered answers. "
                "Point ASSAY_ARTIFACTS_URL at the store itself, not at a cache of it."
            )

    def mark(self, run_id: str) -> None:
        """Say that a run uses the store, so that no other ledger's `assay prune` empties it."""
        self._storage.write(_mark_path(run_id), b"")

    def has_mark(self, run_id: str) -> bool:
        return self._storage.read(_mark_path(run_id)) is not None

    def marks(self) -> set[str]:
        names = [file.name for file in self._storage.files(_MARKS)]
        return {name.removesuffix(_MARK_ENDING) for name in names if name.endswith(_MARK_ENDING)}

    def unmark(self, run_ids: Iterable[str]) -> None:
        self._storage.delete([_mark_path(run_id) for run_id in run_ids])

    def files(self, shelf: str) -> list[File]:
        """Only those that the store itself may have written."""
        return [
            file
            for file in self._storage.files(shelf)
            if file.name.startswith(shelf) and _OWN_NAME.fullmatch(file.name)
        ]

    def delete(self, names: Iterable[str]) -> None:
        self._storage.delete([_path(name) for name in names])


def name_of(content: bytes, ending: str) -> str:
    return f"{hashlib.sha256(content).hexdigest()[:40]}.{ending}"


def _path(name: str) -> str:
    return f"{name[:2]}/{name}"


def _mark_path(run_id: str) -> str:
    return f"{_MARKS}/{run_id}{_MARK_ENDING}"
