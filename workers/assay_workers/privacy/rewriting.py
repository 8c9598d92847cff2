"""Strategy `rewrite`: a language model retells a text, and repairs what it has let through."""

import polars as pl

from assay_shared.endpoint import Endpoint
from assay_workers.judges.answers import closed_object, parse_object
from assay_workers.language_models.messages import AskModel, Reply, Request
from assay_workers.privacy.asking import (
    LONGEST_WHOLE_TEXT,
    Value,
    private_request,
    spent_by_row,
    values_by_row,
    wanted_patterns,
)
from assay_workers.privacy.risk import weigh_leaks

_RUBRIC = """\
You rewrite a text so that nobody can tell whom it is about. Keep its language, meaning, tone and \
length. None of the values under "remove" may remain, whole, in part or in another spelling. Put \
general words in their place, such as "a customer" or "her phone number", and do the same for any \
other detail that identifies a person. Invent no name, address or number. Answer with one JSON \
object, {"text": "..."}, whose text is empty if you cannot do this."""
_SCHEMA = closed_object(text={"type": "string"})
_OUTCOMES = pl.Schema(
    {"text": pl.String, "withheld": pl.String, "rounds": pl.Int64, "risk": pl.Float64}
)


def rewrite_texts(
    texts: pl.Series,
    spans: pl.DataFrame,
    labels: list[str],
    endpoint: Endpoint,
    ask_model: AskModel,
    *,
    risk_tolerance: float,
    repairs: int,
) -> pl.DataFrame:
    """For each text: `row`, `text`, `withheld`, `rounds`, `risk`, and what `spent_by_row` gives.

    A text without spans stays as it is. A draft whose risk (see risk.py) is over the tolerance is
    repaired, `repairs` times at most. `text` is null where `withheld` gives a reason: `too_long`,
    `empty`, `over_tolerance`, or the status of a reply. New hits of patterns count for `labels`.
    """
    originals = values_by_row(texts, spans)
    outcomes: list[tuple[str | None, str | None, int, float | None]] = [
        (None, "too_long", 0, None) if row in originals else (text, None, 0, 0.0)
        for row, text in enumerate(texts)
    ]
    requests = rewriting_requests(texts, spans)
    asked: list[tuple[Request, Reply]] = []
    # A round depends only on stored replies, so each pass of batch mode asks for the same.
    for round_ in range(1, repairs + 2):
        if not requests:
            break
        answered = list(zip(requests, ask_model(endpoint, requests, _has_text), strict=True))
        asked += answered
        drafts = pl.Series([_draft(reply) for _, reply in answered], dtype=pl.String)
        hits = values_by_row(drafts, wanted_patterns(drafts, labels))
        requests = []
        for place, ((request, reply), draft) in enumerate(zip(answered, drafts, strict=True)):
            row = int(request.id)
            if not draft:
                outcomes[row] = (
                    None,
                    "empty" if reply.status == "ok" else reply.status,
                    round_,
                    None,
                )
                continue
            risk, leaks = weigh_leaks(draft, [*originals[row], *hits.get(place, [])])
            if risk <= risk_tolerance:
                outcomes[row] = draft, None, round_, risk
            else:
                outcomes[row] = None, "over_tolerance", round_, risk
                requests.append(_request(row, draft, leaks, round_ + 1))
    spent = spent_by_row(len(texts), asked)
    decided = pl.DataFrame(outcomes, _OUTCOMES, orient="row")
    return spent.select("row").hstack(decided).hstack(spent.drop("row"))


def rewriting_requests(texts: pl.Series, spans: pl.DataFrame) -> list[Request]:
    """Those of the first round. Each repair of a row asks about as much again."""
    return [
        _request(row, texts[row], values, 1)
        for row, values in values_by_row(texts, spans).items()
        if len(texts[row]) <= LONGEST_WHOLE_TEXT
    ]


def _request(row: int, text: str, values: list[Value], attempt: int) -> Request:
    """`attempt` makes it a new request, even if the last repair has changed nothing."""
    remove = [{"value": value, "label": label} for value, label in values]
    tokens = 200 + len(text.encode()) // 2
    return private_request(row, _RUBRIC, _SCHEMA, tokens, attempt=attempt, text=text, remove=remove)


def _has_text(request: Request, reply: str) -> bool:
    return isinstance(parse_object(reply).get("text"), str)


def _draft(reply: Reply) -> str:
    """Empty if there is none. JSON can spell half of a surrogate pair, which no table holds."""
    text = parse_object(reply.text)["text"] if reply.status == "ok" else ""
    return str(text).encode(errors="replace").decode().strip()
