"""What the requests about personal data share: their form, their limit, and what they took."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from assay_workers.judges.quoting import as_line, instructions
from assay_workers.language_models.messages import Reply, Request
from assay_workers.privacy.patterns import find_patterns
from assay_workers.privacy.spans import by_row

LONGEST_WHOLE_TEXT = 20_000
"""In characters, for the tasks that cannot be done on a part of a text."""

NUMBERS = {"type": "array", "items": {"type": "integer"}}

Value = tuple[str, str]
"""As the text spells it, and its label."""


def private_request(
    row: int, rubric: str, schema: dict[str, Any], answer_tokens: int, **data: object
) -> Request:
    return Request(
        str(row), instructions(rubric, None), as_line(**data), schema, answer_tokens, private=True
    )


def values_by_row(texts: pl.Series, spans: pl.DataFrame) -> dict[int, list[Value]]:
    """The distinct values of each row that has any, in the order of the text."""
    whole = texts.to_list()
    return {
        row: list(dict.fromkeys((whole[row][one.start : one.end], one.label) for one in found))
        for row, found in by_row(spans)
    }


def wanted_patterns(texts: pl.Series, labels: list[str]) -> pl.DataFrame:
    return find_patterns(texts).filter(pl.col("label").is_in(labels))


def numbered(values: Iterable[Value]) -> list[dict[str, object]]:
    return [
        {"id": number, "value": value, "label": label}
        for number, (value, label) in enumerate(values, 1)
    ]


def are_ids(given: object, count: int) -> bool:
    return isinstance(given, list) and all(type(id) is int and 1 <= id <= count for id in given)


def spent_by_row(rows: int, asked: Iterable[tuple[Request, Reply]]) -> pl.DataFrame:
    """`row`, `input_tokens`, `output_tokens` and `seconds`. A reused reply takes none of them."""
    taken = pl.DataFrame(
        [
            (int(request.id), reply.tokens.input, reply.tokens.output, reply.latency_seconds)
            for request, reply in asked
            if not reply.reused
        ],
        {
            "row": pl.Int64,
            "input_tokens": pl.Int64,
            "output_tokens": pl.Int64,
            "seconds": pl.Float64,
        },
        orient="row",
    )
    every = pl.select(row=pl.int_range(rows))
    return every.join(taken.group_by("row").sum(), "row", "left", maintain_order="left").fill_null(
        0
    )
