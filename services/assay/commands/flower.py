"""The command that serves Flower."""


def flower() -> None:
    """Serve a read-only view of the fleet's workers and tasks."""
    raise NotImplementedError
