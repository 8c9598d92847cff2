"""The artifact store: immutable files in a folder, on NFS or in a bucket."""

import hashlib
import io
import uuid
from collections.abc import Callable
from typing import TypeVar

import fsspec
import polars as pl

from assay_shared.errors import ServiceError
from assay_shared.validation import Model

Result = TypeVar("Result", bound=Model)

# Fixed, so that equal tables give equal bytes however polars had them in memory.
_ROW_GROUP_SIZE = 100_000


class ArtifactStore:
    """A file is named by the hash of its bytes, and a job's result by the hash of the job."""

    def __init__(self, url: str) -> None:
        self.url = url
        try:
            self._files, self._root = fsspec.url_to_fs(url)
        except (ImportError, ValueError) as error:
            raise ServiceError(f"ASSAY_ARTIFACTS_URL cannot be used: {error}") from None

    def put(self, content: bytes, ending: str) -> str:
        name = f"{hashlib.sha256(content).hexdigest()[:40]}.{ending}"
        if not self._files.exists(self._path(name)):
            self._write(name, content)
        return name

    def get(self, name: str) -> bytes:
        try:
            return bytes(self._files.cat_file(self._path(name)))
        except FileNotFoundError:
            raise ServiceError(
                f"The artifact {name} is missing. Give the coordinator and every worker the same "
                "ASSAY_ARTIFACTS_URL; if you emptied part of the store, empty all of it."
            ) from None

    def put_table(self, table: pl.DataFrame) -> str:
        buffer = io.BytesIO()
        table.rechunk().write_parquet(
            buffer, compression="lz4", statistics=False, row_group_size=_ROW_GROUP_SIZE
        )
        return self.put(buffer.getvalue(), "parquet")

    def get_table(self, name: str) -> pl.DataFrame:
        return pl.read_parquet(self.get(name))

    def remember(
        self, key: str, kind: type[Result], compute: Callable[[], Result]
    ) -> tuple[Result, bool]:
        """The result of a job, and whether it was reused. A failure leaves nothing to reuse."""
        name = f"{key}.json"
        if self._files.exists(self._path(name)):
            return kind.model_validate_json(self.get(name)), True
        result = compute()
        self._write(name, result.model_dump_json().encode())
        return result, False

    def _path(self, name: str) -> str:
        return f"{self._root}/{name[:2]}/{name}"

    def _write(self, name: str, content: bytes) -> None:
        path = self._path(name)
        partial = f"{path}.{uuid.uuid4().hex}.partial"  # No reader may see half a file.
        try:
            self._files.makedirs(path.rpartition("/")[0], exist_ok=True)
            self._files.pipe_file(partial, content)
            self._files.mv(partial, path)
        except OSError as error:
            raise ServiceError(f"Cannot write to the artifact store: {error}") from None
