"""Where a server listens."""

import ipaddress
from collections.abc import Iterator
from contextlib import contextmanager

from assay_shared.errors import InputError


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


@contextmanager
def binding(address: str, port: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot listen on {address} port {port}: {error.strerror}. "
            "Choose another --address or --port."
        ) from None


def web_address(host: str, port: int) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"
