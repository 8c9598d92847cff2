"""Commands."""


def export() -> None:
    raise NotImplementedError
