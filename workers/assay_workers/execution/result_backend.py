"""Celery's result backend, which Assay needs only for counting a chord's tasks."""

from celery.backends.redis import RedisBackend
from celery.result import AsyncResult


class Unwatched(RedisBackend):  # type: ignore[misc]
    """Whoever sent a chord would subscribe to each of its results, and never read them."""

    def on_task_call(self, *_: object) -> None:
        pass

    def add_pending_result(self, result: AsyncResult, **_: object) -> AsyncResult:
        return result

    def remove_pending_result(self, result: AsyncResult) -> AsyncResult:
        return result
