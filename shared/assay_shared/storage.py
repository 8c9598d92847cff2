"""Where the artifact store's files lie. Whatever goes wrong there is a ServiceError."""

import os
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import fsspec

from assay_shared.errors import ServiceError
from assay_shared.extras import require

_REQUEST_ATTEMPTS = 3
_UPLOAD_SECONDS = 60
_SLOWEST_BYTES_A_SECOND = 250_000
_DELETES_A_REQUEST = 1_000


class File(NamedTuple):
    name: str
    size: int
    modified: datetime


class Storage:
    """Any file system that fsspec knows. Paths are relative to the URL."""

    def __init__(self, url: str, **options: Any) -> None:
        try:
            self._files, self._root = fsspec.url_to_fs(url, use_listings_cache=False, **options)
        except (ImportError, ValueError) as error:
            raise ServiceError(f"ASSAY_ARTIFACTS_URL cannot be used: {error}") from None

    def read(self, path: str) -> bytes | None:
        with self._failing_to("read"), suppress(FileNotFoundError):
            return bytes(self._files.cat_file(f"{self._root}/{path}"))
        return None

    def write(self, path: str, content: bytes) -> None:
        whole = f"{self._root}/{path}"
        partial = f"{whole}.{uuid.uuid4().hex}.partial"  # No reader may see half a file.
        with self._failing_to("write to"):
            self._files.makedirs(whole.rpartition("/")[0], exist_ok=True)
            try:
                self._create(partial, content)
                self._files.mv(partial, whole)
            except OSError:
                with suppress(OSError):
                    self._files.rm_file(partial)
                raise

    def renew(self, path: str, content: bytes) -> None:
        """Write a file that may be there already with this content. Either way, it is new."""
        self.write(path, content)

    def files(self, folder: str) -> list[File]:
        found = []
        with self._failing_to("list"), suppress(FileNotFoundError):
            for entry in self._files.ls(f"{self._root}/{folder}", detail=True):
                if entry["type"] == "file":
                    with suppress(FileNotFoundError):
                        modified = self._files.modified(entry["name"])
                        found.append(File(Path(entry["name"]).name, entry["size"], modified))
        return found

    def delete(self, paths: Sequence[str]) -> None:
        for path in paths:
            with self._failing_to("delete from"), suppress(FileNotFoundError):
                self._files.rm_file(f"{self._root}/{path}")

    def _create(self, whole: str, content: bytes) -> None:
        self._files.pipe_file(whole, content)

    def _reason(self, error: Exception) -> str:
        """Never a library's own message, which may quote a password or a signed header."""
        return (
            os.strerror(error.errno) if isinstance(error, OSError) and error.errno else _kind(error)
        )

    @contextmanager
    def _failing_to(self, action: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # The libraries behind fsspec share no root.
            raise ServiceError(
                f"Cannot {action} the artifact store (see ASSAY_ARTIFACTS_URL or ASSAY_HOME): "
                f"{self._reason(error)}."
            ) from None


class Folder(Storage):
    """On a disk, or on NFS."""

    def renew(self, path: str, content: bytes) -> None:
        whole = Path(self._root, path)
        with suppress(OSError):
            if whole.stat().st_size == len(content):
                return os.utime(whole)
        return self.write(path, content)

    def _create(self, whole: str, content: bytes) -> None:
        with Path(whole).open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # Or a power loss could keep the name and lose the bytes.


class Bucket(Storage):
    """S3, or a server that speaks its protocol. An object appears whole or not at all."""

    def __init__(self, url: str) -> None:
        require("fleet", "An artifact store on S3")
        if "@" in url:
            raise ServiceError(
                "ASSAY_ARTIFACTS_URL must look like s3://bucket/prefix. "
                "Give credentials as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
            )
        super().__init__(url, skip_instance_cache=True)
        # s3fs retries twice over around botocore's retries: 125 time-outs for one read.
        self._files.retries = 1
        retries = {"mode": "standard", "total_max_attempts": _REQUEST_ATTEMPTS}
        self._files.config_kwargs = {"retries": retries} | self._files.config_kwargs

    def read(self, path: str) -> bytes | None:
        with self._failing_to("read"):
            try:
                # With more than one connection, s3fs would first ask for the size.
                return bytes(self._files.cat_file(f"{self._root}/{path}", max_concurrency=1))
            except FileNotFoundError as error:
                if self._reason(error) == "NoSuchBucket":
                    raise
                return None

    def write(self, path: str, content: bytes) -> None:
        # The time-out for silence starts only when all has been sent.
        seconds = _UPLOAD_SECONDS + len(content) / _SLOWEST_BYTES_A_SECOND
        with self._failing_to("write to"):
            self._files.pipe_file(f"{self._root}/{path}", content, timeout=seconds)

    def files(self, folder: str) -> list[File]:
        with self._failing_to("list"):
            found = self._files.find(self._root, prefix=f"{folder}/", detail=True)
        return [
            File(name.removeprefix(f"{self._root}/{folder}/"), entry["size"], entry["LastModified"])
            for name, entry in found.items()
            if not name.endswith("/")
        ]

    def delete(self, paths: Sequence[str]) -> None:
        bucket = self._files.split_path(self._root)[0]
        keys = ({"Key": self._files.split_path(f"{self._root}/{path}")[1]} for path in paths)
        with self._failing_to("delete from"):
            while batch := list(islice(keys, _DELETES_A_REQUEST)):
                # s3fs's own `rm` says nothing of the objects that the server refused to delete.
                answer = self._files.call_s3(
                    "delete_objects", Bucket=bucket, Delete={"Objects": batch, "Quiet": True}
                )
                if refused := answer.get("Errors"):
                    raise _RefusedError(refused[0])

    def _reason(self, error: Exception) -> str:
        """S3's name for the error, or else botocore's."""
        answer = getattr(error.__cause__ or error, "response", None)
        return str(answer["Error"].get("Code")) if isinstance(answer, dict) else _kind(error)


class _RefusedError(Exception):
    def __init__(self, refusal: dict[str, str]) -> None:
        self.response = {"Error": refusal}


def open_storage(url: str) -> Storage:
    kinds: dict[str | None, Callable[[str], Storage]] = {None: Folder, "file": Folder, "s3": Bucket}
    return kinds.get(fsspec.core.split_protocol(url)[0], Storage)(url)


def _kind(error: Exception) -> str:
    return type(error).__name__
