"""How the parts of a fluency suite refer to each other."""

from collections.abc import Iterable, Sequence

from assay_shared.choice import Choice
from assay_shared.errors import SuiteError, under
from assay_shared.fluency.suite import Evaluator, FluencySuite, NamedBuilding
from assay_shared.fluency.workflows import ORIGINALS, Workflow, check_order
from assay_workers.studies.fluency.plan import MAX_LAYERS
from assay_workers.studies.names import refuse_repeats, require_known


def name_of(scorer: Choice) -> str:
    return scorer.shown_as or scorer.name


def check_names(suite: FluencySuite) -> None:
    with under("workflows"):
        check_order(suite.workflows)
        layers = layers_made(suite.workflows)
    refuse_repeats("corpus", [one.name for one in suite.corpus or ()])
    refuse_repeats("datasets", [one.name for one in suite.datasets])
    evaluators = [one.name for one in suite.evaluators]
    refuse_repeats("evaluators", evaluators, "Give each a `name`.")
    scorers = list(map(name_of, suite.scorers))
    refuse_repeats("scorers", scorers, "Tell them apart with `as`.", evaluators)
    # A baseline may also score the candidates, under the same name.
    others = [name_of(one) for one in suite.scorers if one not in suite.baselines]
    baselines = list(map(name_of, suite.baselines))
    refuse_repeats("baselines", baselines, "Tell them apart with `as`.", evaluators + others)

    methods = [one.method for one in suite.workflows]
    known: dict[str, tuple[str, Iterable[object]]] = {
        "methods": ("method", methods),
        "weights": ("method", methods),
        "runs": ("workflow", layers),
        "layers": ("layer", sorted(set().union(*layers.values()))),
        "scores": ("scorer", scorers),
    }
    for place, dataset in enumerate(suite.datasets):
        for key, (noun, names) in known.items():
            with under("datasets", place, key):
                for name in getattr(dataset, key) or ():
                    require_known(str(name), list(map(str, names)), noun)


def layers_made(workflows: Sequence[Workflow]) -> dict[str, set[int]]:
    layers = {ORIGINALS: {0}}
    for place, one in enumerate(workflows):
        layers[one.name] = {layer + 1 for parent in one.parents for layer in layers[parent]}
        if max(layers[one.name]) > MAX_LAYERS:
            problem = f"That makes a layer past the limit of {MAX_LAYERS}. Edit an earlier one."
            raise SuiteError(problem, place, "from")
    del layers[ORIGINALS]
    return layers


def dataset_for(evaluator: Evaluator, datasets: Sequence[NamedBuilding]) -> str:
    if evaluator.dataset:
        with under("dataset"):
            require_known(evaluator.dataset, [one.name for one in datasets], "dataset")
    needs_pairs = evaluator.objective == "pairwise"
    for one in datasets:
        if evaluator.dataset in (None, one.name) and (one.pairs != "none") == needs_pairs:
            if evaluator.target and evaluator.target not in one.scores:
                advice = f"List it under `scorers`, and in the `scores` of {one.name!r}."
                raise SuiteError(
                    f"There are no scores from {evaluator.target!r}. {advice}", "target"
                )
            return one.name
    example = "{name: pairs, pairs: original}" if needs_pairs else "{name: rows}"
    raise SuiteError(
        f"`objective: {evaluator.objective}` needs a dataset of "
        f"{'pairs' if needs_pairs else 'rows'}, such as `datasets: [{example}]`."
    )
