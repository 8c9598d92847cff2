"""The family of cleaners, in which a scorer with a limit is a step too."""

from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import Annotated, Self

from pydantic import Field, model_validator

from assay_shared.choice import Choice
from assay_shared.validation import UserModel
from assay_workers.plugins import Family, Origin, Plugin, signature_of


class Limits(UserModel):
    drop_below: float | None = None
    drop_worst: Annotated[float, Field(gt=0, lt=1)] | None = None

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if self.drop_below is None and self.drop_worst is None:
            raise ValueError(
                "A scorer is a step once it has a limit. In a suite, give it `drop_below`, a "
                "score, or `drop_worst`, a share of the rows such as 0.1."
            )
        return self


LIMITS = frozenset(Limits.model_fields)


def is_filter(step: Choice) -> bool:
    """Of a step that has been resolved, which spells out both limits."""
    return step.options.keys() >= LIMITS


@dataclass(frozen=True, kw_only=True)
class Cleaners(Family):
    scorers: Family

    def resolve(self, choice: Choice) -> list[Plugin]:
        if choice.steps is not None or not self._names_a_scorer(choice):
            return super().resolve(choice)

        from assay_workers.cleaners.filter import Filter

        return [Filter.of(self.scorers, choice)]

    def origin(self, name: str) -> Origin:
        return "built_in" if name in self.scorers.built_in else super().origin(name)

    def names(self) -> list[str]:
        return sorted({*super().names(), *self.scorers.names()})

    def _names_a_scorer(self, choice: Choice) -> bool:
        """An import path could be either: it is a scorer's if it is given a limit not its own."""
        match super().origin(choice.name):
            case "built_in":
                return False
            case "import_path":
                own = signature_of(self._load(choice.name)[0]).parameters
                return any(key in choice.options and key not in own for key in LIMITS)
        installed = entry_points(group=self.entry_point_group).names
        return choice.name in self.scorers.built_in or (
            choice.name not in installed and self.scorers.knows(choice.name)
        )
