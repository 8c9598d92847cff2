"""Taking from a run's results what its study allows, and nothing else."""

from operator import attrgetter

from assay.publishing.names import Names
from assay.publishing.publication import Cell, Publication, Rows
from assay.runs.launch import Launch
from assay.studies.front import front
from assay_shared.errors import InputError
from assay_shared.ledger.tables import Run
from assay_shared.results import BaseResults

MAX_METRICS = 20_000


def publication(
    run: Run, run_digest: str, results: BaseResults, names: Names, *, with_tables: bool
) -> Publication:
    def cell(value: Cell) -> Cell:
        return names(value) if isinstance(value, str) else value

    metrics: dict[str, Cell] = {}
    tables = {}
    for section, allowed in front(run.study).published.items():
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
