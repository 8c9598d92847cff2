"""The command that serves Flower."""

from typing import Annotated

import typer


def flower(
    address: Annotated[
        str, typer.Option(help="Where to listen. Beyond loopback, set ASSAY_FLOWER_PASSWORD.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65_535, help="The port to listen on.")] = 5555,
) -> None:
    """Serve a read-only view of the fleet's workers and tasks.

    With ASSAY_FLOWER_PASSWORD set, sign in with that and the user name `assay`.
    """
    from assay_shared.settings import Settings

    Settings.read().broker()  # Says what is missing, where the import would only fail.

    from assay.fleet.flower import serve

    serve(address, port)
