"""Save one user's memory to one file."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from sqlalchemy import Connection, Select, Table, func, select

from pipeline.ingest.files import AnyPath
from pipeline.portable.archive import Archive, write_archive
from pipeline.portable.destination import destination, whole_file
from pipeline.portable.sections import SAVED, Account, Entry, Header
from pipeline.store.tables import accounts, records, users, vectors
from pipeline.store.users import User

_ROWS_AT_ONCE = 200
_AFTER_VECTOR_HEADER = 5


@dataclass(frozen=True)
class Backup:
    path: Path
    size: int  # in bytes
    user_id: str  # whose memory was saved
    at: datetime
    records: int  # saved, or restored
    accounts: list[str]  # to connect again after a restore, since a backup holds no sign-in
    kept_out: int = 0  # records that a restore left out, as they are now forgotten, excluded or too old

    @classmethod
    def of(cls, file: Path, header: Header, kept_out: int = 0) -> Self:
        names = [account.name for account in header.accounts]
        count = header.counts[records.name] - kept_out
        return cls(file, file.stat().st_size, header.user, header.at, count, names, kept_out)


def write_backup(user: User, path: AnyPath, *, overwrite: bool = False) -> Backup:
    file = destination(user, path, overwrite=overwrite)
    with whole_file(file, overwrite=overwrite) as draft:
        with snapshot(user) as connection:
            header = _header(connection, user)
            write_archive(draft, header, (one for table in SAVED for one in saved_entries(connection, user, table)))
        Archive(draft, str(path)).check()
    return Backup.of(file, header)


@contextmanager
def snapshot(user: User) -> Iterator[Connection]:
    """Sees the database as it is at the first query, and holds up no writer."""
    with user.engine.connect() as connection:
        yield connection.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)


def saved_entries(connection: Connection, user: User, table: Table) -> Iterator[Entry]:
    query = _saved_rows(user, table)
    if table is records:
        query = query.order_by(records.c.at, records.c.position, records.c.id)
    with connection.execute(query.execution_options(yield_per=_ROWS_AT_ONCE)) as rows:
        for row in rows:
            yield SAVED[table].model_validate(row._asdict())


def _saved_rows(user: User, table: Table) -> Select[*tuple[Any, ...]]:
    if table is not vectors:
        return select(*(table.c[name] for name in SAVED[table].model_fields)).where(table.c.owner == user.id)
    floats = func.substr(func.halfvec_send(vectors.c.embedding), _AFTER_VECTOR_HEADER).label("embedding")
    searched = select(users.c.edition).where(users.c.id == user.id).scalar_subquery()
    return select(vectors.c.digest, floats).where(vectors.c.owner == user.id, vectors.c.edition == searched)


def _header(connection: Connection, user: User) -> Header:
    row = connection.execute(select(users).where(users.c.id == user.id)).one()
    connected = select(accounts.c.name, accounts.c.kind).where(accounts.c.owner == user.id).order_by(accounts.c.name)
    return Header(
        user=user.name,
        at=user.now(),
        identities=row.identities,
        offered_identities=row.offered_identities,
        embedding_model=row.embedding_model,
        accounts=[Account(name=name, kind=kind) for name, kind in connection.execute(connected)],
        counts={
            table.name: connection.scalars(select(func.count()).select_from(_saved_rows(user, table).subquery())).one()
            for table in SAVED
        },
    )
