"""The database's clock, by which all leases run, since hosts' clocks differ."""

import time
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, func, select

_TRUSTED_SECONDS = 1


class Clock:
    """It is asked once a second at most, and this host counts the time in between."""

    def __init__(self) -> None:
        self._reading = (float("-inf"), datetime.min.replace(tzinfo=UTC))

    def read(self, connection: Connection) -> datetime:
        if connection.dialect.name == "sqlite":
            return datetime.now(UTC)
        if time.monotonic() - self._reading[0] > _TRUSTED_SECONDS:
            theirs = connection.execute(select(func.clock_timestamp())).scalar_one()
            self._reading = (time.monotonic(), theirs)
        ours, theirs = self._reading
        return theirs + timedelta(seconds=time.monotonic() - ours)
