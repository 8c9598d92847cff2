"""What language models made of the rows. No verdict depends on anything here."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from statistics import fmean
from typing import get_args

from assay_shared.cleaning.audit_results import (
    AuditResult,
    AuditStatus,
    GroupScores,
    ModelAgreement,
)
from assay_shared.records.audit import AuditedRow, AuditRecord, Group, Scores
from assay_shared.records.usage import Topic, Usage, UsageRecord, summarize
from assay_shared.statistics.agreement import agreement
from assay_workers.judges.scoring import CRITERIA, PASS_MARK
from assay_workers.studies.cleaning.audit import PURPOSE
from assay_workers.studies.cleaning.plan import PlannedAudit
from assay_workers.studies.cleaning.report.measured import Measured
from assay_workers.studies.study import History

_LOWEST_ROWS = 10


def audit_results(measured: Measured, history: History) -> Iterator[AuditResult]:
    """One for each that was planned, whatever became of its unit."""
    records = {(one.dataset, one.audit): one for one in history.of(AuditRecord)}
    usage = summarize(history.of(UsageRecord))
    unfinished = {unit.name for unit in history.unfinished}
    for planned in measured.plan.audits:
        draw, audit = planned.draw, planned.audit
        record = records.get((draw.dataset, audit.name))
        rows = record.rows if record else []
        scored = _scored(rows)
        status = _status(rows, pending=planned.unit_name in unfinished)
        groups = list(_groups(record, complete=status == "completed")) if record else []
        trained_on = [s.overall for row, s in scored if row.group != "dropped"]
        flags = [(row.spoiled, _flags(s)) for row, s in scored if row.spoiled is not None]
        used = usage.get(Topic(PURPOSE, audit.name, draw.dataset), Usage.of([]))
        lowest = sorted(scored, key=lambda pair: pair[1].overall)
        yield AuditResult(
            **draw._asdict(),
            name=audit.name,
            model=audit.model,
            provider=audit.provider,
            status=status,
            requested=len(rows) or _would_request(measured, planned),
            scored=len(scored),
            unscored=Counter(row.unscored for row in rows if row.unscored),
            unknown_ids=record.unknown_ids if record else 0,
            mean_score=_mean_score(groups),
            lowest_score=min(trained_on, default=None) if status == "completed" else None,
            groups=groups,
            truth=agreement(flags) if flags else None,
            unsafe=sum(scores.unsafe for _, scores in scored),
            issues=dict(Counter(tag for _, s in scored for tag in s.issues).most_common()),
            lowest_rows=[row for row, s in lowest if _flags(s) and row.group != "dropped"][
                :_LOWEST_ROWS
            ],
            cost_usd=used.cost_usd,
            usage=used,
        )


def model_agreement(measured: Measured, history: History) -> Iterator[ModelAgreement]:
    """Of each two audits of one draw, over the rows that both scored."""
    flags = {
        (one.dataset, one.audit): {row.row: _flags(scores) for row, scores in _scored(one.rows)}
        for one in history.of(AuditRecord)
    }
    for first, second in combinations(measured.plan.audits, 2):
        ours, theirs = (
            flags.get((one.draw.dataset, one.audit.name), {}) for one in (first, second)
        )
        common = [(flag, theirs[row]) for row, flag in ours.items() if row in theirs]
        if first.draw == second.draw and common:
            yield ModelAgreement(
                **first.draw.arm._asdict(),
                first=first.audit.name,
                second=second.audit.name,
                **dict(agreement(common)),
            )


def _scored(rows: list[AuditedRow]) -> list[tuple[AuditedRow, Scores]]:
    return [(row, row.scores) for row in rows if row.scores]


def _flags(scores: Scores) -> bool:
    return scores.overall < PASS_MARK


def _status(rows: list[AuditedRow], *, pending: bool) -> AuditStatus:
    reasons = {row.unscored for row in rows}
    if pending:
        return "pending"
    if "prepared" in reasons:
        return "prepared"
    if "over_budget" in reasons:
        return "over_budget"
    if None not in reasons:
        return "failed"
    return "completed" if len(reasons) == 1 else "partial"


def _would_request(measured: Measured, planned: PlannedAudit) -> int:
    cleaned = measured.draws.get(planned.draw.arm, {}).get(planned.draw.seed)
    return min(planned.audit.rows, cleaned.hygiene.given.rows) if cleaned else planned.audit.rows


def _groups(record: AuditRecord, *, complete: bool) -> Iterator[GroupScores]:
    for group in get_args(Group):
        if own := [row for row in record.rows if row.group == group]:
            scores = [row.scores for row in own if row.scores]
            yield GroupScores(
                group=group,
                draw_rows=record.group_rows[group],
                requested=len(own),
                scored=len(scores),
                flagged=sum(map(_flags, scores)),
                means=_means(scores) if complete else None,
            )


def _means(scores: list[Scores]) -> dict[str, float]:
    return {name: fmean(getattr(one, name) for one in scores) for name in CRITERIA}


def _mean_score(groups: list[GroupScores]) -> float | None:
    """Each group that is trained on counts by its size in the draw, not in the sample."""
    parts = [(g.means["overall"], g.draw_rows) for g in groups if g.means and g.group != "dropped"]
    return fmean(*zip(*parts, strict=True)) if parts else None
