"""Step `judge`: a language model settles the rows that `repair_labels` is unsure of."""

from collections import Counter
from collections.abc import Callable, Sequence

import polars as pl

from assay_shared.cleaning.suite import Judge
from assay_workers.data.labels import class_names
from assay_workers.judges.labelling import (
    NO_CLASS,
    UNSURE,
    is_an_offered_answer,
    labelling_request,
    read_answer,
)
from assay_workers.judges.quoting import shown_classes
from assay_workers.language_models.messages import AskModel, Reply

SETTLED = ("confirmed", "relabelled", "dropped")

# The panel is unsure of a row unless it gives one label this probability.
_SURE = 0.9


def judge(
    rows: pl.DataFrame,
    /,  # It has an option of the same name.
    *,
    step_before: pl.DataFrame,
    ask_model: AskModel,
    model_outcomes: Counter[str],
    shown_to_model: Callable[[pl.Series], pl.Series] = lambda texts: texts,
    **given: object,
) -> pl.DataFrame:
    """Returns only the rows that it settles, and counts what became of every unsure one."""
    if "support" not in step_before.columns:  # There were too few rows to weigh any label.
        return rows.clear()
    options = Judge.model_validate(given)
    weighed = rows.join(step_before.select("row", "doubt", "suggested", "support"), on="row")
    unsure = weighed.filter(pl.col("support") < _SURE)
    asked = unsure.sort("support", "text", "row").head(options.rows)
    model_outcomes["over_limit"] += len(unsure) - len(asked)
    asked = asked.with_columns(text=shown_to_model(asked["text"]))
    model_outcomes["withheld"] += asked["text"].null_count()
    asked = asked.drop_nulls("text")

    classes = class_names(rows["label"])
    offered = [shown_classes(classes, two) for two in asked.select("label", "suggested").rows()]
    requests = [
        labelling_request(str(row), text, shown, options.task)
        for row, text, shown in zip(asked["row"], asked["text"], offered, strict=True)
    ]
    replies = ask_model(options, requests, is_an_offered_answer)

    settled = []
    for row, label, shown, reply in zip(
        asked["row"], asked["label"], offered, replies, strict=True
    ):
        outcome, new_label = _decide(reply, label, shown)
        model_outcomes[outcome] += 1
        if outcome in SETTLED:
            reason = "no_fitting_label" if outcome == "dropped" else "wrong_label"
            settled.append((row, new_label, outcome == "dropped", reason))
    schema = {"row": pl.UInt32, "label": pl.String, "drop": pl.Boolean, "reason": pl.String}
    return pl.DataFrame(settled, schema, orient="row")


def _decide(reply: Reply, label: str, classes: Sequence[str]) -> tuple[str, str]:
    if reply.status != "ok":
        return reply.status, label
    answer = read_answer(reply.text)
    if answer in (UNSURE, NO_CLASS):
        return "dropped" if answer == NO_CLASS else UNSURE, label
    chosen = classes[int(answer) - 1]
    return "confirmed" if chosen == label else "relabelled", chosen
