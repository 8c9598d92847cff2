"""The cleaning study's report, from the ledger and the artifacts alone."""

from collections.abc import Iterable

import polars as pl

from assay_shared.artifacts import ArtifactStore
from assay_shared.cleaning.results import Method, Results
from assay_workers.data.review import CHECKED
from assay_workers.files.write import encode_table
from assay_workers.fingerprint import versions
from assay_workers.report.arms import arm_results, dataset_results, hygiene_results
from assay_workers.report.audits import audit_results, model_agreement
from assay_workers.report.changed_rows import ChangedRows, changed_rows
from assay_workers.report.comparisons import compare, inflation
from assay_workers.report.formats import file_name
from assay_workers.report.gate import check_gate
from assay_workers.report.headlines import headlines
from assay_workers.report.judged import judge_results
from assay_workers.report.markdown import render_markdown
from assay_workers.report.measured import Measured
from assay_workers.report.page import render_page
from assay_workers.report.privacy import privacy_results
from assay_workers.report.review import rows_to_review
from assay_workers.report.summary import summarise
from assay_workers.studies.cleaning.plan import Plan
from assay_workers.studies.study import History, Report


def build_report(history: History, store: ArtifactStore) -> Report:
    measured = Measured(history, store)
    plan = measured.plan
    comparisons = compare(measured)
    reviews = {
        _review_name(dataset, len(plan.datasets) > 1, rows): rows
        for dataset in measured.datasets
        if (rows := rows_to_review(measured, dataset, comparisons)) is not None
    }
    privacy = list(privacy_results(measured, history))
    results = Results(
        **dict(history.base_results(has_scores=bool(measured.fits or privacy))),
        gate=check_gate(plan.gate, plan, comparisons) if plan.gate else None,
        headlines=list(headlines(measured, comparisons)),
        review_files={name: rows[CHECKED].null_count() for name, rows in reviews.items()},
        datasets=list(dataset_results(measured)),
        arms=list(arm_results(measured)),
        comparisons=comparisons,
        summary=list(summarise(measured, comparisons)),
        leakage=list(inflation(measured)),
        hygiene=list(hygiene_results(measured)),
        audits=list(audit_results(measured, history)),
        audit_agreement=list(model_agreement(measured, history)),
        judged=list(judge_results(measured, history)),
        privacy=privacy,
        method=_method(plan),
    )
    texts = render(results, changed_rows(measured))
    files = {name: encode_table(rows, name, for_spreadsheet=True) for name, rows in reviews.items()}
    return Report(results.status, files | {name: text.encode() for name, text in texts.items()})


def render(results: Results, changed: Iterable[ChangedRows] = ()) -> dict[str, str]:
    return {
        "results.json": results.model_dump_json(indent=1),
        "REPORT.md": render_markdown(results),
        "report.html": render_page(results, changed),
    }


def _review_name(dataset: str, one_of_several: bool, rows: pl.DataFrame) -> str:
    """A later round has its own name, so that it cannot replace the answers to the one before."""
    parts = ["review", file_name(dataset)] if one_of_several else ["review"]
    answered = rows[CHECKED].count()
    return "-".join([*parts, f"after-{answered}"] if answered else parts) + ".csv"


def _method(plan: Plan) -> Method:
    families = {"defects": plan.defects, "cleaners": plan.cleaners, "probes": plan.probes}
    recipes = {
        family: {
            name: [{"name": step.name, **step.options} for step in recipe.steps]
            for name, recipe in named.items()
        }
        for family, named in families.items()
    }
    return Method(protocol=plan.protocol, margin=plan.margin, recipes=recipes, versions=versions())
