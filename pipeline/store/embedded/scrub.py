"""Take what has been deleted out of the embedded Postgres's files. A DELETE only marks rows."""

import time

import psycopg
from filelock import FileLock
from psycopg import sql

from pipeline.errors import HithertoError
from pipeline.settings import Settings
from pipeline.store.embedded import places, postgres
from pipeline.store.tables import SCHEMA, metadata

PATIENCE_SECONDS = 60

_OLDER_THAN = """
SELECT pid, backend_type FROM pg_stat_activity
WHERE pid <> pg_backend_pid() AND greatest(age(backend_xmin), age(backend_xid)) >= age(%s::xid)
"""
_DROP_STATISTICS = """
DELETE FROM pg_statistic WHERE starelid IN (SELECT oid FROM pg_class WHERE relnamespace = %s::regnamespace)
"""


def scrub(settings: Settings) -> None:
    """It rewrites every table, and readers of each wait meanwhile."""
    tables = [sql.Identifier(SCHEMA, table.name) for table in metadata.sorted_tables]
    with FileLock(places.private_folder(settings, "run") / "scrub.lock"), postgres.connect(settings) as connection:
        connection.autocommit = True
        connection.execute(sql.SQL("SET lock_timeout = {}").format(PATIENCE_SECONDS * 1000))
        try:
            _outlast_older_transactions(connection)
            connection.execute(_DROP_STATISTICS, [SCHEMA])  # they hold samples, which ANALYZE keeps for an empty table
            connection.execute(sql.SQL("VACUUM (FULL, ANALYZE) {}").format(sql.SQL(", ").join(tables)))
            _outlast_older_transactions(connection)
            connection.execute("VACUUM FULL pg_statistic, pg_rewrite")  # `sql` names the user in its passing views
            connection.execute("SELECT pg_switch_wal()")
            connection.execute("CHECKPOINT")
        except psycopg.Error as error:
            raise HithertoError(
                f"It is forgotten, but not yet wiped from the disk ({error.diag.message_primary}). Run "
                "`hitherto forget --wipe` when that is put right."
            ) from None
    for log in settings.home.glob("*/server.log"):
        log.write_bytes(b"")


def _outlast_older_transactions(connection: psycopg.Connection) -> None:
    """Postgres keeps a deleted row for as long as one of them could see it. Ending one loses nothing that is stored."""
    [(now,)] = connection.execute("SELECT xid(pg_current_xact_id())::text").fetchall()
    deadline = time.monotonic() + PATIENCE_SECONDS
    while older := connection.execute(_OLDER_THAN, [now]).fetchall():
        for process, kind in older:
            if kind == "autovacuum worker" or time.monotonic() > deadline:
                connection.execute("SELECT pg_terminate_backend(%s)", [process])
        time.sleep(0.02)
