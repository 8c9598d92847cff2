"""Unit `audit`: a language model scores a sample of an arm's first draw."""

from collections import Counter

import polars as pl

from assay_shared.cleaning.suite import Audit
from assay_shared.ledger.tables import Pool
from assay_shared.records.audit import AuditedRow, AuditRecord, Scores, Unanswered
from assay_shared.records.cleaning import Draw
from assay_workers.context import Context, IncompleteError
from assay_workers.data.draws import expand
from assay_workers.judges.sample import audit_sample, describe_rows
from assay_workers.judges.scoring import read_marks, scores_every_row, scoring_requests
from assay_workers.studies.cleaning.anonymizing import Anonymizing
from assay_workers.studies.study import Work

PURPOSE = "audit"


class ScoreSample(Work):
    """Its result is not remembered, since each reply is."""

    serves: list[Draw]
    dataset: str
    sample: str
    account: str
    audit: Audit
    seed: int
    anonymizer: Anonymizing | None = None
    is_anonymized: bool = False
    """Whether the rows that the arm kept are that anonymizer's output already."""

    def pool(self) -> Pool:
        return "audit"

    def run(self, context: Context) -> list[AuditRecord]:
        from assay_workers.language_models.client import ask

        source = context.store.get_table(self.sample)
        rows = describe_rows(expand(context.store.get_table(self.account), source), source)
        chosen = audit_sample(rows, self.audit.rows, self.seed)
        if self.anonymizer:
            raw = ((chosen["group"] == "dropped") | (not self.is_anonymized)).arg_true()
            shown = self.anonymizer.screen(context, self.dataset, chosen["text"].gather(raw))
            chosen = chosen.with_columns(chosen["text"].scatter(raw, shown.fill_null("")))
        requests = scoring_requests(chosen, self.audit)
        replies = ask(
            context, self.audit, requests, PURPOSE, subject=self.dataset, valid=scores_every_row
        )

        sizes = map(len, chosen.iter_slices(self.audit.rows_per_request))
        marks = list(map(read_marks, replies, sizes, strict=True))
        audited = _audited(chosen, [mark for one in marks for mark in one.rows])
        records = [
            AuditRecord(
                **draw._asdict(),
                audit=self.audit.name,
                group_rows=dict(rows["group"].value_counts().sort("group").rows()),
                rows=audited,
                unknown_ids=sum(one.unknown_ids for one in marks),
            )
            for draw in self.serves
        ]
        if errors := Counter(reply.error for reply in replies if reply.status == "failed"):
            [(commonest, _)] = errors.most_common(1)
            raise IncompleteError(
                f"{errors.total():,} of {len(replies):,} requests failed: {commonest} "
                f"To ask for just those again: assay resume {context.unit.run_id}",
                records,
            )
        return records


def _audited(rows: pl.DataFrame, marks: list[Scores | Unanswered]) -> list[AuditedRow]:
    return [
        AuditedRow(
            **row,
            scores=mark if isinstance(mark, Scores) else None,
            unscored=None if isinstance(mark, Scores) else mark,
        )
        for row, mark in zip(rows.drop("text", "label").to_dicts(), marks, strict=True)
    ]
