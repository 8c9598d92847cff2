"""Deleting runs, and the artifacts that no other run needs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from assay_shared.artifacts import SHELVES
from assay_shared.errors import InputError, listed
from assay_shared.ledger.retention import RunEntry, all_runs, delete_run, texts
from assay_shared.links import Links, hashes_in
from assay_shared.storage import File
from assay_workers.execution.site import Site

GRACE = timedelta(hours=1)
"""Newer files are spared: a coordinator stores its inputs before its run is in the ledger."""

_ALL_MARKED = "pruned"  # A mark that is no run's. It says that no run lacks one.


@dataclass(frozen=True)
class Retention:
    """Which runs go. By default, none."""

    older_than: timedelta | None = None
    keep_last: int | None = None
    runs: Collection[str] = ()

    def doomed(self, newest_first: Sequence[RunEntry], now: datetime) -> set[str]:
        if self.older_than is None and self.keep_last is None:
            return set(self.runs)
        return set(self.runs) | {
            run.id
            for run in newest_first[self.keep_last or 0 :]
            if self.older_than is None or now - run.created_at > self.older_than
        }


@dataclass(frozen=True)
class Pruning:
    """What would be deleted, as things stood when it was worked out."""

    kept_runs: set[str]
    doomed_runs: set[str]
    kept: list[File]
    spared: list[File]
    """No kept run needs them, but they are recent, or a recent result points to them."""
    doomed: list[File]


def plan_pruning(site: Site, retention: Retention) -> Pruning:
    with site.ledger.transaction() as ledger:
        runs = all_runs(ledger)
        _require_ended(runs)
        doomed_runs = retention.doomed(runs, ledger.now)
        hashes = hashes_in(texts(ledger, without_runs=doomed_runs))
    run_ids, marks = {run.id for run in runs}, site.store.marks()
    if unknown := doomed_runs - run_ids - marks:
        raise InputError(
            f"There is no run {listed(sorted(unknown))}. Give a whole id, as `assay runs` lists it."
        )
    _require_own(marks - run_ids - doomed_runs - {_ALL_MARKED})

    files = {file.name: file for shelf in SHELVES for file in site.store.files(shelf)}
    if files and not marks:
        _require_related(site, hashes_in(files))
    recent = {name for name, file in files.items() if _is_recent(file)}
    links = Links(site.store, files)
    kept, staying = links.needed(hashes), links.needed(hashes | hashes_in(recent)) | recent
    return Pruning(
        kept_runs=run_ids - doomed_runs,
        doomed_runs=doomed_runs,
        kept=[files[name] for name in kept],
        spared=[files[name] for name in staying - kept],
        doomed=[file for name, file in files.items() if name not in staying],
    )


def prune(site: Site, pruning: Pruning) -> list[File]:
    """Returns the files that it deleted. Stopped at any point, it leaves nothing that dangles."""
    _require_unchanged(site, pruning)
    for run_id in [*pruning.kept_runs - site.store.marks(), _ALL_MARKED]:
        site.store.mark(run_id)
    site.store.unmark(pruning.doomed_runs)
    for run_id in pruning.doomed_runs:
        with site.ledger.transaction() as ledger:
            delete_run(ledger, run_id)
    names = {file.name for file in pruning.doomed}
    results = {name for name in names if name.endswith(".json")}
    deleted = _delete(site, results)
    # A run that began just now may have reused one of those results, and so need its artifacts.
    _require_unchanged(site, pruning)
    return deleted + _delete(site, names - results)


def _delete(site: Site, names: set[str]) -> list[File]:
    """Each shelf is looked at again, since storing a file anew makes it recent."""
    deleted = []
    for shelf in sorted({name[:2] for name in names}):
        old = [one for one in site.store.files(shelf) if one.name in names and not _is_recent(one)]
        site.store.delete(file.name for file in old)
        deleted += old
    return deleted


def _is_recent(file: File) -> bool:
    return datetime.now(UTC) - file.modified < GRACE


def _require_ended(runs: Sequence[RunEntry]) -> None:
    if going := [run.id for run in runs if not run.ended]:
        raise InputError(
            f"Cannot prune while a run is going on: {listed(going)}. "
            f"Wait for it or, if it was abandoned, end it with: assay cancel {going[0]}"
        )


def _require_own(strangers: set[str]) -> None:
    if strangers:
        raise InputError(
            f"The artifact store is also used by runs that this ledger does not know: "
            f"{listed(sorted(strangers))}. Check ASSAY_DATABASE_URL and ASSAY_ARTIFACTS_URL. "
            "If their ledger is gone for good, give them up with --run ID."
        )


def _require_related(site: Site, stored: set[str]) -> None:
    """For a store without marks, such as one that an earlier release filled."""
    with site.ledger.transaction() as ledger:
        if stored.isdisjoint(hashes_in(texts(ledger, without_runs=()))):
            raise InputError(
                "No run in this ledger has used the artifact store, so it may be another ledger's. "
                "Check ASSAY_DATABASE_URL and ASSAY_ARTIFACTS_URL. If nothing needs the store, "
                "delete all of it yourself."
            )


def _require_unchanged(site: Site, pruning: Pruning) -> None:
    with site.ledger.transaction() as ledger:
        runs = all_runs(ledger)
    _require_ended(runs)
    now_known = site.store.marks() | {run.id for run in runs}
    if begun := now_known - pruning.kept_runs - pruning.doomed_runs - {_ALL_MARKED}:
        raise InputError(
            f"Stopped, since run {listed(sorted(begun))} has begun. Prune again later."
        )
