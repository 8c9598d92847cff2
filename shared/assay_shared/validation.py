"""Validation by pydantic, with errors in words that a user can act on."""

from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails, PydanticCustomError

from assay_shared.errors import SuiteError, suggest


class Model(BaseModel):
    """The base of Assay's data classes: frozen, finite, and closed to unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class UserModel(Model):
    """A model that people type, so an unknown key is answered with the nearest known one."""

    model_config = ConfigDict(serialize_by_alias=True, coerce_numbers_to_str=True)

    bare_key: ClassVar[str | None] = None
    """The key whose value may be given alone, in place of the whole mapping."""

    @model_validator(mode="before")
    @classmethod
    def _from_known_keys(cls, given: Any) -> Any:
        if cls.bare_key and isinstance(given, str | bool):
            return {cls.bare_key: given}
        if isinstance(given, Mapping) and cls.model_config.get("extra") == "forbid":
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in given:
                if key not in known:
                    advice = suggest(str(key), known) if known else "It takes no options."
                    raise wrong_at(str(key), f"Unknown key {key!r}. {advice}")
        return given

    def _refuse_ignored(self, *rules: tuple[object, str, str]) -> None:
        """A rule is a condition, the keys that then have no effect, and what to say of one."""
        for applies, keys, problem in rules:
            for key in keys.split():
                if applies and getattr(self, key):
                    raise wrong_at(key, f"`{key}` {problem}.")


class OrOne:
    """Marks a list whose only item may be given alone."""

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> Any:
        listed = BeforeValidator(lambda given: given if isinstance(given, list) else [given])
        return listed.__get_pydantic_core_schema__(source, handler)

    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> Any:
        several = handler(schema)
        return {"anyOf": [several["items"], several]}


def wrong_at(key: str, problem: str) -> PydanticCustomError:
    """An error for a model's validator to raise about one of its keys."""
    return PydanticCustomError("wrong_key", "{problem}", {"key": key, "problem": problem})


def validate[Validated: BaseModel](model: type[Validated], given: object) -> Validated:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise _explain(error.errors()[0]) from None


def _explain(error: ErrorDetails) -> SuiteError:
    place, value, context = error["loc"], error["input"], error.get("ctx", {})
    match error["type"]:
        case "wrong_key":
            return SuiteError(error["msg"], *place, context["key"])
        case "value_error":
            return SuiteError(str(context["error"]), *place)
        case "missing":
            return SuiteError(f"The key {place[-1]!r} is missing.", *place[:-1])
        case "literal_error":
            choices = [
                part.strip(" '") for part in context["expected"].replace(" or ", ",").split(",")
            ]
            return SuiteError(f"Unknown value {value!r}. {suggest(str(value), choices)}", *place)
        case "too_short" if context["min_length"] == 1:
            return SuiteError("It is empty. Give at least one.", *place)
        case "model_type" | "dict_type":
            return SuiteError(f"Expected keys with values, not {value!r:.80}.", *place)
    return SuiteError(f"{error['msg']}, not {value!r:.80}.", *place)
