"""Unit `prepare`: fix a dataset's questions and the order of their options, once for all models."""

from assay_shared.artifacts import ArtifactStore
from assay_shared.mcq.suite import QuestionSet
from assay_shared.records.mcq import QuestionFacts, QuestionsRecord
from assay_workers.context import Context
from assay_workers.questions.question import to_table
from assay_workers.questions.reading import Drawn, draw, read_hub
from assay_workers.studies.study import Work


class PrepareQuestions(Work):
    serves: list[str]
    source: QuestionFacts | QuestionSet
    """Questions that the coordinator drew, or a dataset to fetch from the Hub."""
    seed: int
    shuffle: bool

    def run(self, context: Context) -> list[QuestionsRecord]:
        facts = self.source
        if isinstance(facts, QuestionSet):
            drawn = draw(read_hub(facts), facts, self.seed, shuffle=self.shuffle)
            facts = store_questions(drawn, context.store)
        return [QuestionsRecord(dataset=name, **dict(facts)) for name in self.serves]


def store_questions(drawn: Drawn, store: ArtifactStore) -> QuestionFacts:
    return QuestionFacts(
        kind=drawn.kind,
        questions=len(drawn.questions),
        available=drawn.available,
        table=store.put_table(to_table(drawn.questions)),
        notes=drawn.notes,
    )
