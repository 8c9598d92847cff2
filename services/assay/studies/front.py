"""What a study gives the commands and the API."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from assay.studies.preview import Preview
from assay_shared.artifacts import ArtifactStore
from assay_shared.ledger.tables import Run
from assay_shared.results import RESULTS, BaseResults
from assay_shared.settings import Settings
from assay_shared.suite import BaseSuite
from assay_shared.validation import Model
from assay_workers.report.table import Table

if TYPE_CHECKING:
    from assay.comparing.sides import Comparer
    from assay.sweeps.ranking import Sweeper


TEST_FIGURES = "delta ci_low ci_high p_value p_adjusted"
USAGE_FIGURES = "usage.tokens.input usage.tokens.output usage.cost_usd"


class Section(NamedTuple):
    """The fields that may be published of one list in results.json."""

    ids: str
    figures: str


class Front[SuiteKind: BaseSuite, PlanKind: Model, ResultsKind: BaseResults](ABC):
    results: type[ResultsKind]
    published: ClassVar[Mapping[str, Section]]
    """The allow-list for W&B."""
    products: tuple[str, ...] = ()
    """How the names begin of the files that only some of its runs write."""

    @abstractmethod
    def plan(
        self,
        suite: SuiteKind,
        folder: Path,
        settings: Settings,
        store: ArtifactStore,
        *,
        need_keys: bool,
    ) -> PlanKind:
        """A plan that will never be run needs no keys."""

    @abstractmethod
    def preview(
        self, suite: SuiteKind, plan: PlanKind, store: ArtifactStore, /, **common: Any
    ) -> Preview:
        """`common` holds the fields that every preview fills in alike."""

    @abstractmethod
    def show(self, results: ResultsKind) -> None:
        """In a terminal."""

    @abstractmethod
    def summary(self, results: ResultsKind) -> tuple[list[str], Table]:
        """The findings and the scores, for a notebook or a Python prompt."""

    @abstractmethod
    def render(self, results: ResultsKind) -> dict[str, bytes]:
        """The report's files, as far as they can be made without any row."""

    @abstractmethod
    def comparer(self) -> Comparer:
        """For `assay compare`. An InputError says what to do instead."""

    @abstractmethod
    def sweeper(self) -> Sweeper:
        """For `assay sweep`. Likewise."""

    def results_of(self, run: Run, store: ArtifactStore) -> ResultsKind:
        return self.results.model_validate_json(store.get(run.report[RESULTS]))

    def meets_gate(self, results: ResultsKind) -> bool:
        return True

    def files_to_fill_in(self, results: ResultsKind) -> Iterable[str]:
        return ()


def front(study: str) -> Front[Any, Any, Any]:
    """Each is imported when first needed, so that no run loads another study."""
    found: Front[Any, Any, Any] = import_module(f"assay.studies.{study}.front").FRONT
    return found
