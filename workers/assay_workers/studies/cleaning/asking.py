"""How a cleaner's steps ask language models in a unit."""

from collections.abc import Sequence

from assay_shared.endpoint import Endpoint
from assay_workers.context import Context
from assay_workers.language_models.messages import AskModel, Check, Reply, Request


def asker(context: Context, subject: str, purpose: str) -> AskModel:
    def ask_model(endpoint: Endpoint, requests: Sequence[Request], valid: Check) -> list[Reply]:
        from assay_workers.language_models.client import ask

        return ask(context, endpoint, requests, purpose, subject=subject, valid=valid)

    return ask_model


def subject(dataset: str, defects: str | None, cleaner: str) -> str:
    """What usage records say that requests were about. The whole file has no defects."""
    return f"{dataset} {defects}/{cleaner}" if defects else f"all of {dataset} {cleaner}"
