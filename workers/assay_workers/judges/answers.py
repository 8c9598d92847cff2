"""Answers as JSON objects."""

import json
from typing import Any


def closed_object(**properties: object) -> dict[str, Any]:
    """A schema with these keys and no other, as the providers' strict modes want it."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def parse_object(reply: str) -> dict[str, object]:
    """Empty unless the reply is a JSON object. Where no schema is enforced, it may be fenced."""
    try:
        parsed = json.loads(reply.strip().removeprefix("```json").strip("`"))
    except ValueError, RecursionError:
        return {}
    return parsed if isinstance(parsed, dict) else {}
