"""The sentences of a fluency report."""

from collections.abc import Iterator

from assay_shared.fluency.benchmark import HEADLINES, Difference, ScorerMetric
from assay_shared.fluency.results import FluencyResults
from assay_shared.records.fluency import PanelBenchmark, PanelName, Subject
from assay_shared.statistics.paired import ALPHA
from assay_workers.report.formats import percent, plural
from assay_workers.report.of_run import incomplete

METRICS: dict[ScorerMetric, str] = {
    "spearman": "Spearman",
    "kendall": "Kendall",
    "tie_aware_accuracy": "tie-aware accuracy",
    "strict_accuracy": "strict accuracy",
}
SUBJECTS: dict[Subject, str] = {
    "development": "development panel",
    "final": "final panel",
    "own": "built datasets' own splits",
    "candidates": "candidates",
}
_MANY_FAILED, _MANY_UNSCORED = 0.2, 0.01


def panels(results: FluencyResults) -> list[PanelName]:
    return list(dict.fromkeys(one.panel for one in results.benchmarks))


def caveat(results: FluencyResults, panel: PanelName) -> str:
    if panel == "own":
        return (
            "These rows were edited as the training rows were, so they favour an evaluator, and a "
            "scorer that is given the original. They say little about people's writing."
        )
    if not results.chosen:
        return ""
    if panel == "development":
        return "The checkpoint was chosen on this panel, so its figures here lean high."
    return "No choice was made on this panel."


def contests(results: FluencyResults, dataset: PanelBenchmark) -> list[Difference]:
    """In the headline metric: the evaluator's, or all of them if none was trained."""
    chosen = results.chosen
    return [
        one
        for one in dataset.differences
        if one.metric == HEADLINES[dataset.kind] and (not chosen or one.scorer == chosen.evaluator)
    ]


def finding(one: Difference) -> str:
    if one.p_adjusted >= ALPHA:
        return "inconclusive"
    return "better" if one.delta > 0 else "worse"


def findings(results: FluencyResults) -> Iterator[str]:
    if chosen := results.chosen:
        yield (
            f"Of {plural(len(results.checkpoints), 'checkpoint')}, {chosen.evaluator} at step "
            f"{chosen.step:,} of {chosen.steps:,} ranks first on the development panel."
        )
    elif results.workflows:
        made = plural(sum(one.candidates for one in results.workflows), "candidate")
        stopped = f" The suite stops after {results.method.stop_after}."
        is_early = results.method.stop_after != "evaluate"
        yield f"{plural(results.originals, 'original')} gave {made}.{stopped * is_early}"
    for panel in ("development", "final"):
        by_pair: dict[tuple[str, str], list[Difference]] = {}
        for dataset in results.benchmarks:
            if dataset.panel == panel and dataset.weight:
                for one in contests(results, dataset):
                    by_pair.setdefault((one.scorer, one.baseline), []).append(one)
        for (scorer, baseline), own in by_pair.items():
            ahead, said = sum(one.delta > 0 for one in own), list(map(finding, own))
            yield (
                f"On the {panel} panel, {scorer} is ahead of {baseline} on {ahead} of "
                f"{plural(len(own), 'dataset')}: clearly better on {said.count('better')}, and "
                f"clearly worse on {said.count('worse')}."
            )
    yield from _speeds(results)


def _speeds(results: FluencyResults) -> Iterator[str]:
    timed = [one for one in results.scoring if one.on == "development"]
    if results.chosen and timed and (speed := timed[0].texts_per_second):
        for other in timed[1:]:
            if other.texts_per_second and (other.device, other.texts) == (
                timed[0].device,
                timed[0].texts,
            ):
                yield (
                    f"On the development panel, {timed[0].scorer} scores "
                    f"{speed / other.texts_per_second:.1f} times as many texts a second as "
                    f"{other.scorer}."
                )


def alerts(results: FluencyResults) -> Iterator[str]:
    """What a reader must know before reading the figures."""
    yield from incomplete(results)
    if results.only_prepared:
        yield "A batch was only prepared, so the run ends there. Set `batch: true` to send it."
    if results.method.max_rows and results.benchmarks:
        yield f"This is a pilot: a dataset has at most {plural(results.method.max_rows, 'row')}."
    for workflow in results.workflows:
        if (failed := sum(workflow.failed.values())) > _MANY_FAILED * (workflow.assigned or 0):
            share = percent(failed / (workflow.assigned or failed), 0)
            mostly = next(iter(workflow.failed))
            yield f"In {workflow.name}, {share} of the edits failed, most often as {mostly}."
    for one in results.scoring:
        if (errors := sum(one.errors.values())) > _MANY_UNSCORED * one.texts:
            yield (
                f"On the {SUBJECTS[one.on]}, {one.scorer} has no score for {errors:,} of "
                f"{plural(one.texts, 'text')}, most often as {next(iter(one.errors))}."
            )
    for dataset in results.benchmarks:
        if not dataset.figures:
            yield (
                f"On the {SUBJECTS[dataset.panel]}, {dataset.dataset} has too few independent rows "
                "to be measured."
            )


def method(results: FluencyResults) -> Iterator[str]:
    if results.workflows:
        yield (
            "A candidate is an original, or an edit of another candidate, and its layer is the "
            "number of workflows that it has been through. Sources are split once, with duplicates "
            "and the parts of a document on one side, and candidates follow their source. The seed "
            f"is {results.method.seed}."
        )
    if results.benchmarks:
        yield (
            "A dataset of ratings is measured by rank correlation, and one of pairs by how often "
            "the better text scores higher; a tie counts a half, or nothing if strict. A text "
            "without a finite score counts against its scorer. Intervals are from a jackknife over "
            "clusters of rows that share a text or a group. They count the choice of rows as the "
            "source of error, and not the seed of training. A difference is called clear if it "
            "holds under Holm's correction over its dataset's comparisons."
        )
