"""What every study's report says about its run: what it lacks, and where it came from."""

from collections import Counter
from collections.abc import Iterator

from assay_shared.results import CANCELLED, FAILED_FAST, BaseResults
from assay_workers.report.formats import plural
from assay_workers.report.table import Table, table_of


def provenance_table(results: BaseResults, versions: dict[str, str], *more: list[str]) -> Table:
    rows = [["run", results.run_id], *more]
    rows += [[f"tag {key}", str(value)] for key, value in results.tags.items()]
    rows.append(["versions", ", ".join(map(" ".join, versions.items()))])
    return Table("Provenance", ["what", "which"], rows, names=2)


def failures(results: BaseResults) -> Table:
    rows = [{"unit": one.unit, "state": one.state, "why": one.error} for one in results.failures]
    return table_of("Units that did not complete", 3, rows)


def incomplete(results: BaseResults) -> Iterator[str]:
    if failures := results.failures:
        states = Counter(one.state for one in failures)
        halts = sorted({one.error for one in failures} & {CANCELLED, FAILED_FAST})
        counts = f"{plural(states['failed'], 'unit')} failed and {states['skipped']:,} did not run"
        sentences = [f"This run is incomplete: {counts}.", *halts]
        yield " ".join([*sentences, f"To try those again: assay resume {results.run_id}"])
