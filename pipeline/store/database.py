"""The connection pool, with the schema brought up to date on first use."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, cast

import psycopg
from psycopg import sql
from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Engine,
    Executable,
    Row,
    Table,
    TextClause,
    any_,
    create_engine,
    event,
    literal,
    make_url,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.exc import ArgumentError, DBAPIError

from pipeline.errors import HithertoError
from pipeline.settings import Settings
from pipeline.store.embedded import postgres

REVISION = "0001"  # Alembic is slow to import, so it loads only when the database is at another one
_MIGRATION_LOCK = 0x6869746865

AnyRow = Row[*tuple[Any, ...]]


@cache
def open_database(settings: Settings) -> Engine:
    engine = create_database_engine(settings)
    try:
        with engine.begin() as connection:
            if _revision(connection) != REVISION:
                _migrate(connection)
    except DBAPIError as error:
        raise HithertoError(explain(error)) from error
    os.register_at_fork(after_in_child=lambda: engine.dispose(close=False))
    return engine


def create_database_engine(settings: Settings) -> Engine:
    options: dict[str, Any] = {"hide_parameters": True, "pool_pre_ping": True, "max_overflow": 45}
    if settings.database_url:
        engine = create_engine(_psycopg_url(settings.database_url), **options)
    else:
        engine = create_engine("postgresql+psycopg://", creator=lambda: postgres.connect(settings), **options)

    @event.listens_for(engine, "connect")
    def plan_each_time(connection: psycopg.Connection, _: object) -> None:
        connection.prepare_threshold = None  # a plan that was made for empty tables would be kept as they fill

    return engine


@cache
def without_transactions(engine: Engine) -> Engine:
    return engine.execution_options(isolation_level="AUTOCOMMIT")


def explain(error: DBAPIError | psycopg.Error) -> str:
    cause = str(error.orig if isinstance(error, DBAPIError) else error).partition("\n")[0]
    if "vector" in cause:
        return f"The database needs pgvector. Have its admin install it and run CREATE EXTENSION vector: {cause}"
    return f"Cannot use the database. Check that it is up, and HITHERTO_DATABASE_URL if you set it: {cause}"


def copy_rows(connection: Connection, table: Table, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    target = sql.Identifier(str(table.schema), table.name)
    statement = sql.SQL("COPY {} ({}) FROM STDIN").format(target, sql.SQL(", ").join(map(sql.Identifier, columns)))
    with driver(connection).cursor() as cursor, cursor.copy(statement) as copy:
        for row in rows:
            copy.write_row(row)


def copy_dicts(connection: Connection, table: Table, rows: Sequence[dict[str, Any]]) -> None:
    """The rows have the same columns in the same order."""
    if rows:
        copy_rows(connection, table, list(rows[0]), (tuple(row.values()) for row in rows))


def among(column: ColumnElement[Any], values: Iterable[Any]) -> ColumnElement[bool]:
    """IN, with one parameter however many values there are."""
    return column == any_(literal(list(values), ARRAY(column.type)))


def driver(connection: Connection) -> psycopg.Connection:
    return cast(psycopg.Connection, connection.connection.driver_connection)


def first_rows(
    connection: Connection, query: Executable, parameters: Mapping[str, Any] | None = None
) -> Sequence[AnyRow]:
    """For ORDER BY with LIMIT, in a transaction. Postgres takes each user for a small one, and would sort all."""
    connection.execute(text("SET LOCAL enable_sort = off; SET LOCAL jit = off"))
    rows = connection.execute(query, parameters).all()
    connection.execute(text("SET LOCAL enable_sort TO DEFAULT; SET LOCAL jit TO DEFAULT"))
    return rows


def sql_file(beside: str, name: str) -> TextClause:
    return text(Path(beside).with_name(name).read_text(encoding="utf-8"))


def _psycopg_url(url: str) -> URL:
    try:
        parsed = make_url(url)
        if parsed.get_backend_name() in ("postgres", "postgresql"):
            return parsed.set(drivername="postgresql+psycopg")
    except (ArgumentError, ValueError):
        pass
    raise HithertoError("HITHERTO_DATABASE_URL should look like postgresql://user:password@host/database.")


def _revision(connection: Connection) -> str | None:
    if connection.scalar(text("SELECT to_regclass('store.alembic_version')")) is None:
        return None
    return connection.scalar(text("SELECT version_num FROM store.alembic_version"))  # type: ignore[no-any-return]


def _migrate(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    in_wheel = Path(__file__).with_name("migrations")
    scripts = in_wheel if in_wheel.exists() else Path(__file__).parents[2] / "migrations"
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _MIGRATION_LOCK})
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise HithertoError(f"A newer Hitherto wrote this database. Upgrade Hitherto. ({error})") from error
