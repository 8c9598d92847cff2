"""The command that sends a run to Weights & Biases."""

from dataclasses import asdict
from json import dumps
from pathlib import Path
from typing import Annotated

import typer

from assay import terminal
from assay.commands.options import Json, RunId
from assay_shared.paths import local_folder


def publish(
    run: RunId,
    tables: Annotated[
        bool, typer.Option("--tables", help="Send the figures as tables too.")
    ] = False,
    name: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name of yours to send as it is. May be repeated."),
    ] = None,
    workspace: Annotated[
        bool, typer.Option("--workspace", help="Save a workspace for its suite or sweep.")
    ] = False,
    output: Annotated[
        Path, typer.Option(metavar="DIR", help="Where an offline run is written.")
    ] = Path("assay-output"),
    json: Json = False,
) -> None:
    """Send a completed run's numbers to Weights & Biases. ASSAY_WANDB_* say where."""
    from assay.output.folder import OutputFolder
    from assay.publishing import publish as publishing
    from assay.runs import managing
    from assay_shared.publishing import Publishing
    from assay_shared.suite import Policy
    from assay_shared.validation import validate

    with managing.opened(run) as (site, found):
        own = Policy.model_validate(found.policy).wandb or Publishing()
        asked = validate(
            Publishing, {"tables": tables or own.tables, "names": [*(name or ()), *own.names]}
        )
        folder = OutputFolder(local_folder(output))
        folder.require_writable()
        published = publishing.publish(site, found.id, folder, asked, with_workspace=workspace)
    if json:
        print(dumps(asdict(published), indent=1))
        return
    terminal.show_table(["your name", "sent as"], list(map(list, published.aliases.items())), 2)
    terminal.say(f"Published to W&B: {published.location}")
    if published.workspace_url:
        terminal.say(f"Workspace: {published.workspace_url}")
