"""How a suite asks for originals and candidates. docs/perturbations.md describes every key."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from assay_shared.choice import Name, Named
from assay_shared.endpoint import Endpoint
from assay_shared.errors import SuiteError, suggest
from assay_shared.suite import OneOrMore, Rows
from assay_shared.validation import UserModel, wrong_at

Method = Literal["rules_single", "rules_sampled", "model_single", "model_sampled"]
Severity = Literal["mild", "moderate", "severe"]
SpanKind = Literal["repeat_span", "delete_span", "shuffle_span"]
WordKind = Literal["break_agreement", "swap_inflection"]
RuleKind = Literal[SpanKind, WordKind]

ORIGINALS = "originals"
"""What `from` calls layer 0."""
MAX_PER_PARENT = 20


class Cutting(UserModel):
    """How a corpus's texts become originals."""

    sentences: Annotated[int, Field(ge=1, le=100)] | None = None
    """Cut each text into runs of one to this many sentences."""
    min_characters: Annotated[int, Field(ge=1, le=10_000)] = 1


class Workflow(Named):
    """One way of making candidates. Its name is their `run`, and by default their method too."""

    method: Method = Field(default_factory=lambda said: said.get("name"), validate_default=True)
    parents: OneOrMore[Name] = Field([ORIGINALS], alias="from")
    sample: Rows | None = None
    """Edit only this many of the parents."""
    per_parent: Annotated[int, Field(ge=1, le=MAX_PER_PARENT)] = 1
    kinds: OneOrMore[Name] | None = None
    severities: OneOrMore[Severity] = Field(list(get_args(Severity)))

    language: Name = "en"
    unimorph: str | None = None

    model: Endpoint | None = None
    catalogue: str | None = None

    @property
    def by_model(self) -> bool:
        return self.method.startswith("model")

    @property
    def is_sampled(self) -> bool:
        return self.method.endswith("sampled")

    @property
    def rule_kinds(self) -> list[str]:
        return self.kinds or list(get_args(RuleKind if self._can_inflect else SpanKind))

    @property
    def _can_inflect(self) -> bool:
        return self.language == "en" or self.unimorph is not None

    @model_validator(mode="after")
    def _keys_suit_the_method(self) -> Self:
        self._refuse_ignored(
            (self.by_model, "unimorph", "is for rule edits"),
            (self.by_model and self.language != "en", "language", "is for rule edits"),
            (not self.by_model, "model catalogue", "is for model_single and model_sampled"),
        )
        if self.name == ORIGINALS:
            raise wrong_at("name", f"{ORIGINALS!r} stands for layer 0. Choose another name.")
        if self.by_model and self.model is None:
            raise wrong_at("method", f"{self.method} needs a `model`.")
        for kind in [] if self.by_model else self.rule_kinds:
            if kind not in get_args(RuleKind):
                advice = suggest(kind, get_args(RuleKind))
                raise wrong_at("kinds", f"Unknown kind {kind!r}. {advice}")
            if kind in get_args(WordKind) and not self._can_inflect:
                raise wrong_at("kinds", f"{kind} needs a `unimorph` table for {self.language!r}.")
        return self


def check_order(workflows: Sequence[Workflow]) -> None:
    """Refuse a repeated name, and parents that no earlier workflow makes."""
    earlier = [ORIGINALS]
    for place, workflow in enumerate(workflows):
        if workflow.name in earlier:
            raise SuiteError(f"Two workflows are called {workflow.name!r}. Rename one.", place)
        for name in workflow.parents:
            if name not in earlier:
                problem = f"No earlier workflow is called {name!r}. {suggest(name, earlier)}"
                raise SuiteError(problem, place, "from")
        earlier.append(workflow.name)
