"""The allow-list: all that is taken from a run's results."""

from operator import attrgetter
from typing import NamedTuple

from assay.publishing.names import Names
from assay.publishing.publication import Cell, Publication, Rows
from assay.runs.launch import Launch
from assay_shared.errors import InputError
from assay_shared.ledger.tables import Run
from assay_shared.results import BaseResults

MAX_METRICS = 20_000


class _Section(NamedTuple):
    """Of one list in results.json."""

    ids: str
    figures: str


_ARM = "dataset defects cleaner"
_TEST = "delta ci_low ci_high p_value p_adjusted"
_USAGE = "usage.tokens.input usage.tokens.output usage.cost_usd"
_SECTIONS = {
    "cleaning": {
        "datasets": _Section("name", "train_rows test_rows"),
        "arms": _Section(
            f"{_ARM} probe",
            "rows.mean accuracy.mean accuracy.std macro_f1.mean macro_f1.std train_seconds.mean",
        ),
        "comparisons": _Section(f"{_ARM} baseline probe metric", f"seeds {_TEST} verdict"),
        "audits": _Section(f"{_ARM} name", "requested scored mean_score cost_usd"),
    },
    "fluency": {
        "workflows": _Section("name", "method assigned candidates"),
        "checkpoints": _Section("evaluator step", "loss seconds"),
        "figures": _Section(
            "panel dataset figure.scorer figure.metric", "figure.value figure.ci_low figure.ci_high"
        ),
        "scoring": _Section("on scorer", "texts texts_per_second"),
        "spending": _Section("purpose subject model", _USAGE),
    },
    "mcq": {
        "datasets": _Section("name", "questions"),
        "scores": _Section("dataset model mode", "status scored unparsed score ci_low ci_high"),
        "comparisons": _Section(
            "dataset model mode baseline baseline_mode", f"pairs {_TEST} significant"
        ),
        "spending": _Section("model mode", _USAGE),
    },
}


def publication(
    run: Run, run_digest: str, results: BaseResults, names: Names, *, with_tables: bool
) -> Publication:
    def cell(value: Cell) -> Cell:
        return names(value) if isinstance(value, str) else value

    metrics: dict[str, Cell] = {}
    tables = {}
    for section, allowed in _SECTIONS[run.study].items():
        ids, figures = allowed.ids.split(), allowed.figures.split()
        # W&B reads a dot as nesting.
        columns = [
            field.removeprefix("figure.").removesuffix(".mean").replace(".", "_")
            for field in (*ids, *figures)
        ]
        rows = [
            [cell(attrgetter(field)(one)) for field in (*ids, *figures)]
            for one in getattr(results, section)
        ]
        for row in rows:
            prefix = "/".join([section, *(str(part) for part in row[: len(ids)] if part)])
            named = list(zip(columns, row, strict=True))[len(ids) :]
            metrics |= {f"{prefix}/{name}": value for name, value in named if value is not None}
        if with_tables and rows:
            tables[section] = Rows(columns=columns, rows=rows)
    if len(metrics) > MAX_METRICS:
        raise InputError(
            f"Run {run.id} has {len(metrics):,} figures; the limit for W&B is {MAX_METRICS:,}. "
            "`assay export` writes them all."
        )

    config: dict[str, Cell] = {"study": run.study, "suite": names(run.suite), "run_id": run.id}
    parameters = {}
    if of_sweep := Launch.model_validate(run.launch).of_sweep:
        config |= {"sweep": names(of_sweep.sweep), "setting": of_sweep.setting}
        for path in of_sweep.parameters:
            parameters["/".join(map(names, path.split(".")))] = cell(run.tags[path])
    return Publication(
        id=run_digest[:32],
        name=run.id,
        group=str(config.get("sweep", config["suite"])),
        config=config,
        parameters=parameters,
        metrics=metrics,
        tables=tables,
    )
