"""Scripts that make a loopback server answer audits and the step `judge`."""

import json

import polars as pl


def entry(id, score):
    criteria = dict.fromkeys(["label_consistency", "clarity", "signal", "overall"], score)
    return {"id": id, **criteria, "unsafe": False, "issues": ["wrong_label"] * (score == 1)}


def sent_rows(prompt):
    return [json.loads(line) for line in prompt.user.splitlines()[1:]]


def scoring(score):
    """Gives each row `score(row)`, last row first."""
    return lambda prompt: json.dumps(
        {"rows": [entry(row["id"], score(row)) for row in reversed(sent_rows(prompt))]}
    )


def knowing(file):
    """A model that has the file's own labels. It scores a row 9 or 1, or names a text's class."""
    truth = dict(pl.read_csv(file, infer_schema=False).select("text", "label").rows())

    def script(prompt):
        if "rows" in prompt.schema["properties"]:
            return scoring(lambda row: 9 if truth.get(row["text"]) == row["label"] else 1)(prompt)
        header, row = map(json.loads, prompt.user.splitlines())
        numbers = {name: number for number, name in header["classes"].items()}
        return json.dumps({"answer": numbers.get(truth.get(row["text"]), "none")})

    return script
