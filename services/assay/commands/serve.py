"""The command that serves the dashboard."""

from typing import Annotated

import typer

from assay_shared.extras import require


def serve(
    address: Annotated[
        str, typer.Option(help="Where to listen. Beyond loopback, set ASSAY_DASHBOARD_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(min=0, max=65_535, help="The port to listen on; 0 takes any.")
    ] = 8400,
) -> None:
    """Serve a read-only dashboard of runs and their results.

    With ASSAY_DASHBOARD_TOKEN set, sign in with that and the user name `assay`.
    """
    require("dashboard", "The dashboard")

    from assay.dashboard import server

    server.serve(address, port)
