"""The errors that Assay raises on purpose. Each message names its remedy."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

Place = tuple[str | int, ...]
"""In a suite, such as `("cleaners", 1, "threshold")`."""


class AssayError(Exception):
    """The root of every error that is shown without a traceback."""


class InputError(AssayError):
    """A suite, a data file or a setting is wrong."""


class SuiteError(InputError):
    """Something is wrong at a place in a suite."""

    def __init__(self, problem: str, *place: str | int) -> None:
        super().__init__(problem)
        self.place = place

    def with_place(self) -> str:
        path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in self.place)
        return f"{path.lstrip('.')}: {self}" if path else str(self)


class PluginError(AssayError):
    """A step, a kind of defects or a probe broke its contract."""


class ServiceError(AssayError):
    """The broker, the database or the artifact store cannot be used."""


def describe(error: BaseException) -> str:
    """Assay's own messages stand alone; any other needs its type to make sense."""
    return str(error) if isinstance(error, AssayError) else f"{type(error).__name__}: {error}"


@contextmanager
def under(*place: str | int) -> Iterator[None]:
    """Say where in the suite the input errors of a block belong."""
    try:
        yield
    except SuiteError as error:
        error.place = (*place, *error.place)
        raise
    except InputError as error:
        raise SuiteError(str(error), *place) from None


def listed(items: Iterable[object], most: int = 10) -> str:
    """The first few, and how many more there are."""
    every = list(items)
    more = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(map(str, every[:most])) + more


def suggest(wrong: str, valid: Iterable[str]) -> str:
    """Point to the nearest valid spelling or, if none is near, to the choices."""
    by_folded = {name.casefold(): name for name in valid}
    if nearest := get_close_matches(wrong.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"Choose from: {', '.join(by_folded.values())}."
