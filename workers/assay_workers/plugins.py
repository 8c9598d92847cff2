"""From a name in a suite to a function with checked options.

A plug-in is a plain function. Its first parameter is its input, Assay fills the ones that its
family offers (such as `seed`), and the rest are its options.
"""

import inspect
import traceback
from annotationlib import Format
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from pathlib import Path
from pkgutil import resolve_name
from types import SimpleNamespace
from typing import Any, Literal, get_type_hints

from pydantic import ConfigDict, create_model

from assay_shared.choice import Choice
from assay_shared.errors import PluginError, SuiteError, describe, suggest, under
from assay_shared.extras import require
from assay_shared.validation import UserModel, validate

Origin = Literal["built_in", "entry_point", "import_path"]

DEVICE_PARAMETERS = frozenset({"device", "devices"})
"""A plug-in that takes one of these can use the gpu pool."""

_ANY_CLASS = ConfigDict(arbitrary_types_allowed=True)
_HOW_TO_NAME = "Name the function `step` of mine.py, here or beside the suite, as mine:step."


@dataclass(frozen=True)
class Plugin:
    choice: Choice
    function: Callable[..., Any]
    options: UserModel
    origin: Origin

    @property
    def name(self) -> str:
        return self.choice.name

    @property
    def package(self) -> str:
        return self.function.__module__.partition(".")[0]

    def __call__(self, *given: object, **offered: object) -> Any:
        """Call the function with its options, and with what it asks for of `offered`."""
        wanted = {name: value for name, value in offered.items() if self.takes(name)}
        with self.blamed():
            return self.function(*given, **wanted, **dict(self.options))

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """What another's code raises in this block is told with its name and its line."""
        try:
            yield
        except (Exception, SystemExit) as error:
            if self.origin == "built_in":
                raise
            raise PluginError(f"{self.name} raised {describe(error)}{self._line(error)}") from error

    def _line(self, error: BaseException) -> str:
        file = inspect.unwrap(self.function).__code__.co_filename
        own = [
            frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file
        ]
        return f" ({Path(file).name}, line {own[-1].lineno})" if own else ""

    def takes(self, parameter: str) -> bool:
        """Whether Assay is to fill this parameter."""
        return (
            parameter in signature_of(self.function).parameters
            and parameter not in self.choice.options
        )

    def needs(self, parameter: str) -> bool:
        """Built-in steps whose `embeddings` are optional use their device for nothing else."""
        idle = self.origin == "built_in" and self.choice.options.get("embeddings", "") is None
        return self.takes(parameter) and not (idle and parameter in DEVICE_PARAMETERS)


@dataclass(frozen=True)
class Family:
    """The plug-ins that can stand in one place of a suite. Paths are `module:function`."""

    noun: str
    entry_point_group: str
    built_in: Mapping[str, str]
    offered: frozenset[str]
    private: tuple[str, ...] = ()
    """What is offered to built-ins alone."""
    recipes: Mapping[str, str] = field(default_factory=dict)
    """Functions from options to a list of choices."""
    extras: Mapping[str, str] = field(default_factory=dict)
    """The extra that a built-in needs, by its name."""
    pins: Mapping[str, str] = field(default_factory=dict)
    """For a built-in that loads files: a function from its options to those that fix the files."""
    option_models: Mapping[str, type[UserModel]] = field(default_factory=dict)
    """For a built-in that takes its options as `**keywords`: what they are checked against."""
    preludes: Mapping[str, str] = field(default_factory=dict)
    """For a built-in that cannot stand alone: the recipe that runs first if it is named alone."""

    def resolve(self, choice: Choice) -> list[Plugin]:
        """The functions that a choice stands for, in order."""
        if choice.steps is not None:
            if choice.options:
                key = next(iter(choice.options))
                raise SuiteError(f"Move the option {key!r} to the step that takes it.", key)
            plugins = []
            for place, step in enumerate(choice.steps):
                with under("steps", place):
                    plugins += self.resolve(step)
            return plugins
        if choice.name in self.recipes:
            recipe = resolve_name(self.recipes[choice.name])
            steps = recipe(**dict(validate(options_model(recipe, self.offered), choice.options)))
            return [plugin for step in steps for plugin in self.resolve(step)]
        function, origin = self._load(choice.name)
        if choice.name in self.option_models:
            validate(self.option_models[choice.name], choice.options)
        # A plug-in may have an option of its own called `device`, and a suite that sets it.
        own = DEVICE_PARAMETERS.intersection(() if origin == "built_in" else choice.options)
        options = validate(options_model(function, self.offered - own, 1), choice.options)
        # Assay's own defaults are spelled out for the report. Others' need not survive JSON.
        spelled = options.model_dump(mode="json") if origin == "built_in" else choice.options
        plugin = Plugin(Choice.of(choice.name, **spelled), function, options, origin)
        if origin != "built_in" and (secret := next(filter(plugin.takes, self.private), None)):
            raise SuiteError(f"Only Assay's own controls may have the parameter {secret!r}.")
        return [plugin]

    def pin(self, choice: Choice) -> Choice:
        if choice.name not in self.pins:
            return choice
        fixed = resolve_name(self.pins[choice.name])(**choice.options)
        return Choice.of(choice.name, **(choice.options | fixed))

    def origin(self, name: str) -> Origin:
        if name in self.built_in or name in self.recipes:
            return "built_in"
        return "import_path" if ":" in name else "entry_point"

    def names(self) -> list[str]:
        installed = entry_points(group=self.entry_point_group).names
        return sorted({*self.built_in, *self.recipes, *installed})

    def knows(self, name: str) -> bool:
        return self.origin(name) != "entry_point" or name in self.names()

    def require_one_meaning(self, choice: Choice) -> None:
        """Or another function would run than the one that a plug-in's author gave that name."""
        for place, step in enumerate(choice.steps or ()):
            with under("steps", place):
                self.require_one_meaning(step)
        named = _installed(self.entry_point_group).select(name=choice.name)
        meanings = sorted({entry.value for entry in named})
        if self.origin(choice.name) == "built_in":
            meanings.append("Assay's own")
        if len(meanings) > 1 and choice.steps is None:
            raise SuiteError(
                f"The {self.noun} {choice.name!r} could be {' or '.join(meanings)}. "
                "Rename that entry point, or uninstall its package."
            )

    def _load(self, name: str) -> tuple[Callable[..., Any], Origin]:
        if not self.knows(name):
            advice = _HOW_TO_NAME if "." in name else suggest(name, self.names())
            raise SuiteError(f"Unknown {self.noun} {name!r}. {advice}")
        origin = self.origin(name)
        if name in self.extras:
            require(self.extras[name], f"The {self.noun} {name!r}")
        if origin == "built_in":
            return resolve_name(self.built_in[name]), origin
        path = name
        if origin == "entry_point":
            path = entry_points(group=self.entry_point_group)[name].value
        try:
            function = resolve_name(path)
        except (Exception, SystemExit) as error:  # Importing runs the plug-in's own code.
            advice = f" {_HOW_TO_NAME}" if _is_misnamed(path, error) else ""
            raise SuiteError(f"Cannot import {path}: {describe(error)}.{advice}") from None
        if not (inspect.isfunction(function) and signature_of(function).parameters):
            raise SuiteError(f"{path} must be a function, whose first parameter is its input.")
        return function, origin


@cache
def _installed(group: str) -> EntryPoints:
    return entry_points(group=group)


def _is_misnamed(path: str, error: BaseException) -> bool:
    """As opposed to lacking a library that it imports."""
    missing = isinstance(error, ModuleNotFoundError) and path.startswith(str(error.name))
    return missing or "/" in path


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """Its annotations may name what only a type checker imports."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


@cache
def options_model(
    function: Callable[..., Any], offered: frozenset[str], inputs: int = 0
) -> type[UserModel]:
    parameters = list(signature_of(function).parameters.values())[inputs:]
    options = [
        parameter
        for parameter in parameters
        if parameter.name not in offered and parameter.kind is not parameter.VAR_KEYWORD
    ]
    for option in options:
        if option.name in ("name", "steps") or option.name.startswith("_"):
            raise SuiteError(f"An option cannot be called {option.name!r}. Rename that parameter.")
    fields: dict[str, Any] = {
        option.name: (
            _type_of(option, function),
            ... if option.default is option.empty else option.default,
        )
        for option in options
    }
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
    config = _ANY_CLASS | ConfigDict(extra="allow" if takes_any else "forbid")
    return create_model(function.__name__, __base__=UserModel, __config__=config, **fields)


def _type_of(option: inspect.Parameter, function: Callable[..., Any]) -> Any:
    """A type that only a type checker can read is not checked."""
    if option.annotation is option.empty:
        return Any
    alone = SimpleNamespace(__annotations__={"type": option.annotation})
    try:
        names = inspect.unwrap(function).__globals__
        kind = get_type_hints(alone, names, include_extras=True)["type"]
        # The names in a `type` statement are looked up only when a model is built with it.
        create_model("Alone", __config__=_ANY_CLASS, value=kind).model_rebuild()
    except NameError, TypeError:
        return Any
    return kind
