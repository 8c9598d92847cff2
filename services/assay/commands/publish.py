"""Commands."""


def publish() -> None:
    raise NotImplementedError
