"""Bytes to and from a path or an fsspec URL, and errors that name it without its secrets."""

import io
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path, PurePosixPath
from typing import Any

from isal import igzip, isal_zlib

from assay_shared.errors import InputError, SuiteError
from assay_shared.paths import expanded, resolved
from assay_workers.files import limits

IS_PERSONAL = ContextVar("is_personal", default=False)
"""Whether this is inside `unquoted`."""


class QuotingError(SuiteError):
    """Its message quotes the file. `unquoted` does not, for a file that holds personal data."""

    def __init__(self, message: str, unquoted: str) -> None:
        super().__init__(message)
        self.unquoted = unquoted

    @classmethod
    def of(cls, before: str, quote: str, place: str, after: str) -> QuotingError:
        return cls(before + quote + after, before + place + after)


@contextmanager
def unquoted() -> Iterator[None]:
    """For a block that reads personal data."""
    before = IS_PERSONAL.set(True)
    try:
        yield
    except QuotingError as error:
        raise SuiteError(error.unquoted, *error.place) from None
    finally:
        IS_PERSONAL.reset(before)


def shown(location: str) -> str:
    """The location without the user, password and query that a URL may hold."""
    if "://" not in location or location.startswith("file://"):
        return location
    return re.sub(r"\?.*", "", re.sub(r"://([^/]*:[^?]*|[^/]*)@", "://", location))


def ending(location: str) -> str:
    """The ending that names the format, such as `.csv` for `Tickets.CSV.gz`."""
    return PurePosixPath(shown(location).lower().removesuffix(".gz")).suffix


def names_gzip(location: str) -> bool:
    return shown(location).lower().endswith(".gz")


@contextmanager
def naming(location: str) -> Iterator[None]:
    """Begin the input errors of a block with the file that they are about."""
    try:
        yield
    except QuotingError as error:
        name = shown(location)
        raise QuotingError(f"{name}: {error}", f"{name}: {error.unquoted}") from None
    except InputError as error:
        raise InputError(f"{shown(location)}: {error}") from None


def exists(location: str) -> bool:
    with _opened(location) as (store, path):
        return bool(store.exists(path))


def is_folder(location: str) -> bool:
    if location.startswith(("http://", "https://")):
        return False  # fsspec calls every page that it can fetch a folder.
    with _opened(location) as (store, path):
        return bool(store.isdir(path))


def load(location: str) -> bytes:
    """A file's content, unpacked if it is gzip, whatever its name."""
    with _opened(location) as (store, path):
        limits.check_bytes(store.size(path) or 0, limits.MAX_BYTES)
        data: bytes = store.cat_file(path)
    return _unpacked(data) if data.startswith(b"\x1f\x8b") else data


def save(data: bytes, location: str, *, private: bool = False) -> None:
    """Readers see the old file or the whole new one, never a part."""
    if names_gzip(location):
        data = igzip.compress(data, mtime=0)
    with _opened(location) as (store, path):
        if "file" in store.protocol:
            try:
                _replace(resolved(path), data, private)
            except OSError as error:
                raise InputError(
                    f"It cannot be written ({error.strerror}). Choose another place."
                ) from None
            return
        with store.open(path, "wb", autocommit=False) as upload:
            upload.write(data)
        upload.commit()


def _replace(path: Path, data: bytes, private: bool) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.touch(0o600 if private else 0o666)
        with draft.open("wb") as file:
            if path.exists() and not private:
                draft.chmod(path.stat().st_mode)  # A private file stays private.
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _opened(location: str) -> Iterator[tuple[Any, str]]:
    """The file system and the path in it. Drivers' own messages may quote secrets."""
    import fsspec

    try:
        if "://" not in location:
            yield fsspec.filesystem("file"), str(expanded(location).absolute())
            return
        scheme = re.split(r"::|://", location)[0]
        if scheme not in {*fsspec.available_protocols(), *fsspec.registry}:
            raise InputError("No kind of URL starts like that. Use a path, https:// or s3://.")
        yield fsspec.url_to_fs(location)
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError("There is no such file. Check its name and its folder.") from None
    except ImportError as error:
        raise InputError(f"This kind of URL needs a driver. {error}") from None
    except Exception as error:  # Each driver has its own.
        number = getattr(error, "errno", None)
        cause = os.strerror(number) if isinstance(number, int) else type(error).__name__
        raise InputError(
            f"It cannot be used ({cause}). Check the location and your access to it."
        ) from None


def _unpacked(packed: bytes) -> bytes:
    limit = limits.unpacked_limit(len(packed))
    try:
        data = igzip.GzipFile(fileobj=io.BytesIO(packed)).read(limit + 1)  # type: ignore[no-untyped-call]
    except OSError, EOFError, isal_zlib.IsalError:  # type: ignore[misc]
        raise InputError("Its gzip data is damaged or cut short. Copy or pack it again.") from None
    limits.check_bytes(len(data), limit)
    return data
