"""Celery's result backend, which Assay needs only for counting a chord's tasks."""

from celery.backends.redis import RedisBackend
from celery.result import AsyncResult


class Unwatched(RedisBackend):  # type: ignore[misc]
    """Nobody reads a task's result, so it is neither stored nor subscribed to.

    On Redis, a flat chord counts its tasks under keys of its own.
    """

    def store_result(self, *_: object, **__: object) -> None:
        pass

    def on_task_call(self, *_: object) -> None:
        pass

    def add_pending_result(self, result: AsyncResult, **_: object) -> AsyncResult:
        return result

    def remove_pending_result(self, result: AsyncResult) -> AsyncResult:
        return result
