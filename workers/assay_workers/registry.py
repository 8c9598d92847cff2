"""Every built-in name. Modules are imported only when a suite uses them."""

from assay_shared.cleaning.suite import Judge
from assay_shared.privacy import ANONYMIZERS
from assay_workers.cleaners.family import Cleaners
from assay_workers.plugins import Family
from assay_workers.scorers.judge_options import JUDGE_OPTIONS

_DEFECTS, _CLEANERS, _PROBES, _SCORERS = (
    f"assay_workers.{part}" for part in ("defects", "cleaners", "probes", "scorers")
)

DEFECTS = Family(
    noun="defects",
    entry_point_group="assay.defects",
    offered=frozenset({"rng", "test"}),
    extras={"pii": "privacy"},
    recipes={
        "none": f"{_DEFECTS}.recipes:none",
        "classic": f"{_DEFECTS}.recipes:classic",
    },
    built_in={
        "conflicts": f"{_DEFECTS}.classic:conflicts",
        "skew": f"{_DEFECTS}.classic:skew",
        "blanks": f"{_DEFECTS}.classic:blanks",
        "label_flips": f"{_DEFECTS}.label_flips:label_flips",
        "near_duplicates": f"{_DEFECTS}.near_duplicates:near_duplicates",
        "junk": f"{_DEFECTS}.junk:junk",
        "leakage": f"{_DEFECTS}.leakage:leakage",
        "pii": f"{_DEFECTS}.pii:pii",
        "rule_edits": f"{_DEFECTS}.rule_edits:rule_edits",
    },
)

_PRETRAINED = ("evaluator", "perplexity", "bertscore", "pair_metric")

SCORERS = Family(
    noun="scorer",
    entry_point_group="assay.scorers",
    offered=frozenset({"device", "ask_model"}),
    private=("ask_model",),
    built_in={name: f"{_SCORERS}.pretrained:{name}" for name in _PRETRAINED}
    | {name: f"{_SCORERS}.judges:{name}" for name in JUDGE_OPTIONS},
    extras=dict.fromkeys(_PRETRAINED, "gpu"),
    pins=dict.fromkeys(_PRETRAINED, "assay_workers.models.pretrained:pin_revision"),
    option_models=JUDGE_OPTIONS,
)

CONTROLS = frozenset({"truth", "other_kept"})
"""A step that takes one of these is a control: it knows more than its rows."""
_JUDGING = ("step_before", "ask_model", "model_outcomes", "shown_to_model")

CLEANERS = Cleaners(
    noun="cleaner",
    entry_point_group="assay.cleaners",
    offered=frozenset({"seed", "device", *CONTROLS, *_JUDGING, "privacy_tools"}),
    private=(*CONTROLS, *_JUDGING, "privacy_tools"),
    recipes={
        "none": f"{_CLEANERS}.recipes:none",
        "keep_first": f"{_CLEANERS}.recipes:keep_first",
        "drop_conflicts": f"{_CLEANERS}.recipes:drop_conflicts",
        "majority": f"{_CLEANERS}.recipes:majority",
        "cleanlab": f"{_CLEANERS}.recipes:cleanlab",
        "evidence": f"{_CLEANERS}.evidence:evidence",
    },
    built_in={
        "validate": f"{_CLEANERS}.validate:validate",
        "exact_duplicates": f"{_CLEANERS}.exact_duplicates:exact_duplicates",
        "near_duplicates": f"{_CLEANERS}.near_duplicates:near_duplicates",
        "thin_near_duplicates": f"{_CLEANERS}.thin_near_duplicates:thin_near_duplicates",
        "semantic_duplicates": f"{_CLEANERS}.semantic_duplicates:semantic_duplicates",
        "junk": f"{_CLEANERS}.junk:junk",
        "resolve_conflicts": f"{_CLEANERS}.resolve_conflicts:resolve_conflicts",
        "repair_labels": f"{_CLEANERS}.repair_labels:repair_labels",
        "judge": f"{_CLEANERS}.judge:judge",
        "redact": f"{_CLEANERS}.anonymizers:redact",
        "annotate": f"{_CLEANERS}.anonymizers:annotate",
        "hash": f"{_CLEANERS}.anonymizers:keyed_hash",
        "substitute": f"{_CLEANERS}.anonymizers:substitute",
        "rewrite": f"{_CLEANERS}.anonymizers:rewrite",
        "vote": f"{_CLEANERS}.controls:vote",
        "random": f"{_CLEANERS}.controls:random",
        "oracle": f"{_CLEANERS}.controls:oracle",
        "cleanlab_issues": f"{_CLEANERS}.cleanlab:cleanlab_issues",
        "semhash": f"{_CLEANERS}.semhash:semhash",
    },
    extras={"semantic_duplicates": "embeddings", "cleanlab_issues": "peers", "semhash": "peers"}
    | dict.fromkeys(ANONYMIZERS, "privacy"),
    option_models={"judge": Judge, **ANONYMIZERS},
    preludes={"judge": "evidence"},
    scorers=SCORERS,
    pins=SCORERS.pins,
)

PROBES = Family(
    noun="probe",
    entry_point_group="assay.probes",
    offered=frozenset({"seed", "device", "devices"}),
    built_in={
        "bag": f"{_PROBES}.bag:bag",
        "linear": f"{_PROBES}.linear:linear",
        "transformer": f"{_PROBES}.transformer:transformer",
    },
    extras={"transformer": "gpu"},
    pins={"transformer": "assay_workers.models.pretrained:pin_revision"},
)
