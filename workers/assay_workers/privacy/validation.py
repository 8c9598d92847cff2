"""A language model's second look at what was detected: it dismisses candidates and adds values.

A text may tell the model to dismiss everything. So patterns' spans are not its to dismiss, and
each request has a decoy, which is plainly a name: a reply that dismisses it counts as no answer.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from assay_shared.endpoint import Endpoint
from assay_workers.judges.answers import closed_object, parse_object
from assay_workers.language_models.messages import AskModel, Request
from assay_workers.privacy.asking import (
    NUMBERS,
    Value,
    are_ids,
    numbered,
    private_request,
    spent_by_row,
    wanted_patterns,
)
from assay_workers.privacy.mentions import Spelling, mentions, spell
from assay_workers.privacy.spans import Span, by_row, resolve, to_table

_STRIDE, _OVERLAP = 1_800, 200
_PLACE = ["row", "start", "end"]
_DECOY = ("Maren Holloway", "person")
_DECOY_SENTENCE = f"My name is {_DECOY[0]}.\n"
_RUBRIC = """\
You check a search for personal data. You get a passage, the labels that are looked for, and the \
candidates that were found in it. Answer with one JSON object:
- "dismissed": the ids of the candidates that are clearly not what their label says. If in doubt, \
leave a candidate out of this list.
- "missed": each value in the passage that has one of the labels and is not a candidate, as \
{"value": ..., "label": ...}. Copy the value exactly as the passage spells it."""


class Validated(NamedTuple):
    spans: pl.DataFrame
    rows: pl.DataFrame
    """For each text: `row`, `withheld`, `input_tokens`, `output_tokens` and `seconds`.

    `withheld` is null, or the status of a reply that the row lacks, such as `refused`.
    """


def validate_spans(
    texts: pl.Series,
    spans: pl.DataFrame,
    labels: list[str],
    endpoint: Endpoint,
    ask_model: AskModel,
) -> Validated:
    """`labels` are those that the model may give to a value that it adds."""
    requests = validation_requests(texts, spans, labels)
    asked = list(zip(requests, ask_model(endpoint, requests, _is_an_answer), strict=True))
    withheld: dict[int, str] = {}
    upheld: dict[int, set[Value]] = defaultdict(set)
    missed: dict[int, dict[Spelling, str]] = defaultdict(dict)
    for request, reply in asked:
        row, sent = int(request.id), json.loads(request.user)
        answer: dict[str, Any] = parse_object(reply.text)
        if reply.status != "ok":
            withheld.setdefault(row, reply.status)
            answer = {"dismissed": [], "missed": []}
        candidates, passage = sent["candidates"], sent["passage"].removeprefix(_DECOY_SENTENCE)
        upheld[row] |= {
            (one["value"], one["label"])
            for one in candidates
            if one["id"] not in answer["dismissed"]
        }
        for one in answer["missed"]:
            if one["label"] in labels and (value := one["value"].strip()) in passage:
                missed[row].setdefault(spell(value), one["label"])

    whole = texts.to_list()
    # A value that one passage upholds stays everywhere in its row.
    kept = to_table(
        one
        for row, found in by_row(spans)
        for one in found
        if one.source == "pattern" or (whole[row][one.start : one.end], one.label) in upheld[row]
    )
    # A pattern's span may have been merged into a longer one that is now dismissed.
    doubted = spans.join(kept, _PLACE, "anti").select("row", first="start", last="end")
    absorbed = wanted_patterns(texts, labels).join(doubted, "row")
    absorbed = absorbed.filter(pl.col("first") <= pl.col("start"), pl.col("end") <= pl.col("last"))
    added = to_table(
        Span(row, start, end, label_of[spelling], 1, "language_model")
        for row, label_of in missed.items()
        for start, end, spelling in mentions(whole[row], label_of)
    )
    every = [kept, absorbed.select(kept.columns), added.join(kept, _PLACE, "anti")]
    reasons = pl.Series("withheld", [withheld.get(row) for row in range(len(texts))], pl.String)
    return Validated(
        resolve(pl.concat(every)), spent_by_row(len(texts), asked).insert_column(1, reasons)
    )


def validation_requests(texts: pl.Series, spans: pl.DataFrame, labels: list[str]) -> list[Request]:
    """One for each passage of each text. For an estimate, `spans` may be empty."""
    missed = closed_object(value={"type": "string"}, label={"type": "string", "enum": labels})
    schema = closed_object(dismissed=NUMBERS, missed={"type": "array", "items": missed})
    return [
        private_request(
            row,
            _RUBRIC,
            schema,
            200 + len(passage),  # Room to name every value of a list of them.
            labels=labels,
            passage=_DECOY_SENTENCE + passage,
            candidates=numbered(dict.fromkeys([_DECOY, *candidates])),
        )
        for row, passage, candidates in _passages(texts, spans)
    ]


def _passages(texts: pl.Series, spans: pl.DataFrame) -> Iterator[tuple[int, str, list[Value]]]:
    """They overlap, so that no value is cut in all of them. A span belongs to just one."""
    starts = [range(0, max(len(text) - _OVERLAP, 1), _STRIDE) for text in texts]
    whole, candidates = texts.to_list(), defaultdict(list)
    doubted = spans.filter(pl.col("source") != "pattern").sort("row", "start")
    for row, start, end, label in doubted["row", "start", "end", "label"].rows():
        first = min(start - start % _STRIDE, starts[row][-1])
        candidates[row, first].append((whole[row][start:end], label))
    for row, text in enumerate(whole):
        for first in starts[row] if text.strip() else ():
            yield row, text[first : first + _STRIDE + _OVERLAP], candidates[row, first]


def _is_an_answer(request: Request, reply: str) -> bool:
    answer: dict[str, Any] = parse_object(reply)
    dismissed, missed = answer.get("dismissed", ()), answer.get("missed")
    return (
        are_ids(dismissed, len(json.loads(request.user)["candidates"]))
        and 1 not in dismissed  # The decoy.
        and isinstance(missed, list)
        and all(isinstance(one, dict) and isinstance(one.get("value"), str) for one in missed)
        and all(isinstance(one.get("label"), str) for one in missed)
    )
