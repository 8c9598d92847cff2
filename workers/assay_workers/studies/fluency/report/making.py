"""The tables of what was made, and at what cost."""

from collections.abc import Mapping
from typing import get_args

from assay_shared.fluency.building import Split
from assay_shared.fluency.results import FluencyResults
from assay_workers.report.formats import MISSING, count, dollars, joined, plural
from assay_workers.report.of_run import provenance_table
from assay_workers.report.table import Table, table_of
from assay_workers.studies.cleaning.report.audit_tables import cost_caveats


def by_reason(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{number:,} {reason}" for reason, number in counts.items()) or MISSING


def tables(results: FluencyResults) -> list[Table]:
    return [workflows(results), datasets(results), spending(results)]


def workflows(results: FluencyResults) -> Table:
    rows = [
        {
            "workflow": one.name,
            "method": one.method,
            "from": ", ".join(one.parents),
            "failed": by_reason(one.failed),
            "assigned": count(one.assigned),
            "candidates": f"{one.candidates:,}",
        }
        for one in results.workflows
    ]
    read = [f"{plural(one.texts, 'text')} of {one.origin}" for one in results.corpora]
    note = read and f"The {plural(results.originals, 'original')} come from {joined(read)}."
    return table_of("Candidates", 4, rows, note or "")


def datasets(results: FluencyResults) -> Table:
    def row(name: str, of: str, folder: str, sizes: Mapping[Split, int]) -> dict[str, str]:
        counts = {split: f"{sizes.get(split, 0):,}" for split in get_args(Split)}
        return {"what": name, "of": of, "where": folder} | counts

    rows = [row("the split", "sources", "candidates/split.parquet", results.sources)]
    for one in results.datasets:
        of = "rows" if one.pairs == "none" else f"pairs ({one.pairs})"
        rows.append(row(one.name, of, one.folder, one.rows))
    left_out = results.originals - sum(results.sources.values())
    note = f"The split leaves out {left_out:,} of {plural(results.originals, 'source')}."
    return table_of("Datasets", 3, rows if results.sources else [], note if left_out else "")


def spending(results: FluencyResults) -> Table:
    rows = [
        {
            "model": one.model,
            "for": f"{one.purpose}: {one.subject}",
            "requests": f"{one.usage.attempts:,}",
            "reused": f"{one.usage.reused:,}",
            "input": f"{one.usage.tokens.input:,}",
            "output": f"{one.usage.tokens.output:,}",
            "cost": dollars(one.usage.cost_usd),
        }
        for one in results.spending
    ]
    caveats = cost_caveats(one.usage for one in results.spending)
    return table_of("Tokens and cost", 2, rows, f"Requests include failed attempts.{caveats}")


def provenance(results: FluencyResults) -> Table:
    settings = (
        [name, ", ".join(f"{key} {value}" for key, value in options.items() if value is not None)]
        for name, options in results.method.settings.items()
    )
    return provenance_table(results, results.method.versions, *settings)
