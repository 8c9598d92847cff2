"""Units `assign` and `perturb`: fix what a workflow edits, then edit one shard of that."""

from assay_shared.artifacts import ArtifactStore
from assay_shared.fluency.workflows import Workflow
from assay_shared.ledger.tables import Pool
from assay_shared.records.fluency import Assignment, AssignmentRecord, Edits, EditsRecord
from assay_workers.context import Context, IncompleteError
from assay_workers.fluency.assignment import assign
from assay_workers.fluency.candidates import Edited, parents_of
from assay_workers.fluency.edits.by_model import edit_requests, is_usable, read_replies
from assay_workers.fluency.edits.catalogue import Catalogue
from assay_workers.fluency.edits.rules import edit_by_rules
from assay_workers.studies.fluency.asking import EDITING, Asking
from assay_workers.studies.fluency.stored import joined, store_texts, tally
from assay_workers.studies.study import Work

RULE_SHARD_ROWS, MODEL_SHARD_ROWS = 20_000, 2_000


class Assign(Work):
    serves: list[str]
    workflow: Workflow
    catalogue: Catalogue | None
    parents: list[str]
    seed: int

    def run(self, context: Context) -> list[AssignmentRecord]:
        made, reused = self.once(context.store, Assignment, lambda: self._assign(context.store))
        return [AssignmentRecord(**dict(made), workflow=self.workflow.name, reused=reused)]

    def _assign(self, store: ArtifactStore) -> Assignment:
        """Rules choose their edits as they go, so for them a row is a parent."""
        if not self.parents:  # Every edit of an earlier layer failed.
            return Assignment(rows=0, shards=[])
        rows = parents_of(joined(self.parents, store), self.workflow, self.seed)
        count, size = len(rows) * self.workflow.per_parent, RULE_SHARD_ROWS
        if self.catalogue:
            rows, size = assign(rows, self.workflow, self.catalogue, self.seed), MODEL_SHARD_ROWS
        # A parent's rows stay together, so that a text that is made twice for it is seen.
        size -= size % self.workflow.per_parent
        return Assignment(rows=count, shards=list(map(store.put_table, rows.iter_slices(size))))


class Perturb(Work):
    serves: list[tuple[str, int]]
    """Workflow and shard."""
    workflow: Workflow
    catalogue: Catalogue | None
    rows: str
    seed: int

    def pool(self) -> Pool:
        return "audit" if self.workflow.by_model else "cpu"

    def run(self, context: Context) -> list[EditsRecord]:
        store = context.store
        if not (self.workflow.model and self.catalogue):
            return self._records(*self.once(store, Edits, lambda: self._by_rules(store)))
        # Replies are stored one by one, so that none that failed is reused.
        rows, asking = store.get_table(self.rows), Asking(context, EDITING, self.workflow.name)
        replies = asking(self.workflow.model, edit_requests(rows, self.catalogue), is_usable)
        if asking.only_prepared:
            return []
        edits = _stored(read_replies(rows, replies, self.workflow), store)
        if problem := asking.problem():
            raise IncompleteError(problem, self._records(edits, False, settled=False))
        return self._records(edits, all(reply.reused for reply in replies))

    def _by_rules(self, store: ArtifactStore) -> Edits:
        unimorph = store.get_table(self.workflow.unimorph) if self.workflow.unimorph else None
        parents = store.get_table(self.rows)
        return _stored(edit_by_rules(parents, self.workflow, self.seed, unimorph), store)

    def _records(self, edits: Edits, reused: bool, settled: bool = True) -> list[EditsRecord]:
        return [
            EditsRecord(**dict(edits), workflow=name, shard=shard, reused=reused, settled=settled)
            for name, shard in self.serves
        ]


def _stored(edited: Edited, store: ArtifactStore) -> Edits:
    return Edits(
        made=store_texts(edited.candidates, store),
        failed=tally(edited.failures["reason"]),
        failures=store.put_table(edited.failures),
    )
