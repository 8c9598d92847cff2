"""The workflows `model_single` and `model_sampled`: from rows of a manifest to candidates.

    replies = ask(context, model, edit_requests(rows, catalogue), "edit", valid=is_usable)
    edited = read_replies(rows, replies, workflow)

`ask` serves usable replies from the store, so asking again sends only what failed or was not sent.
"""

import json
from collections.abc import Sequence

import polars as pl

from assay_shared.fluency.workflows import Severity, Workflow
from assay_workers.fluency.candidates import Edited, children, tidied
from assay_workers.fluency.edits.catalogue import Catalogue, instructions_by_kind
from assay_workers.fluency.edits.conforming import conformed
from assay_workers.judges.answers import closed_object, parse_object
from assay_workers.judges.quoting import as_line, instructions
from assay_workers.language_models.messages import Reply, Request

_RUBRIC = """\
You make examples of clumsy writing, to train a model that rates fluency. Rewrite the text with \
the faults listed below and no others. Keep its language, its meaning, and every fact, name and \
number. Leave the rest word for word as it is. Do not mark or explain the faults. Answer with one \
JSON object, {"text": "..."}, that holds the whole rewritten text."""
_SEVERITIES: dict[Severity, str] = {
    "mild": "Do it once, so that only a careful reader notices.",
    "moderate": "Do it so that any reader notices, and reads on without trouble.",
    "severe": "Do it heavily, so that the text takes effort to read and can still be understood.",
}

# Lengths are in bytes of UTF-8, which are more alike across scripts than characters are.
_GROWTH, _SPARE_BYTES = 2, 160
_BYTES_A_TOKEN, _JSON_TOKENS = 2, 16
_SHINGLE_BYTES, _LEAST_KEPT = 5, 0.25


def edit_requests(rows: pl.DataFrame, catalogue: Catalogue) -> list[Request]:
    """One for each row of a manifest, in order."""
    told = instructions_by_kind(catalogue)
    requests = []
    for parent, copy, text, edits in rows.select("id", "copy", "text", "edits").iter_rows():
        faults = [f"- {told[edit['kind']]} {_SEVERITIES[edit['severity']]}" for edit in edits]
        requests.append(
            Request(
                id=f"{parent}/{copy}",
                system=instructions("\n".join([_RUBRIC, "", *faults]), None),
                # Equal requests share a reply, which a parent's candidates must not.
                user=as_line(text=text, **({"version": copy + 1} if copy else {})),
                schema=closed_object(text={"type": "string"}),
                max_output_tokens=_most_bytes(text) // _BYTES_A_TOKEN + _JSON_TOKENS,
            )
        )
    return requests


def is_usable(request: Request, reply: str) -> bool:
    return _read(json.loads(request.user)["text"], reply)[1] is None


def read_replies(rows: pl.DataFrame, replies: Sequence[Reply], workflow: Workflow) -> Edited:
    """A failure's reason is its reply's status, or else what is wrong with the text in it."""
    texts, reasons = [], []
    for parent, reply in zip(rows["text"], replies, strict=True):
        text, problem = _read(parent, reply.text)
        if reply.status != "ok" and not (reply.status == "malformed" and problem):
            problem = reply.status
        texts.append(text)
        reasons.append(problem)
    return children(rows, workflow, pl.Series(texts, dtype=pl.String), reasons)


def _read(parent: str, reply: str) -> tuple[str, str | None]:
    """The candidate's text, and why it cannot be used."""
    written = parse_object(reply).get("text") if reply.strip() else ""
    if not isinstance(written, str):
        return "", "malformed"
    # JSON can spell half of a surrogate pair.
    text = tidied(pl.Series([written.encode(errors="ignore").decode()])).item()
    if not any(map(str.isalnum, text)):
        return "", "empty"
    if len(text.encode()) > _most_bytes(parent):
        return "", "overlong"
    text = conformed(text, parent)
    if text.casefold() == parent.casefold():
        return "", "unchanged"
    size = min(_SHINGLE_BYTES, len(parent.casefold().encode()))  # Or "No." would have none.
    own = _shingles(parent, size)
    if len(own & _shingles(text, size)) < _LEAST_KEPT * len(own):
        return "", "unrelated"  # A refusal in words, an answer to the text, or a scrap of it.
    return text, None


def _most_bytes(parent: str) -> int:
    return _GROWTH * len(parent.encode()) + _SPARE_BYTES


def _shingles(text: str, size: int) -> set[bytes]:
    data = text.casefold().encode()
    return {data[at : at + size] for at in range(len(data) - size + 1)}
