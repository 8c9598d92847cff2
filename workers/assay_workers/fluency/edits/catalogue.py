"""The kinds of edit that a language model can be asked for."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, RootModel

from assay_shared.choice import Name
from assay_shared.errors import SuiteError, suggest
from assay_shared.suite_file import SuiteFile
from assay_shared.validation import validate

Catalogue = dict[str, dict[str, str]]
"""By aspect and then by kind, what the model is told to do."""

_SHIPPED = Path(__file__).with_name("catalogue.yaml")

_Instruction = Annotated[str, Field(min_length=1, max_length=2_000)]
_Aspect = Annotated[dict[Name, _Instruction], Field(min_length=1)]


class _File(RootModel[Annotated[dict[Name, _Aspect], Field(min_length=1)]]):
    pass


def read_catalogue(path: Path | None = None) -> Catalogue:
    """A suite's own, or the one that comes with Assay."""
    file = SuiteFile.read(path or _SHIPPED, "catalogue", "aspects, each with its kinds")
    with file.located():
        catalogue = validate(_File, file.content).root
        seen = set(catalogue)
        for aspect, kinds in catalogue.items():
            for kind in kinds:
                if kind in seen:
                    raise SuiteError(f"The name {kind!r} is used twice. Rename one.", aspect, kind)
                seen.add(kind)
    return catalogue


def instructions_by_kind(catalogue: Catalogue) -> dict[str, str]:
    return {kind: told for kinds in catalogue.values() for kind, told in kinds.items()}


def chosen_kinds(catalogue: Catalogue, names: list[str] | None) -> list[str]:
    """The kinds that a workflow's `kinds` stands for. An aspect stands for all of its own."""
    every = instructions_by_kind(catalogue)
    chosen: set[str] = set()
    for name in names or catalogue:
        if name not in catalogue and name not in every:
            advice = suggest(name, [*catalogue, *every])
            raise SuiteError(f"The catalogue has no kind {name!r}. {advice}", "kinds")
        chosen.update(catalogue.get(name, [name]))
    return sorted(chosen)
