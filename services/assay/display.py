"""Results as a notebook or a Python prompt shows them."""

from collections.abc import Iterable
from html import escape

from assay_shared.results import Results
from assay_workers.report import prose, tables


def outcome_text(results: Results, closing: list[str]) -> str:
    return "\n".join([*_findings(results), *closing])


def outcome_html(results: Results, closing: list[str]) -> str:
    scores = tables.scores(results)
    rows = [_cells("th", scores.header), *(_cells("td", row) for row in scores.rows)]
    table = f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
    return paragraphs(_findings(results)) + table + paragraphs(closing)


def paragraphs(lines: Iterable[str]) -> str:
    return _cells("p", lines)


def _findings(results: Results) -> list[str]:
    verdicts = [" ".join([one.sentence, *one.caveats]) for one in results.headlines]
    return [*verdicts, *prose.alerts(results)]


def _cells(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)
