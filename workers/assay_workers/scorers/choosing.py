"""From a suite's choice of scorer to one that means the same on any worker."""

import os
from pathlib import Path

from pydantic import JsonValue

from assay_shared.choice import Choice
from assay_shared.errors import SuiteError, under
from assay_shared.paths import expanded
from assay_shared.suite_file import SuiteFile
from assay_shared.validation import validate
from assay_workers.plugins import Plugin
from assay_workers.registry import SCORERS
from assay_workers.scorers.judge_options import JUDGE_OPTIONS, Protocol, Rubric

_FILES: dict[str, type[Rubric | Protocol]] = {"rubric": Rubric, "protocol": Protocol}


def resolve_scorer(choice: Choice) -> Plugin:
    if choice.steps is not None:
        raise SuiteError("A scorer is one function, so it has no `steps`.", "steps")
    [scorer] = SCORERS.resolve(choice)
    return scorer


def located(choice: Choice, folder: Path) -> Choice:
    """With a judge's files read in, and the full path of a model that is in a folder.

    `folder` is what the suite's paths are relative to. Call this before `resolve_scorer`.
    """
    if choice.steps:
        steps = []
        for place, step in enumerate(choice.steps):
            with under("steps", place):
                steps.append(located(step, folder))
        return choice.model_copy(update={"steps": steps})
    options: dict[str, JsonValue] = {}
    for key, given in choice.options.items():
        if isinstance(given, str):
            path = folder / expanded(given)
            with under(key):
                if key in _FILES and choice.name in JUDGE_OPTIONS:
                    options[key] = _read(path, key)
                elif key == "model" and choice.name in SCORERS.pins:
                    options[key] = _model(given, path)
    return choice.model_copy(update=options)


def _read(path: Path, key: str) -> JsonValue:
    kind = _FILES[key]
    needed = [f"`{name}:`" for name, field in kind.model_fields.items() if field.is_required()]
    file = SuiteFile.read(path, key, ", ".join(needed))
    with file.located():
        return validate(kind, file.content).model_dump()


def _model(given: str, path: Path) -> str:
    if given and os.path.isdir(path):  # noqa: PTH112 (it never raises)
        return str(path.resolve())
    if given.startswith((".", "/", "~")):
        raise SuiteError(f"There is no folder {str(path)!r:.200}. Give one, or a Hugging Face id.")
    return given
