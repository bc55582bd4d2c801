"""What could not be read, kept until its file is imported again."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import Connection, delete, select

from connectors.contract import DateOrder
from pipeline.ingest.gate import Gate
from pipeline.store.database import among, copy_rows
from pipeline.store.tables import rejections
from pipeline.store.users import Lock, User


@dataclass(frozen=True)
class Rejection:
    file: str  # on disk
    place: str
    reason: str
    at: datetime
    # As given for that import:
    since: datetime | None
    until: datetime | None
    date_order: DateOrder | None
    root: str = ""


_COLUMNS = [field.name for field in fields(Rejection)]


def note(connection: Connection, user: User, found: Collection[Rejection]) -> None:
    if not found:
        return
    user.lock(connection, Lock.RECORDS)
    gate = Gate(connection, user)
    found = [one for one in found if gate.admits(one.file) and gate.admits(one.place)]
    copy_rows(connection, rejections, ["owner", *_COLUMNS], ((user.id, *vars(one).values()) for one in found))


def clear(connection: Connection, user: User, files: Collection[str]) -> None:
    connection.execute(delete(rejections).where(rejections.c.owner == user.id, among(rejections.c.file, files)))


def listed(user: User) -> list[Rejection]:
    query = select(*(rejections.c[name] for name in _COLUMNS))
    with user.engine.connect() as connection:
        found = connection.execute(query.where(rejections.c.owner == user.id).order_by(rejections.c.number))
        return [Rejection(*row) for row in found]
