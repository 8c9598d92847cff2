"""`compare_runs`, which the command, the API and the page all call."""

from collections.abc import Iterator

from assay.comparing.findings import Compared, Difference, Names, Terms
from assay.comparing.sides import Pair, Sides, match, narrowed
from assay.comparing.wording import METRICS, title
from assay.studies.front import front
from assay_shared.errors import InputError, listed
from assay_shared.ledger.runs import find
from assay_shared.results import GateResult
from assay_workers.execution.reporting import read_history
from assay_workers.execution.site import Site
from assay_workers.studies.study import History


def compare_runs(site: Site, a: str, b: str, terms: Terms) -> Compared:
    """Is run B better than run A? An InputError says why the two cannot be compared."""
    warnings: list[str] = []
    sides = Sides(_ended(site, a), _ended(site, b), site.store, warnings.append)
    study = sides.a.run.study
    if study != sides.b.run.study:
        raise InputError(f"Run A is of the study {study}, and run B of {sides.b.run.study}.")
    comparer = front(study).comparer()
    chosen = {}
    for side, history, own in (("A", sides.a, terms.only_a), ("B", sides.b, terms.only_b)):
        if not (scored := comparer.scored(history)):
            raise InputError(f"Run {history.run.id} has no scores to compare.")
        if history.run.status != "completed":
            warnings.append(f"Run {side} did not complete, so some of its scores may be missing.")
        chosen[side] = narrowed(scored, [*terms.only, *own], side)
    pairs = list(match(chosen["A"], chosen["B"]))
    if not pairs:
        raise InputError(
            f"Nothing in run A ({_titles(chosen['A'])}) matches anything in run B "
            f"({_titles(chosen['B'])}). Choose with --only-a and --only-b FIELD=NAME."
        )
    warnings += _renamings(pairs)
    unpaired = [
        f"Only run {side} has scores for {_titles(left)}."
        for side, paired in zip(chosen, zip(*pairs, strict=True), strict=True)
        if (left := [names for names in chosen[side] if names not in paired])
    ]
    mirrored = []
    # As when the run that `last` should mean was never started, or was imported and is older.
    if sides.a.run.id == sides.b.run.id and any(pair.a == pair.b for pair in pairs):
        mirrored = [f"A and B are both {sides.a.run.id}, so a score is compared with itself."]
    differences = comparer.differences(sides, pairs, terms.margin)

    gate = None
    if terms.require:
        # What a run failed to score may be missing from both, and then leaves no other trace.
        missing = [
            f"Run {history.run.id} did not complete. Try `assay resume`."
            for history in (sides.a, sides.b)
            if history.run.status != "completed"
        ]
        metric = terms.metric or comparer.gated_metric
        gate = _gate(terms.require, metric, differences, mirrored + unpaired + missing)
    return Compared(
        a=sides.a.run.id,
        b=sides.b.run.id,
        margin=terms.margin,
        differences=differences,
        warnings=list(dict.fromkeys(mirrored + warnings + unpaired)),
        gate=gate,
    )


def _ended(site: Site, name: str) -> History:
    with site.ledger.transaction() as ledger:
        run_id = find(ledger, name)
    history = read_history(site, run_id)
    if not history.run.status:
        raise InputError(f"Run {run_id} has not ended. `assay resume {run_id}` waits for it.")
    return history


def _titles(scored: list[Names]) -> str:
    return listed((title(names, names) for names in scored), most=5)


def _renamings(pairs: list[Pair]) -> Iterator[str]:
    for a, b in pairs:
        for field in a:
            if a[field] != b[field]:
                yield f"The {field} differs: {a[field]} in A is compared with {b[field]} in B."


def _gate(require: str, metric: str, found: list[Difference], missing: list[str]) -> GateResult:
    """It asks for evidence, so an inconclusive or missing verdict fails it."""
    gated = [one for one in found if one.metric in (metric, "rubric")]
    unmet = [
        f"{title(one.a, one.b)} is {one.verdict}."
        for one in gated
        if one.verdict not in ("helped", require)
    ]
    unmet += missing if gated else [f"These runs have no {METRICS[metric]}."]
    return GateResult(passed=not unmet, requirement=f"{require} on {METRICS[metric]}", unmet=unmet)
