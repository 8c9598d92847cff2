"""Opening the database, and bringing its tables up to date."""

import math
import sqlite3
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    Connection,
    Engine,
    create_engine,
    event,
    func,
    inspect,
    make_url,
    select,
    text,
)
from sqlalchemy.exc import ArgumentError

from assay_shared.errors import InputError, ServiceError
from assay_shared.extras import require

MIGRATIONS = Path(__file__).parent / "migrations"

_SQLITE = ("sqlite", "sqlite+pysqlite")
_MIGRATION_LOCK = 0x61737361  # Any number that every process agrees on.


def open_engine(address: str, lease_seconds: float) -> Engine:
    try:
        url = make_url(address)
    except ArgumentError, ValueError:
        url = None
    # A database in memory would be another, empty one for each thread.
    if url and url.drivername in _SQLITE and url.database not in (None, "", ":memory:"):
        engine = create_engine(url, connect_args={"timeout": 60}, hide_parameters=True)
        event.listen(engine, "connect", _configure_sqlite)
        # A deferred transaction that reads and then writes fails at once if another is writing.
        event.listen(engine, "begin", lambda db: db.exec_driver_sql("BEGIN IMMEDIATE"))
        return engine
    if url and url.get_backend_name() in ("postgresql", "postgres"):
        require("fleet", "A ledger in Postgres")
        return _postgres_engine(url, lease_seconds)
    raise InputError("ASSAY_DATABASE_URL must look like postgresql://user:password@host/database.")


def _postgres_engine(url: URL, lease_seconds: float) -> Engine:
    """Neither side waits for a silent other for longer than a lease."""
    milliseconds = round(lease_seconds * 1000)
    probe_seconds = math.ceil(lease_seconds / 4)
    engine = create_engine(
        url.set(drivername="postgresql+psycopg"),
        connect_args={
            "connect_timeout": 10,
            "tcp_user_timeout": milliseconds,
            "keepalives_idle": probe_seconds,
            "keepalives_interval": probe_seconds,
        },
        pool_pre_ping=True,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def limit_idleness(connection: Any, _: object) -> None:
        # A worker that froze or was cut off in a transaction would keep its locks for ever.
        connection.execute(f"SET idle_in_transaction_session_timeout = {milliseconds}")
        connection.commit()

    return engine


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # Or the driver would begin transactions its own way.
    _use_write_ahead_log(connection)
    connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """The switch reads and then writes, so it fails at once if another is creating the file."""
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
        connection.executescript("BEGIN EXCLUSIVE; COMMIT")  # This does wait, up to the timeout.


def migrate(engine: Engine) -> None:
    """Run the migrations that are due. Several processes may call this at once."""
    # A migration's file is named `<revision>_<subject>.py`, and revisions count up.
    revisions = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/0*.py"))
    with engine.begin() as connection:
        if engine.dialect.name == "postgresql":
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        current = _current_revision(connection)
        if current == revisions[-1]:
            return
        if current and current not in revisions:
            raise ServiceError("The ledger was written by a newer Assay. Upgrade this one.")

        if engine.dialect.name == "postgresql":  # The imports below can outlast a short lease.
            connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = '5min'"))
        if current is None:
            _create_tables(connection, revisions[-1])
            return

        from alembic import command
        from alembic.config import Config

        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")


def _create_tables(connection: Connection, revision: str) -> None:
    """A new ledger has no past to go through, and importing Alembic is a tenth of a small run."""
    from assay_shared.ledger import model_tables, tables  # noqa: F401 (both fill the metadata)

    tables.Table.metadata.create_all(connection, checkfirst=False)
    connection.execute(text("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)"))
    connection.execute(text("INSERT INTO alembic_version VALUES (:head)"), {"head": revision})


def _current_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision
