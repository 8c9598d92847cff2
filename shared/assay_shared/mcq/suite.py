"""A suite with `study: mcq`. docs/mcq.md describes every key."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from assay_shared.choice import Name
from assay_shared.endpoint import Endpoint
from assay_shared.records.mcq import Mode
from assay_shared.suite import HUB_KEYS, BaseSuite, NamedData, OneOrMore, Seed
from assay_shared.validation import UserModel, wrong_at

MAX_QUESTIONS = 100_000
MAX_MODELS = 50

AnswerForm = Literal["letter", "text", "from_0", "from_1"]
Questions = Annotated[int, Field(ge=1, le=MAX_QUESTIONS)]


class QuestionSet(NamedData):
    """The user's own file if `file` is given; else a name from the catalog or the Hub."""

    file: str | None = None

    question: str | None = None
    options: OneOrMore[str] | None = None
    answer: str | None = None
    answer_is: AnswerForm | None = None

    text: OneOrMore[str] | None = None
    label: str | None = None
    single_label: bool = False
    classes: dict[str, Name] = Field(default_factory=dict)

    rubric: str | None = None

    sample: Questions | None = None

    @model_validator(mode="after")
    def _refuse_keys_that_would_be_ignored(self) -> Self:
        choices = "options answer answer_is"
        self._refuse_ignored(
            (self.file, HUB_KEYS, "is for the Hub, not for `file`"),
            (self.rubric, choices, "has no use beside `rubric`"),
            (self.names_labels, f"question rubric {choices}", "has no use in a labelled dataset"),
        )
        return self

    @property
    def names_labels(self) -> bool:
        return bool(self.text or self.label or self.single_label or self.classes)


class Candidate(Endpoint):
    """A model to be measured."""

    modes: OneOrMore[Literal["plain", "thinking"]] | None = None

    @model_validator(mode="after")
    def _modes_agree_with_thinking(self) -> Self:
        if self.modes and self.thinking is not None and not self.thinking:
            raise wrong_at("thinking", "Leave it out beside `modes`, or give an effort.")
        if self.modes and self.thinking and "thinking" not in self.modes:
            raise wrong_at("thinking", "It has no use unless `modes` lists thinking.")
        return self

    def endpoints(self) -> dict[Mode, Endpoint]:
        endpoint = Endpoint.model_validate(self.model_dump(exclude={"modes"}))
        if self.modes is None and self.thinking is None:
            return {"default": endpoint}
        settings: dict[Mode, object] = {"plain": False, "thinking": self.thinking or True}
        wanted = self.modes or ["thinking" if self.thinking else "plain"]
        return {
            mode: endpoint.model_copy(update={"thinking": thinking})
            for mode, thinking in settings.items()
            if mode in wanted
        }


class Reference(UserModel):
    """A score from elsewhere, to set beside the measured one."""

    dataset: Name
    model: Name
    mode: Mode | None = None
    score: float
    source: Name | None = None

    @model_validator(mode="after")
    def _is_a_fraction(self) -> Self:
        if not 0 <= self.score <= 1:
            raise wrong_at("score", f"Give a fraction, such as 0.615 for 61.5%, not {self.score}.")
        return self


class McqSuite(BaseSuite):
    study: Literal["mcq"]
    datasets: OneOrMore[QuestionSet]
    models: OneOrMore[Candidate]
    grader: Endpoint | None = None
    sample: Questions | None = None
    shuffle: bool = True
    seed: Seed = 1
    references: list[Reference] = Field(default_factory=list)

    @model_validator(mode="after")
    def _is_within_limits(self) -> Self:
        if len(self.models) > MAX_MODELS:
            raise wrong_at("models", f"There are {len(self.models):,}; the limit is {MAX_MODELS}.")
        return self
