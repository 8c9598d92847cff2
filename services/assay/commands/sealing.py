"""Commands."""


def seal() -> None:
    raise NotImplementedError


def import_run() -> None:
    raise NotImplementedError
