"""One pass of batch mode: collect what has ended, submit what is unresolved, and wait."""

from collections.abc import Sequence

from assay_shared.errors import InputError
from assay_shared.ledger.model_calls import OPEN, open_chunks_of_other_runs
from assay_shared.ledger.model_tables import Chunk
from assay_workers.language_models.batches.api import label_of
from assay_workers.language_models.batches.collect import follow
from assay_workers.language_models.batches.desk import Desk, ProviderError
from assay_workers.language_models.batches.submit import prepare, submit
from assay_workers.language_models.connection import connect
from assay_workers.language_models.journal import OVER_BUDGET, Journal
from assay_workers.language_models.keys import read_key
from assay_workers.language_models.messages import Reply
from assay_workers.language_models.questions import Question


async def ask_in_batches(journal: Journal, questions: Sequence[Question]) -> dict[str, Reply]:
    endpoint = journal.endpoint
    only_prepare = endpoint.batch == "prepare"
    key = None if only_prepare else read_key(endpoint)
    async with connect(endpoint, endpoint.addresses[0], key) as connection:
        try:
            return await (_prepare if only_prepare else _advance)(
                Desk(journal, connection), questions
            )
        except ProviderError as error:
            raise error.for_user() from None


async def _prepare(desk: Desk, questions: Sequence[Question]) -> dict[str, Reply]:
    if any(question.request.private for question in questions):
        raise InputError(
            "`batch: prepare` would write personal data to the output folder. Use `batch: true`."
        )
    replies = desk.journal.settled(questions)
    await prepare(desk, [question for question in questions if question.key not in replies])
    return {question.key: Reply(status="prepared") for question in questions} | replies


async def _advance(desk: Desk, questions: Sequence[Question]) -> dict[str, Reply]:
    by_key = {question.key: question for question in questions}

    def open_chunks() -> list[Chunk]:
        return [c for c in desk.chunks() if c.state in OPEN and by_key.keys() & c.requests]

    followed = open_chunks()
    for chunk in followed:
        await follow(desk, chunk, by_key)
    # Chunks before records: an earlier attempt may still be turning the one into the other.
    still_open = open_chunks()
    context = desk.journal.context
    with context.ledger.transaction() as ledger:
        elsewhere = open_chunks_of_other_runs(ledger, context.unit.run_id)
    desk.journal.refresh()
    sent = {key for chunk in still_open for key in chunk.requests}
    replies = desk.journal.settled([question for question in questions if question.key not in sent])
    if any(chunk.state == "turned_away" for chunk in followed):
        desk.wait_for_room()
    elif rest := [q for q in questions if q.key not in sent and q.key not in replies]:
        _refuse_to_pay_again(rest, elsewhere)
        await submit(desk, rest)
    if not desk.waits and len(still_open) > len(desk.doubts):
        desk.wait("an earlier attempt has just submitted a batch job")
    if desk.waits:
        raise max(desk.waits, key=lambda wait: wait.delay)
    if desk.doubts:
        # Only now, so that no resume counts as an answer to a message that nobody has seen.
        desk.move(desk.doubts[0], "in_doubt")
        raise InputError(_in_doubt(desk.doubts[0]))
    return dict.fromkeys(by_key, OVER_BUDGET) | replies


def _refuse_to_pay_again(questions: Sequence[Question], elsewhere: Sequence[Chunk]) -> None:
    keys = {question.key for question in questions}
    for chunk in elsewhere:
        if not keys.isdisjoint(chunk.requests):
            raise InputError(
                f"Run {chunk.run_id} has a batch job open for some of these requests, so none "
                f"was sent. `assay resume {chunk.run_id}` collects it, and its replies then cost "
                "this run nothing."
            )


def _in_doubt(chunk: Chunk) -> str:
    return (
        f"A worker was lost while it submitted {len(chunk.requests):,} requests to {chunk.model} "
        f"at {chunk.created_at:%Y-%m-%d %H:%M %Z}, and the provider lists no job for them "
        f"({label_of(chunk)}). Make sure that the worker is stopped. Then `assay resume` looks "
        "once more, and submits them if there is still no job."
    )
