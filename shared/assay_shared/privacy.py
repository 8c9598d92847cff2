"""The options of the steps that anonymize. docs/privacy.md describes every key."""

from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, Field, model_validator

from assay_shared.choice import Choice
from assay_shared.endpoint import Endpoint, VariableName
from assay_shared.suite import OneOrMore
from assay_shared.validation import UserModel, wrong_at

DEFAULT_MODEL = "dslim/bert-base-NER"
DEFAULT_THRESHOLD = 0.5
USUAL_SECRET = "ASSAY_HASH_SECRET"


def _is_asked(endpoint: Endpoint) -> Endpoint:
    if endpoint.batch == "prepare":
        raise wrong_at("batch", "`prepare` would write personal data to the output folder.")
    return endpoint


def _is_no_language_model(model: str) -> str:
    if ":" in model or not model:
        raise ValueError(
            "Give a token-classification model's Hugging Face id or folder, or null for patterns "
            "alone. A language model goes in `validator`, `judge` or `rewriter`."
        )
    return model


LanguageModel = Annotated[Endpoint, AfterValidator(_is_asked)]
Label = Annotated[str, Field(pattern=r"^[\w-]{1,40}$"), AfterValidator(str.lower)]


class Anonymizer(UserModel):
    """What to find, which every strategy shares."""

    strategy: ClassVar[str]
    hides_values: ClassVar[bool] = True

    model: Annotated[str, AfterValidator(_is_no_language_model)] | None = DEFAULT_MODEL
    """A token-classification model. With none, patterns alone are used."""
    revision: str = "main"
    entities: OneOrMore[Label] | None = None
    threshold: Annotated[float, Field(gt=0, le=1)] = DEFAULT_THRESHOLD
    validator: LanguageModel | None = None
    evaluate: bool = False
    judge: LanguageModel | None = None

    def language_models(self) -> dict[str, Endpoint]:
        """By the option that names each."""
        return {key: value for key, value in self if isinstance(value, Endpoint)}

    @property
    def evaluator(self) -> Endpoint | None:
        """The judge, or else the model that is shown the original texts anyway."""
        return (self.judge or self.validator) if self.evaluate else None

    def without_evaluation(self) -> Self:
        return self.model_copy(update={"evaluate": False, "judge": None})

    @model_validator(mode="after")
    def _evaluates_with_a_judge(self) -> Self:
        self._refuse_ignored((not self.evaluate, "judge", "needs `evaluate: true`"))
        if self.evaluate and not self.evaluator:
            raise wrong_at("evaluate", 'Name the model that evaluates: judge: "PROVIDER:MODEL".')
        return self


class Redact(Anonymizer):
    strategy = "redact"


class Annotate(Anonymizer):
    strategy = "annotate"
    hides_values = False


class Hash(Anonymizer):
    strategy = "hash"

    secret_env: VariableName = USUAL_SECRET
    digest_length: Annotated[int, Field(ge=4, le=64)] = 12


class Substitute(Anonymizer):
    strategy = "substitute"


class Rewrite(Anonymizer):
    strategy = "rewrite"

    rewriter: LanguageModel
    risk_tolerance: Annotated[float, Field(ge=0, le=100)] = 0
    repairs: Annotated[int, Field(ge=0, le=10)] = 2

    @model_validator(mode="before")
    @classmethod
    def _needs_a_rewriter(cls, given: Any) -> Any:
        if isinstance(given, dict) and "rewriter" not in given:
            raise ValueError(
                "rewrite needs a language model. In a suite, write {name: rewrite, rewriter: "
                '"PROVIDER:MODEL"}; for `assay clean`, --set rewriter=PROVIDER:MODEL.'
            )
        return given


ANONYMIZERS: dict[str, type[Anonymizer]] = {
    kind.strategy: kind for kind in (Redact, Annotate, Hash, Substitute, Rewrite)
}


def options_of(step: Choice) -> Anonymizer:
    return ANONYMIZERS[step.name].model_validate(step.options)
