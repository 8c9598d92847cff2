"""Commands."""


def sweep() -> None:
    raise NotImplementedError
