"""Faults that have to be made from inside a process. Files in CHAOS_SWITCHES turn them on."""

import errno
import os
import uuid
from pathlib import Path

from kombu.transport.redis import Channel

SWITCHES = Path(os.environ["CHAOS_SWITCHES"])
put, sync = Channel._put, os.fsync


def put_twice(channel, queue, message, **options):
    put(channel, queue, message, **options)
    if (SWITCHES / "send twice").exists():
        message["properties"]["delivery_tag"] = str(uuid.uuid4())
        put(channel, queue, message, **options)
        (SWITCHES / "sent twice").touch()


def sync_or_fail(file):
    try:
        (SWITCHES / "fail a write").unlink()
    except FileNotFoundError:
        return sync(file)
    os.ftruncate(file, 10)
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


Channel._put, os.fsync = put_twice, sync_or_fail
