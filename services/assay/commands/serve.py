"""Commands."""


def serve() -> None:
    raise NotImplementedError
