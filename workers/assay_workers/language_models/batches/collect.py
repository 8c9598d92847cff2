"""Following a chunk: finding its job if that was lost, and reading its results once it ends."""

from collections.abc import Mapping
from datetime import timedelta

from pydantic_ai.models.batch import BatchResult

from assay_shared.errors import InputError
from assay_shared.ledger.model_tables import Chunk
from assay_workers.language_models.answers import Answer
from assay_workers.language_models.batches.api import Job, JobState, custom_id
from assay_workers.language_models.batches.desk import Desk, ProviderError, calling
from assay_workers.language_models.failures import Failure, failure_of
from assay_workers.language_models.questions import Question

LISTING_LAG = timedelta(minutes=5)

_LONGEST_JOB = timedelta(days=3)
_POLLS = timedelta(seconds=1), timedelta(minutes=10)
_EXPIRED = Failure("The batch job expired first.", passing=True)
_CANCELLED = Failure("The batch job was cancelled.")
_NO_RESULT: dict[JobState, Failure] = {
    "ended": Failure("The batch job ended without its result.", passing=True, maybe_billed=True),
    "failed": Failure("The batch job failed. The provider's console says why."),
    "cancelled": _CANCELLED,
}


async def follow(desk: Desk, chunk: Chunk, questions: Mapping[str, Question]) -> None:
    with desk.journal.context.ledger.transaction() as ledger:
        age = ledger.now - chunk.created_at
    delay = min(max(age / 4, _POLLS[0]), _POLLS[1])
    try:
        if chunk.state != "submitted":
            await _look_for(desk, chunk, age, delay)
        if chunk.state == "submitted":
            await _check(desk, chunk, questions, delay)
    except ProviderError as error:
        if not error.failure.passing or age > _LONGEST_JOB:
            raise
        desk.wait(str(error), delay)


async def _look_for(desk: Desk, chunk: Chunk, age: timedelta, delay: timedelta) -> None:
    journal = desk.journal
    with calling("list the batch jobs"):
        search = await desk.api.find(chunk)
    may_yet_appear = age < timedelta(seconds=journal.endpoint.attempt_seconds) + LISTING_LAG
    if search.job:
        chunk.job = search.job
        desk.move(chunk, "submitted")
    elif may_yet_appear or not search.conclusive:
        desk.wait("looking for a batch job that may have been created", delay)
    elif chunk.state == "sending" or (chunk.state, chunk.resumes) == ("in_doubt", journal.resumes):
        desk.doubts.append(chunk)
    else:
        unanswered = chunk.state == "unanswered"
        desk.move(chunk, "void")
        await desk.api.discard(chunk.upload)
        voids = [c for c in desk.chunks() if c.state == "void" and c.resumes == journal.resumes]
        if unanswered and len(voids) > journal.endpoint.retries:
            raise InputError(
                f"{journal.endpoint.name} keeps failing to create a batch job. "
                "Check the provider's status, and resume the run."
            )


async def _check(
    desk: Desk, chunk: Chunk, questions: Mapping[str, Question], delay: timedelta
) -> None:
    assert chunk.job
    with calling(f"check on batch job {chunk.job}"):
        job = await desk.api.poll(chunk.job)
    if job.state == "running":
        desk.wait(f"batch job {chunk.job} is running", delay)
        return
    if job.state == "turned_away":
        desk.move(chunk, "turned_away")
    else:
        await _collect(desk, chunk, job, questions)
    await desk.api.discard(chunk.upload)


async def _collect(desk: Desk, chunk: Chunk, job: Job, questions: Mapping[str, Question]) -> None:
    """The chunk's state changes last, so after a crash it is simply collected again."""
    with calling(f"download the results of batch job {chunk.job}"):
        files = [await desk.api.download(output) for output in job.outputs]
    raw = b"".join(file.removesuffix(b"\n") + b"\n" for file in files if file)
    is_private = any(question.request.private for question in questions.values())
    artifact = None if is_private else desk.journal.context.store.put(raw, "jsonl")
    results, entries = desk.api.results(raw), []
    for question in (questions[key] for key in chunk.requests if key in questions):
        result = results.get(custom_id(chunk.id, question.key))
        answer = _read(desk, question, result) if result else Answer.failed(_NO_RESULT[job.state])
        entries.append(entry := desk.journal.enter(question, answer))
        desk.journal.keep(entry)
    desk.move(chunk, "collected", entries, artifact)


def _read(desk: Desk, question: Question, result: BatchResult) -> Answer:
    if result.status in ("expired", "canceled"):
        return Answer.failed(_EXPIRED if result.status == "expired" else _CANCELLED)
    try:
        response = desk.connection.model.batch_decode(result, desk.connection.phrase(question))
        return Answer.read(desk.journal.endpoint, response)
    except Exception as error:
        return Answer.failed(failure_of(error))
