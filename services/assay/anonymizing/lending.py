"""What an anonymizer needs around it where there is no run."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from assay_shared.endpoint import Endpoint
from assay_shared.errors import InputError, ServiceError
from assay_shared.privacy import Anonymizer
from assay_workers.language_models import client
from assay_workers.language_models.alone import asking_alone
from assay_workers.language_models.messages import Check, Reply, Request
from assay_workers.privacy.anonymize import Tools, require_ready


def require_usable(options: Anonymizer) -> None:
    require_ready(options, need_secret=True)
    if options.evaluate:
        raise InputError("`evaluate` gives its verdicts in a report. Use it in `assay submit`.")
    for key, endpoint in options.language_models().items():
        if endpoint.batch:
            raise InputError(f"{key}.batch: only `assay submit` can wait for a batch job.")
        client.require_ready(endpoint, None, need_key=True)


@contextmanager
def tools_for(options: Anonymizer) -> Iterator[Tools]:
    if not options.language_models():
        yield Tools()
        return
    answering: set[str] = set()
    with asking_alone() as ask:

        def ask_model(endpoint: Endpoint, requests: Sequence[Request], valid: Check) -> list[Reply]:
            """A model that has never answered is a mistake to correct, not rows to withhold."""
            replies = ask(endpoint, requests, valid)
            if any(reply.status != "failed" for reply in replies):
                answering.add(endpoint.name)
            if replies and endpoint.name not in answering:
                raise ServiceError(f"{endpoint.name} does not answer. {replies[0].error}")
            return replies

        yield Tools(ask_for=lambda purpose: ask_model)
