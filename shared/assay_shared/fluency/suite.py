"""A suite with `study: fluency`. docs/fluency.md describes every key."""

import re
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self, get_args
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, model_validator

from assay_shared.choice import Choice, Name
from assay_shared.fluency.building import Building, SplitSizes
from assay_shared.fluency.evaluators import Training
from assay_shared.fluency.panels import Panels
from assay_shared.fluency.workflows import Cutting, Workflow
from assay_shared.suite import HUB_KEYS, BaseSuite, Device, Item, NamedData, OneOrMore, Rows, Seed
from assay_shared.validation import OrOne, wrong_at

Stage = Literal["assign", "perturb", "split", "score", "build", "train", "select", "evaluate"]

AtMost50 = Annotated[list[Item], Field(max_length=50), OrOne()]

_LIKE_A_FILE = re.compile(r"^[./~]|://|\.(txt|[ct]sv|jsonl?|parquet|arrow|xlsx|gz)$", re.IGNORECASE)
_NEED_A_CORPUS = ("cut", "workflows", "split", "scorers", "datasets", "evaluators")


class Corpus(NamedData):
    """The user's own file if `file` is given; else a name in ASSAY_DATA_DIR, or the Hub."""

    model_config = ConfigDict(json_schema_extra={"required": []})  # A file gives the name.

    file: str | None = None

    text: str | None = None
    doc: str | None = None
    sample: Rows | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_a_file(cls, given: Any) -> Any:
        """A file may stand alone, and gives its name. The rest of a URL may hold a key."""
        if isinstance(given, str) and _LIKE_A_FILE.search(given):
            given = {"file": given}
        if isinstance(given, dict) and isinstance(file := given.get("file"), str):
            return {"name": PurePosixPath(urlsplit(file).path).name or "corpus"} | given
        return given

    @model_validator(mode="after")
    def _refuse_keys_that_would_be_ignored(self) -> Self:
        self._refuse_ignored((self.file, HUB_KEYS, "is for the Hub, not for `file`"))
        return self


class NamedBuilding(Building):
    name: Name


class Evaluator(Training):
    name: Name = "evaluator"
    dataset: Name | None = None
    """By default, the first that suits its objective."""


class FluencySuite(BaseSuite):
    study: Literal["fluency"]
    corpus: OneOrMore[Corpus] | None = None
    cut: Cutting = Field(default_factory=Cutting)
    workflows: AtMost50[Workflow] = Field(["rules_single", "rules_sampled"], validate_default=True)
    split: SplitSizes = Field(default_factory=SplitSizes)
    scorers: AtMost50[Choice] = Field(default_factory=list)
    datasets: AtMost50[NamedBuilding] = Field(
        [{"name": "pairs", "pairs": "original"}], validate_default=True
    )
    evaluators: AtMost50[Evaluator] = Field(default_factory=lambda: [Evaluator()])
    baselines: AtMost50[Choice] = Field(default_factory=lambda: [Choice.of("perplexity")])
    panels: Panels = Field(default_factory=Panels)
    stop_after: Stage = "evaluate"
    seed: Seed = 1
    device: Device = "auto"

    def reaches(self, stage: Stage) -> bool:
        return get_args(Stage).index(stage) <= get_args(Stage).index(self.stop_after)

    @model_validator(mode="after")
    def _has_something_to_do(self) -> Self:
        if self.corpus is None:
            for key in filter(self.model_fields_set.__contains__, _NEED_A_CORPUS):
                advice = "To measure scorers that exist, list them as `baselines`."
                raise wrong_at(key, f"`{key}` needs a `corpus`. {advice}")
            if not self.reaches("select"):
                raise wrong_at("stop_after", f"The stage {self.stop_after} needs a `corpus`.")
            if "baselines" not in self.model_fields_set:
                raise ValueError("Give a `corpus` to train on, or `baselines` to measure.")
        elif not self.workflows:
            raise wrong_at("workflows", "List at least one, such as rules_single.")
        if self.reaches("select") and not (self.baselines or (self.corpus and self.evaluators)):
            raise wrong_at("baselines", "With no evaluator and no baseline, nothing is measured.")
        return self
