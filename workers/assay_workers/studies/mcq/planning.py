"""From an mcq suite to a plan. Whatever is wrong with it is found here, before a run exists."""

from collections.abc import Iterator
from pathlib import Path

from assay_shared.artifacts import ArtifactStore
from assay_shared.endpoint import Endpoint
from assay_shared.errors import Place, SuiteError, under
from assay_shared.mcq.suite import McqSuite, QuestionSet, Reference
from assay_shared.settings import Settings
from assay_workers.data.hub import hub_origin
from assay_workers.language_models.client import require_ready
from assay_workers.questions.reading import draw, hub_dataset, read_here
from assay_workers.studies.mcq.plan import McqPlan, PlannedEntry, PlannedQuestions
from assay_workers.studies.mcq.prepare import PrepareQuestions, store_questions
from assay_workers.studies.names import refuse_repeats, require_known


def make_plan(
    suite: McqSuite,
    folder: Path,
    settings: Settings,
    store: ArtifactStore,
    *,
    need_keys: bool = True,
) -> McqPlan:
    refuse_repeats("datasets", [one.name for one in suite.datasets])
    refuse_repeats("models", [one.name for one in suite.models], "Tell them apart with `as`.")
    _check_grader(suite)
    for place, endpoint in _endpoints(suite):
        with under(*place):
            require_ready(endpoint, suite.budget_usd, need_key=need_keys)
    references = []
    for number, reference in enumerate(suite.references):
        with under("references", number):
            references.append(_resolve(reference, suite))
    datasets = {}
    for number, spec in enumerate(suite.datasets):
        with under("datasets", number):
            datasets[spec.name] = _plan_questions(spec, suite, folder, settings, store)
    return McqPlan(
        datasets=datasets,
        entries=[
            PlannedEntry(mode=mode, endpoint=endpoint)
            for model in suite.models
            for mode, endpoint in model.endpoints().items()
        ],
        grader=suite.grader,
        references=references,
        seed=suite.seed,
        shuffle=suite.shuffle,
    )


def _endpoints(suite: McqSuite) -> Iterator[tuple[Place, Endpoint]]:
    yield from ((("models", number), model) for number, model in enumerate(suite.models))
    if suite.grader:
        yield ("grader",), suite.grader


def _check_grader(suite: McqSuite) -> None:
    graded = [number for number, spec in enumerate(suite.datasets) if spec.rubric]
    if graded and not suite.grader:
        problem = "A rubric needs a model to grade by it. Name one as `grader`."
        raise SuiteError(problem, "datasets", graded[0], "rubric")
    if suite.grader and not graded:
        raise SuiteError("No dataset names a `rubric` column to grade by.", "grader")
    if suite.grader and suite.grader.batch:
        raise SuiteError("A grader is asked directly. Leave `batch` out.", "grader", "batch")


def _resolve(reference: Reference, suite: McqSuite) -> Reference:
    require_known(reference.dataset, [one.name for one in suite.datasets], "dataset", "dataset")
    models = {model.name: model for model in suite.models}
    require_known(reference.model, models, "model", "model")
    modes = list(models[reference.model].endpoints())
    if reference.mode is None and len(modes) > 1:
        raise SuiteError(f"Say which `mode` the score is for: {' or '.join(modes)}.")
    require_known(reference.mode or modes[0], modes, "mode", "mode")
    return reference.model_copy(update={"mode": reference.mode or modes[0]})


def _plan_questions(
    spec: QuestionSet, suite: McqSuite, folder: Path, settings: Settings, store: ArtifactStore
) -> PlannedQuestions:
    spec = spec.model_copy(update={"sample": spec.sample or suite.sample})
    tables = read_here(spec, folder, settings.data_dir)
    drawn = tables and draw(tables, spec, suite.seed, shuffle=suite.shuffle)
    prepare = PrepareQuestions(
        serves=[spec.name],
        source=store_questions(drawn, store) if drawn else spec,
        seed=suite.seed,
        shuffle=suite.shuffle,
    )
    origin = tables.train.name if tables else hub_origin(hub_dataset(spec))
    return PlannedQuestions(origin=origin, prepare=prepare)
