"""From texts to anonymized texts and their measures: detect, validate, replace, evaluate."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from assay_shared.errors import InputError, SuiteError, suggest
from assay_shared.privacy import DEFAULT_MODEL, Anonymizer, Hash, Rewrite
from assay_workers.language_models.messages import AskModel
from assay_workers.privacy.detection import ON_REQUEST, detect
from assay_workers.privacy.entities import find_entities
from assay_workers.privacy.fidelity import judge_fidelity
from assay_workers.privacy.measures import measure_rows
from assay_workers.privacy.replacement import replace
from assay_workers.privacy.rewriting import rewrite_texts
from assay_workers.privacy.secret import read_secret, secret_problem
from assay_workers.privacy.spans import LABELS, to_table
from assay_workers.privacy.tags import Tags
from assay_workers.privacy.validation import validate_spans


@dataclass(frozen=True)
class Anonymized:
    originals: pl.Series
    texts: pl.Series
    """Null where a row is withheld."""
    spans: pl.DataFrame
    """In the originals, each with its `replacement`. They hold values: never record them."""
    outcomes: pl.DataFrame
    """For each text: why it is `withheld`, or null; `seconds`, `input_tokens`, `output_tokens`."""
    verdicts: pl.DataFrame | None
    """As `judge_fidelity` gives them."""

    @cached_property
    def rows(self) -> pl.DataFrame:
        """The outcomes beside what `measure_rows` counts. It holds no text and no value."""
        measures = measure_rows(self.originals, self.texts, self.spans)
        return self.outcomes.hstack(measures.drop("withheld"))


def _no_models(purpose: str) -> AskModel:
    raise InputError(f"To {purpose}, a language model is asked, which only `assay submit` does.")


@dataclass(frozen=True)
class Tools:
    """What a run lends an anonymizer."""

    device: str = "cpu"
    entities_in: Callable[[pl.Series], pl.DataFrame] | None = None
    """In place of `find_entities` on that device."""
    ask_for: Callable[[str], AskModel] = _no_models
    """By purpose."""
    observe: Callable[[pl.DataFrame, Anonymized], None] = lambda rows, done: None
    """A step tells it of the training rows."""


PLAIN = Tools()


def anonymize(
    texts: pl.Series, options: Anonymizer, tools: Tools = PLAIN, seed: int = 0
) -> Anonymized:
    secret = (
        read_secret(options.secret_env).get_secret_value() if isinstance(options, Hash) else None
    )
    texts, labels, spent = texts.fill_null(""), wanted_labels(options), []
    withheld = pl.Series("withheld", dtype=pl.String).clear(len(texts))
    candidates = _candidates(texts, options, tools)
    start = time.perf_counter()
    spans = detect(texts, candidates, entities=options.entities, threshold=options.threshold)
    seconds = time.perf_counter() - start
    if options.validator:
        ask = tools.ask_for("validate")
        spans, asked = validate_spans(texts, spans, labels, options.validator, ask)
        withheld = asked["withheld"]
        spent.append(asked)

    if isinstance(options, Rewrite):
        asked = rewrite_texts(
            texts,
            spans.filter(withheld.is_null().gather(spans["row"])),
            labels,
            options.rewriter,
            tools.ask_for("rewrite"),
            risk_tolerance=options.risk_tolerance,
            repairs=options.repairs,
        )
        outputs, withheld = asked["text"], withheld.fill_null(asked["withheld"])
        spans = spans.with_columns(replacement=pl.lit(None, pl.String))
        spent.append(asked)
    else:
        start = time.perf_counter()
        outputs, spans = replace(
            texts,
            spans,
            options.strategy,  # type: ignore[arg-type]
            secret=secret,
            seed=seed,
            **options.model_dump(include={"digest_length"}),
        )
        seconds += time.perf_counter() - start
    outputs = pl.select(pl.when(withheld.is_null()).then(outputs).alias(texts.name)).to_series()

    verdicts = None
    if judge := options.evaluator:
        ask = tools.ask_for("evaluate")
        verdicts, asked = judge_fidelity(
            texts, outputs, spans, labels, options.strategy, judge, ask
        )
        spent.append(asked)
    outcomes = _sum_by_row(texts, seconds, spent).insert_column(0, withheld)
    return Anonymized(texts, outputs, spans, outcomes, verdicts)


def wanted_labels(options: Anonymizer) -> list[str]:
    return options.entities or [label for label in LABELS if label not in ON_REQUEST]


def require_ready(options: Anonymizer, *, need_secret: bool) -> None:
    """Refuse a missing secret, and a label that nothing finds: a typo would let its values by."""
    if need_secret and (problem := secret_problem(options)):
        raise InputError(problem)
    known = list(LABELS)
    if set(options.entities or ()) - set(known) and options.model not in (None, DEFAULT_MODEL):
        known += _labels_of(str(options.model), options.revision)
    for label in options.entities or ():
        if label not in known:
            raise SuiteError(f"Unknown label {label!r}. {suggest(label, known)}", "entities")


def _labels_of(model: str, revision: str) -> list[str]:
    from assay_workers.models.loading import loading

    with loading(f"the model {model!r}", "Give a token-classification model's Hugging Face id"):
        from transformers import AutoConfig

        config = AutoConfig.from_pretrained(model, revision=revision, trust_remote_code=False)
    return Tags.of(model, config.id2label).labels


def _candidates(texts: pl.Series, options: Anonymizer, tools: Tools) -> pl.DataFrame:
    if not options.model or texts.is_empty():
        return to_table([])
    if tools.entities_in:
        return tools.entities_in(texts)
    distinct = texts.unique(maintain_order=True)
    found = find_entities(distinct, options.model, options.revision, tools.device)
    rows = pl.DataFrame({"text": texts}).with_row_index("row")
    return found.select(pl.exclude("row"), text=distinct.gather(found["row"])).join(rows, "text")


def _sum_by_row(texts: pl.Series, seconds: float, spent: list[pl.DataFrame]) -> pl.DataFrame:
    """Work on the whole column is shared out by length."""
    length = pl.first().str.len_bytes().cast(pl.Int64) + 1
    own = texts.to_frame().select(
        seconds=seconds * length / length.sum(), input_tokens=length * 0, output_tokens=length * 0
    )
    return sum((asked.select(own.columns) for asked in spent), own)
