"""The command that frees space."""


def prune() -> None:
    """Delete the artifacts that no kept run needs."""
    raise NotImplementedError
