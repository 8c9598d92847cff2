"""REPORT.md. It holds no row's text."""

import re
from collections.abc import Iterator

from assay_shared.cleaning.results import Results
from assay_workers.report import audit_tables, privacy_tables, prose, tables
from assay_workers.report.tables import Table

# An underscore inside a word is inert. A bare address would become a link.
_ACTIVE = re.compile(r"[\\`*\[\]<>|&~$@#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_LINE_BREAKING = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def render_markdown(results: Results) -> str:
    return "\n\n".join(_blocks(results)) + "\n"


def _blocks(results: Results) -> Iterator[str]:
    yield f"# {escaped(results.suite)}"
    yield from (f"> {escaped(alert)}" for alert in prose.alerts(results))
    if results.headlines:
        yield "## Verdicts"
        yield "\n".join(
            f"- **{one.verdict}**: {escaped(' '.join([one.sentence, *one.caveats]))}"
            for one in results.headlines
        )
    leading = (tables.failures, privacy_tables.leaks, tables.summary, tables.comparisons)
    for make in (*leading, tables.leakage, tables.scores):
        yield from section(make(results))
    audited = (*audit_tables.leading(results), *audit_tables.details(results))
    for table in (*privacy_tables.details(results), *audited, tables.datasets(results)):
        yield from section(table)
    for dataset in results.datasets:
        yield from (f"On {escaped(dataset.name)}: {escaped(note)}" for note in dataset.notes)
    for table in (tables.versions(results), *tables.hygiene(results), tables.mcnemar(results)):
        yield from section(table)
    yield "## Method"
    yield from map(escaped, prose.method(results))
    yield from section(prose.provenance(results))


def section(table: Table) -> Iterator[str]:
    if not table.rows:
        return
    rule = ["---" if place < table.names else "--:" for place in range(len(table.header))]
    lines = [table.header, rule, *([escaped(cell) for cell in row] for row in table.rows)]
    yield f"## {table.title}"
    yield "\n".join(f"| {' | '.join(line)} |" for line in lines)
    if table.note:
        yield escaped(table.note)


def escaped(words: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", _LINE_BREAKING.sub(" ", words))
