"""The judge of `evaluate: true`. It answers in numbers, so no value is in what is kept."""

import json
from typing import Any, NamedTuple

import polars as pl

from assay_shared.endpoint import Endpoint
from assay_workers.judges.answers import closed_object, parse_object
from assay_workers.language_models.messages import AskModel, Request
from assay_workers.privacy.asking import (
    LONGEST_WHOLE_TEXT,
    NUMBERS,
    are_ids,
    numbered,
    private_request,
    spent_by_row,
    values_by_row,
)

CRITERIA = ("detection", "type_fidelity", "relational_consistency", "attribute_fidelity")
# The others leave a marker, which has no type, relation or attribute to get wrong.
_LIFELIKE = ("substitute", "rewrite")

_MOST_COUNTED = 10_000
_COUNT = {"type": "integer"}
_DETECTION = {"wrong_detections": NUMBERS, "missed": _COUNT}
_REPLACEMENT = {
    "wrong_type": NUMBERS,
    "relations": _COUNT,
    "broken_relations": _COUNT,
    "wrong_attributes": NUMBERS,
}
_DETECTION_RUBRIC = """\
You judge how a text was anonymized. You get the original, the labels that were looked for, and \
the entities that were found. Answer with one JSON object:
- "wrong_detections": the ids of the entities that are not what their label says.
- "missed": how many values with one of the labels are in the original but were not found."""
_REPLACEMENT_RUBRIC = """
You also get the anonymized text, in which something else stands for each entity.
- "wrong_type": the ids whose stand-in is another kind of thing, such as a city for a person.
- "relations": how many ties the original has between entities, such as two mentions of one \
person, a person and their e-mail address, or a city and its country.
- "broken_relations": how many of those the anonymized text contradicts.
- "wrong_attributes": the ids whose stand-in contradicts what the text implies of the entity, \
such as a person's gender or age."""
_VERDICTS = pl.Schema(
    {
        "row": pl.Int64,
        "criterion": pl.String,
        "verdict": pl.String,
        "checked": pl.Int64,
        "failed": pl.Int64,
    }
)


class Judged(NamedTuple):
    verdicts: pl.DataFrame
    """Four for each text: `row`, `criterion`, `verdict`, and the counts `checked` and `failed`.

    A verdict is `passed`, `failed`, `not_applicable`, or `unscored` where the judge gave no
    answer or the text is too long for it. The last two count nothing, so counts can be summed.
    """
    rows: pl.DataFrame
    """For each text: `row`, `input_tokens`, `output_tokens` and `seconds`."""


def judge_fidelity(
    texts: pl.Series,
    outputs: pl.Series,
    spans: pl.DataFrame,
    labels: list[str],
    strategy: str,
    endpoint: Endpoint,
    ask_model: AskModel,
) -> Judged:
    """`outputs` are the anonymized texts, null where withheld; `labels` what was looked for."""
    requests = fidelity_requests(texts, outputs, spans, labels, strategy)
    asked = list(zip(requests, ask_model(endpoint, requests, _is_an_answer), strict=True))
    counts = {
        int(request.id): _counts(request, parse_object(reply.text))
        for request, reply in asked
        if reply.status == "ok"
    }
    with_entities = set(spans["row"])
    verdicts = []
    for row, output in enumerate(outputs):
        was_replaced = _was_replaced(strategy, output, row in with_entities)
        for criterion in CRITERIA:
            checked, failed = counts.get(row, {}).get(criterion, (0, 0))
            if criterion != "detection" and not was_replaced:
                verdict = "not_applicable"
            elif row not in counts:
                verdict = "unscored"
            elif criterion == "relational_consistency" and not checked:
                verdict = "not_applicable"
            else:
                verdict = "failed" if failed else "passed"
            verdicts.append((row, criterion, verdict, checked, failed))
    return Judged(pl.DataFrame(verdicts, _VERDICTS, orient="row"), spent_by_row(len(texts), asked))


def fidelity_requests(
    texts: pl.Series, outputs: pl.Series, spans: pl.DataFrame, labels: list[str], strategy: str
) -> list[Request]:
    """One for each text, also where nothing was found. For an estimate, give `texts` twice."""
    values, requests = values_by_row(texts, spans), []
    for row, (text, output) in enumerate(zip(texts, outputs, strict=True)):
        if len(text) > LONGEST_WHOLE_TEXT:
            continue
        entities = numbered(values.get(row, []))
        rubric, asked = _DETECTION_RUBRIC, _DETECTION
        data = {"labels": labels, "original": text, "entities": entities}
        if _was_replaced(strategy, output, bool(entities)):
            rubric, asked = rubric + _REPLACEMENT_RUBRIC, asked | _REPLACEMENT
            data["anonymized"] = output
        tokens = 150 + 12 * len(entities)
        requests.append(private_request(row, rubric, closed_object(**asked), tokens, **data))
    return requests


def _was_replaced(strategy: str, output: str | None, has_entities: bool) -> bool:
    return strategy in _LIFELIKE and output is not None and has_entities


def _is_an_answer(request: Request, reply: str) -> bool:
    answer: dict[str, Any] = parse_object(reply)
    entities = _entities_in(request)
    return all(
        are_ids(answer.get(key), entities)
        if kind == NUMBERS
        else type(answer.get(key)) is int and 0 <= answer[key] <= _MOST_COUNTED
        for key, kind in (request.schema or {})["properties"].items()
    )


def _counts(request: Request, answer: dict[str, Any]) -> dict[str, tuple[int, int]]:
    """How many things were checked, and how many of them failed, by criterion."""
    entities, missed = _entities_in(request), answer["missed"]
    counts = {"detection": (entities + missed, len(set(answer["wrong_detections"])) + missed)}
    if "relations" in (request.schema or {})["properties"]:
        broken = answer["broken_relations"]
        counts["relational_consistency"] = (max(answer["relations"], broken), broken)
        counts["type_fidelity"] = (entities, len(set(answer["wrong_type"])))
        counts["attribute_fidelity"] = (entities, len(set(answer["wrong_attributes"])))
    return counts


def _entities_in(request: Request) -> int:
    return len(json.loads(request.user)["entities"])
