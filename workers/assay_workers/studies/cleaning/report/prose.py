"""The sentences of a report that are not verdicts."""

import math
from collections.abc import Iterator
from typing import Any

from assay_shared.cleaning.results import DatasetResult, Results
from assay_shared.statistics.verdicts import MIN_SEEDS
from assay_workers.report.formats import joined, plural
from assay_workers.report.of_run import incomplete, provenance_table
from assay_workers.report.table import Table
from assay_workers.studies.cleaning.report import audit_tables, privacy_tables

_IMBALANCED = 10


def alerts(results: Results) -> Iterator[str]:
    """What a reader must know before, or do after, reading the verdicts."""
    yield from incomplete(results)
    if results.gate:
        outcome = "passed" if results.gate.passed else "failed"
        yield " ".join(
            [f"The gate ({results.gate.requirement}) {outcome}.", *results.gate.unmet[:5]]
        )
    yield from privacy_tables.alerts(results)
    yield from audit_tables.alerts(results)
    for name, rows in results.review_files.items():
        yield (
            f"To settle it, check {plural(rows, 'held-out row')}: fill in the column correct_label "
            f"of {name}, and hand it back with --reviewed, or as `reviewed:` in the suite."
        )


def legend(results: Results) -> str:
    """For a reader who has never seen Assay's words."""
    probes = list(dict.fromkeys(arm.probe for arm in results.arms))
    cleaned = any(one.cleaner == "evidence" for one in results.headlines)
    return (
        ("evidence is Assay's cleaner. " if cleaned else "")
        + f"Small models ({joined(probes)}) were trained with and without each change, and scored "
        "on rows that they had not seen. Macro-F1 is a score from 0 to 100 in which every class "
        "counts the same."
    )


def profile(dataset: DatasetResult) -> dict[str, str]:
    """Of the whole training file."""
    texts = dataset.texts
    length = f"median {dataset.median_length:,} characters, longest {dataset.longest:,}"
    if not dataset.classes:
        return {"task": "none, as there are no labels", "rows": f"{texts.rows:,}", "length": length}
    sizes = sorted(
        (rows, name) for name, rows in zip(dataset.classes, dataset.class_rows, strict=True) if rows
    )
    (least, rarest), (most, commonest) = sizes[0], sizes[-1]
    task = "binary" if len(sizes) == 2 else "multi-class"
    copies = texts.duplicate_rows - texts.duplicate_groups
    facts = {
        "task": f"{task} classification{', imbalanced' if most >= _IMBALANCED * least else ''}",
        "rows": f"{texts.rows:,}"
        + f", of which {texts.empty_rows:,} lack text" * (texts.empty_rows > 0),
        "classes": f"{len(sizes):,}, from {rarest:.60} ({least:,}) to {commonest:.60} ({most:,})",
        "length": length,
        "duplicates": f"{plural(copies, 'row')} repeating an earlier text",
        "conflicts": f"{plural(texts.conflict_groups, 'text')} under more than one label",
        "overlap": f"{plural(dataset.test_overlap, 'test row')} also in train",
    }
    if noise := dataset.label_noise:
        likely = f"{math.floor(100 * noise.low)}% to {math.ceil(100 * noise.high)}%"
        facts["label noise"] = f"about {noise.rate:.0%} ({likely}), consistent mistakes aside"
    if dataset.reviewed_rows:
        facts["reviewed"] = f"{plural(dataset.reviewed_rows, 'test label')} checked by a person"
    return facts


def method(results: Results) -> list[str]:
    protocol = [f"{key} {value}" for key, value in results.method.protocol]
    return [
        "Every arm of a dataset is scored on the same test rows, fixed before any defects or "
        "cleaning. Arms are paired by seed, and a two-way t-test counts both seeds and test rows "
        "as sources of error.",
        "A comparison is helped or harmed if its adjusted p is under 0.05. It is no_harm if its "
        f"interval rules out a loss of {100 * results.method.margin:.1f} points, and otherwise, or "
        f"with under {MIN_SEEDS} seeds, inconclusive. A cleaner harmed if any probe or metric says "
        "so. It helped if macro-F1 says so on one probe and the rest show at least no harm.",
        "The probes are small models that stand in for yours; a larger one may react differently.",
        f"Protocol: {joined(protocol)}.",
    ]


def provenance(results: Results) -> Table:
    rows = []
    for dataset in results.datasets:
        hashes = [f"train {dataset.hash[:16]}", f"test {dataset.test_hash[:16]}"]
        hashes += [f"{version.name} {version.hash[:16]}" for version in dataset.versions[1:]]
        rows.append(
            [
                f"dataset {dataset.name}",
                f"{dataset.origin}; {dataset.sampling} sampling; {', '.join(hashes)}",
            ]
        )
    for family, recipes in results.method.recipes.items():
        rows += [
            [f"{family}: {name}", ", ".join(map(_call, steps))]
            for name, steps in recipes.items()
            if steps
        ]
    seeds = dict.fromkeys(seed for arm in results.arms or results.privacy for seed in arm.seeds)
    rows.append(["seeds", ", ".join(map(str, seeds))])
    return provenance_table(results, results.method.versions, *rows)


def _call(step: Any) -> str:
    options = ", ".join(
        f"{key}={value}" for key, value in step.items() if key != "name" and value is not None
    )
    return f"{step['name']}({options})" if options else str(step["name"])
