"""The cleaning study's report, from the ledger and the artifacts alone."""

import polars as pl

from assay_shared.artifacts import ArtifactStore
from assay_shared.cleaning.results import Method, Results
from assay_workers.data.review import CHECKED
from assay_workers.files.write import encode_table
from assay_workers.fingerprint import versions
from assay_workers.report.formats import file_name
from assay_workers.studies.cleaning.plan import Plan
from assay_workers.studies.cleaning.report.arms import arm_results, dataset_results, hygiene_results
from assay_workers.studies.cleaning.report.audits import audit_results, model_agreement
from assay_workers.studies.cleaning.report.changed_rows import changed_rows
from assay_workers.studies.cleaning.report.comparisons import compare, inflation
from assay_workers.studies.cleaning.report.gate import check_gate
from assay_workers.studies.cleaning.report.headlines import headlines
from assay_workers.studies.cleaning.report.judged import judge_results
from assay_workers.studies.cleaning.report.measured import Measured
from assay_workers.studies.cleaning.report.privacy import privacy_results
from assay_workers.studies.cleaning.report.render import render
from assay_workers.studies.cleaning.report.review import rows_to_review
from assay_workers.studies.cleaning.report.summary import summarise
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
    files = {name: encode_table(rows, name, for_spreadsheet=True) for name, rows in reviews.items()}
    return Report(results.status, files | render(results, changed_rows(measured)))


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
