"""The process that talks to W&B. It has an empty home and folder, and no variable but Assay's."""

import sys
from pathlib import Path

import wandb

from assay.publishing.publication import Errand, Receipt

_LONGEST_TAG = 64


def send(errand: Errand) -> Receipt:
    publication = errand.publication
    settings = wandb.Settings(
        console="off",
        silent=True,
        disable_code=True,
        save_code=False,
        disable_git=True,
        host="redacted",
        x_disable_meta=True,
        x_disable_stats=True,
        x_disable_machine_info=True,
        x_save_requirements=False,
    )
    with wandb.init(
        id=publication.id,
        name=publication.name,
        group=publication.group,
        job_type="assay",
        tags=[f"{name}:{label}"[:_LONGEST_TAG] for name, label in errand.labels.items()],
        config={**publication.parameters, **publication.config, **errand.labels},
        resume="allow",
        settings=settings,
    ) as run:
        # Publishing again replaces a summary, where it would add to a history.
        run.summary.update(publication.metrics)
        for name, given in publication.tables.items():
            table = wandb.Table(columns=list(given.columns), data=given.rows)
            # Unless it is bound first, it also becomes an artifact, which records a local path.
            table.bind_to_run(run, name, "summary")  # type: ignore[no-untyped-call]
            run.summary[f"tables/{name}"] = table
        url, entity, project = None if run.offline else run.url, run.entity, run.project
    if not errand.with_workspace:
        return Receipt(url=url)

    from assay.publishing.workspace import workspace

    saved = workspace(publication, entity, project).save()  # type: ignore[no-untyped-call]
    return Receipt(url=url, workspace_url=saved.url)


if __name__ == "__main__":
    receipt = send(Errand.model_validate_json(sys.stdin.read()))
    Path(sys.argv[1]).write_text(receipt.model_dump_json())
