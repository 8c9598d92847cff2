"""A judge's options. Its rubric says what to judge, and its protocol how to go about it."""

from functools import cache
from pathlib import Path
from string import Template
from typing import Annotated, Any, Self

import yaml
from pydantic import Field, field_validator, model_validator

from assay_shared.endpoint import Endpoint
from assay_shared.validation import UserModel, wrong_at

Words = Annotated[str, Field(min_length=1, max_length=10_000)]
Digit = Annotated[int, Field(ge=0, le=9)]
"""A rating is one token in every model, so that it has one probability."""
Samples = Annotated[int, Field(ge=1, le=100)]

_BLANKS = ("aspect", "criteria", "steps", "lowest", "highest")


class Rubric(UserModel):
    aspect: Words
    criteria: Words
    steps: Annotated[list[Words], Field(min_length=1, max_length=20)]
    lowest: Digit = 1
    highest: Digit = 5

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if self.highest <= self.lowest:
            raise wrong_at("highest", f"Give a rating above `lowest`, which is {self.lowest}.")
        return self

    @property
    def ratings(self) -> range:
        return range(self.lowest, self.highest + 1)


class Protocol(UserModel):
    instructions: Words
    answer_tokens: Annotated[int, Field(ge=16, le=100_000)] = 512

    @field_validator("instructions")
    @classmethod
    def _has_known_blanks(cls, instructions: str) -> str:
        template = Template(instructions)
        if not (template.is_valid() and set(template.get_identifiers()) <= set(_BLANKS)):
            known = ", ".join(f"${blank}" for blank in _BLANKS)
            raise ValueError(f"Only {known} are filled in. Write $$ for a dollar sign.")
        return instructions

    def filled_in(self, rubric: Rubric) -> str:
        steps = "\n".join(f"{number}. {step}" for number, step in enumerate(rubric.steps, 1))
        blanks = rubric.model_dump() | {"steps": steps, "criteria": rubric.criteria.strip()}
        return Template(self.instructions).substitute(blanks).strip()


@cache
def _shipped(name: str) -> Any:
    return yaml.safe_load((Path(__file__).parent / "prompts" / f"{name}.yaml").read_bytes())


class JudgeOptions(Endpoint):
    rubric: Rubric = Field(default_factory=lambda: Rubric(**_shipped("fluency")))
    protocol: Protocol
    samples: Samples


class GEvalOptions(JudgeOptions):
    protocol: Protocol = Field(default_factory=lambda: Protocol(**_shipped("g_eval")))
    samples: Samples = 5
    probabilities: bool = True


class DirectAssessmentOptions(JudgeOptions):
    protocol: Protocol = Field(default_factory=lambda: Protocol(**_shipped("direct_assessment")))
    samples: Samples = 1


JUDGE_OPTIONS: dict[str, type[JudgeOptions]] = {
    "g_eval": GEvalOptions,
    "direct_assessment": DirectAssessmentOptions,
}
