"""How a suite names a recipe of defects, a cleaner, a step or a probe."""

from typing import Annotated

from pydantic import ConfigDict, Field, JsonValue, StringConstraints

from assay_shared.validation import UserModel

# Names go into tables, task names and both databases, so they are short and on one line.
Name = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=r"^\P{C}*$")]


class Named(UserModel):
    """An entry that a suite may also give as its bare name."""

    bare_key = "name"

    name: Name


class Choice(Named):
    """A bare name, or a mapping with `name` and options. With `steps`, a suite's own recipe."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, JsonValue] = Field(init=False)

    shown_as: Name | None = Field(default=None, alias="as")
    steps: Annotated[list[Choice], Field(min_length=1)] | None = None

    @classmethod
    def of(cls, name: str, /, **options: JsonValue) -> Choice:
        return cls.model_validate({"name": name, **options})

    @property
    def options(self) -> dict[str, JsonValue]:
        return self.__pydantic_extra__
