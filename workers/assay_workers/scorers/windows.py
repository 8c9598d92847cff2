"""A text that is too long for an encoder, as several inputs that together hold all of it."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from assay_workers.models.inference import Model

_SENTENCE_ENDS = tuple(".!?\u3002\uff01\uff1f\u061f\u0964")


class Window(NamedTuple):
    text: int
    """The place of the text that it is a part of."""
    tokens: list[int]
    size: int
    """How many of the tokens are the text's own, and not special ones."""


def windows(model: Model, texts: Sequence[str]) -> list[Window]:
    """In order. A text in which the tokenizer finds nothing has none."""
    encoded = model.tokenizer(texts, return_special_tokens_mask=True, verbose=False)
    found, limit = [], model.max_tokens
    for place, (ids, special) in enumerate(
        zip(encoded["input_ids"], encoded["special_tokens_mask"], strict=True)
    ):
        if 0 in special:
            start, stop = special.index(0), len(ids) - special[::-1].index(0)
            body, room = ids[start:stop], max(limit - (len(ids) - (stop - start)), 1)
            for first, last in pairwise([0, *_cuts(body, room, model.tokenizer), len(body)]):
                tokens = ids[:start] + body[first:last] + ids[stop:]
                found.append(Window(place, tokens, last - first))
    return found


def _cuts(body: list[int], room: int, tokenizer: Any) -> Iterator[int]:
    """Into parts of a like size, between sentences if it can be: half of one reads as a fault."""
    if len(body) <= room:
        return
    stops = {id for id in set(body) if tokenizer.decode([id]).rstrip().endswith(_SENTENCE_ENDS)}
    start = 0
    while (rest := len(body) - start) > room:
        even = rest // -(-rest // room)
        sizes = [size for size in range(even // 2 + 1, room + 1) if body[start + size - 1] in stops]
        start += min(sizes, key=lambda size: abs(size - even), default=even)
        yield start
