"""Scripts that make a loopback server validate spans, rewrite texts and judge them."""

import json
import re


def validating(dismiss=(), find=None):
    """Dismisses the candidates with these values, and reports `find`, a label by value."""

    def script(prompt):
        candidates = json.loads(prompt.user)["candidates"]
        dismissed = [one["id"] for one in candidates if one["value"] in dismiss]
        missed = [{"value": value, "label": label} for value, label in (find or {}).items()]
        return json.dumps({"dismissed": dismissed, "missed": missed})

    return script


def rewriting(prompt):
    """Does as it is told."""
    sent = json.loads(prompt.user)
    values = sorted((one["value"] for one in sent["remove"]), key=len, reverse=True)
    pattern = "|".join(map(re.escape, values))
    return json.dumps({"text": re.sub(pattern, "someone", sent["text"], flags=re.IGNORECASE)})


def judging(**faults):
    """Finds no fault but these."""

    def script(prompt):
        asked = prompt.schema["properties"]
        fine = {key: [] if kind["type"] == "array" else 0 for key, kind in asked.items()}
        return json.dumps({key: faults.get(key, value) for key, value in fine.items()})

    return script


def obliging(prompt):
    """Any of the three tasks."""
    asked = prompt.schema["properties"]
    script = rewriting if "text" in asked else validating() if "dismissed" in asked else judging()
    return script(prompt)
