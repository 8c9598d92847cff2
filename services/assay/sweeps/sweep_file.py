"""A sweep's file, and the settings that it stands for. docs/sweeps.md describes every key."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations, product
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, JsonValue, field_validator

from assay.studies.front import front
from assay.sweeps.paths import places, with_values
from assay_shared.choice import Name
from assay_shared.errors import Place, SuiteError, under
from assay_shared.hashing import digest
from assay_shared.suite import BaseSuite, Metric
from assay_shared.suite_file import SuiteFile, parse_suite
from assay_shared.validation import UserModel, validate

MAX_SETTINGS = 100

_FIXED = ("suite", "study", "tags", "wandb", "margin")


def _as_json(given: Any) -> Any:
    try:
        return json.loads(json.dumps(given, allow_nan=False))
    except TypeError, ValueError:
        raise ValueError("Give a finite number, text, a list, or keys with values.") from None


def _distinct(values: list[Any]) -> list[Any]:
    if len(set(map(digest, values))) < len(values):
        raise ValueError("A value is listed twice. List it once.")
    return values


_Values = Annotated[
    list[Annotated[Any, AfterValidator(_as_json)]], Field(min_length=1), AfterValidator(_distinct)
]


class _Sweep(UserModel):
    sweep: Name
    base: Any
    parameters: Annotated[dict[Name, _Values], Field(min_length=1)]
    metric: Metric | None = None

    @field_validator("base")
    @classmethod
    def _is_a_suite(cls, given: Any) -> Any:
        if not isinstance(given, str | dict):
            raise ValueError("Give the path of a suite's file, or a suite's keys.")
        return given


@dataclass(frozen=True)
class Setting:
    number: int
    values: dict[str, JsonValue]
    """By path."""

    @property
    def id(self) -> str:
        """It stays the same when values are added to the sweep, or put in another order."""
        return digest(self.values)[:10]


class SweepFile:
    def __init__(self, path: Path) -> None:
        self._file = SuiteFile.read(path, "sweep", "`sweep:`, `base:` and `parameters:`")
        with self._file.located():
            if isinstance(self._file.content, dict) and "suite" in self._file.content:
                raise SuiteError("This is a suite. Name it as the `base:` of a sweep.", "suite")
            sweep = validate(_Sweep, self._file.content)
            self.name, self.parameters = sweep.sweep, sweep.parameters
            self._base_file: SuiteFile | None = None
            self.base = self._read_base(sweep.base)
            with under("base"):
                self.sweeper = front(self.base.study).sweeper()
            if sweep.metric and len(self.sweeper.metrics) == 1:
                raise SuiteError("Only a cleaning suite has a choice of metrics.", "metric")
            self.metric = sweep.metric or self.sweeper.metrics[0]
            with under("parameters"):
                self._places = {name: self._selected_by(name) for name in self.parameters}
                self._require_apart()
                self.settings = self._product()

    @property
    def folder(self) -> Path:
        """What the base suite's paths are relative to."""
        return (self._base_file or self._file).path.parent

    @contextmanager
    def suite(self, setting: Setting) -> Iterator[BaseSuite]:
        """A setting's suite. Errors, in the block too, get the line of the value at fault."""
        changes = {at: value for path, value in setting.values.items() for at in self._places[path]}
        tags = {path: as_tag(value) for path, value in setting.values.items()}
        tags = self.base.tags | {"sweep": self.name, "setting": setting.id} | tags
        try:
            yield parse_suite(with_values(self.base, changes) | {"tags": tags})
        except SuiteError as error:
            with self._file.located():
                for path, value in setting.values.items():
                    if any(_is_within(error.place, at) for at in self._places[path]):
                        place = list(map(digest, self.parameters[path])).index(digest(value))
                        raise SuiteError(error.with_place(), "parameters", path, place) from None
                with self._in_base():
                    raise SuiteError(f"{error} (Setting {setting.number}.)", *error.place) from None

    def _read_base(self, base: str | dict[str, Any]) -> BaseSuite:
        if isinstance(base, str):
            with under("base"):
                self._base_file = SuiteFile.read(self.folder / base)
            content = self._base_file.content
        else:
            content = {"suite": self.name} | base
        with self._in_base():
            return parse_suite(content)

    @contextmanager
    def _in_base(self) -> Iterator[None]:
        with self._base_file.located() if self._base_file else under("base"):
            yield

    def _selected_by(self, path: str) -> list[Place]:
        with under(path):
            if (key := path.partition(".")[0]) in _FIXED:
                raise SuiteError(f"`{key}` is the same for every setting. Set it in the base.")
            return places(self.base, path)

    def _require_apart(self) -> None:
        for (first, ours), (second, theirs) in combinations(self._places.items(), 2):
            if any(_is_within(a, b) or _is_within(b, a) for a, b in product(ours, theirs)):
                raise SuiteError(f"{first} sets this too. Keep one of them.", second)

    def _product(self) -> list[Setting]:
        if (count := math.prod(map(len, self.parameters.values()))) > MAX_SETTINGS:
            raise SuiteError(
                f"That is {count:,} settings; the limit is {MAX_SETTINGS}. Try fewer values."
            )
        return [
            Setting(number, dict(zip(self.parameters, values, strict=True)))
            for number, values in enumerate(product(*self.parameters.values()), 1)
        ]


def as_tag(value: JsonValue) -> str | bool | int | float:
    if isinstance(value, str | bool | int | float):
        return value
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def _is_within(place: Place, outer: Place) -> bool:
    return place[: len(outer)] == outer
