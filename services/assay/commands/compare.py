"""Commands."""


def compare() -> None:
    raise NotImplementedError
