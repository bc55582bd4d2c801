"""Read stored records."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, false, func, select, tuple_

from connectors.contract import Kind, Voice
from pipeline.errors import HithertoError
from pipeline.ingest.rows import thread_name
from pipeline.ingest.turns import SOURCE as LIVE_CHAT
from pipeline.store.database import among, first_rows
from pipeline.store.tables import records
from pipeline.store.users import User
from pipeline.text import storable

_PAGE = 1000
_HEADER = (
    records.c.id,
    records.c.external_id,
    records.c.kind,
    records.c.source,
    records.c.thread,
    func.coalesce(func.nullif(records.c.author_name, ""), records.c.author_address).label("author"),
    records.c.by_owner,
    (records.c.voice == Voice.ASSISTANT.value).label("by_assistant"),
    records.c.at,
    records.c.title,
)
_WHOLE = select(*_HEADER, records.c.text, records.c.quoted, records.c.signature)
_ORDER = records.c.at, records.c.position, records.c.id
_NEWEST_FIRST = [column.desc() for column in _ORDER]
_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass(frozen=True)
class Header:
    id: str
    external_id: str
    kind: Kind
    source: str
    thread: str
    author: str
    by_owner: bool
    by_assistant: bool
    at: datetime
    title: str


@dataclass(frozen=True)
class Record(Header):
    text: str  # what the author wrote
    quoted: str  # quoted, forwarded and attached text
    signature: str


def all_records(user: User) -> Iterator[Record]:
    """Oldest first, a page at a time, with no transaction left open in between."""
    first = page = (
        _WHOLE.add_columns(records.c.position).where(records.c.owner == user.id).order_by(*_ORDER).limit(_PAGE)
    )
    while True:
        with user.engine.connect() as connection:
            rows = first_rows(connection, page)
        yield from map(_record, rows)
        if len(rows) < _PAGE:
            return
        last = rows[-1]
        after = tuple_(*_ORDER) > tuple_(last.at, last.position, func.cast(last.id, records.c.id.type))
        page = first.where(records.c.at >= last.at, after)


def one_record(user: User, record_id: str) -> Record:
    """By its id, or by its source's own id where only one record has that."""
    given = storable(str(record_id))
    is_named = records.c.id == given if _ID.fullmatch(given) else false()
    with user.reader.connect() as connection:
        for condition in is_named, records.c.external_id == given:
            if (
                len(found := connection.execute(_WHOLE.where(records.c.owner == user.id, condition).limit(2)).all())
                == 1
            ):
                return _record(found[0])
    raise HithertoError("That id does not name one record. `search --json` shows ids.")


def newest_records(connection: Connection, user: User, record_ids: Collection[str], count: int) -> list[Record]:
    query = _WHOLE.where(records.c.owner == user.id, among(records.c.id, record_ids))
    return [_record(row) for row in connection.execute(query.order_by(*_NEWEST_FIRST).limit(count))]


def latest_turns(user: User, session_id: str, count: int) -> list[Record]:
    """Newest first."""
    in_session = records.c.owner == user.id, records.c.thread == thread_name(session_id), records.c.source == LIVE_CHAT
    query = _WHOLE.where(*in_session).order_by(*_NEWEST_FIRST).limit(count)
    with user.engine.connect() as connection:
        return [_record(row) for row in connection.execute(query)]


def _record(row: Row[*tuple[Any, ...]]) -> Record:
    values: dict[str, Any] = {field.name: row._mapping[field.name] for field in fields(Record)}
    values["kind"] = Kind(row.kind)
    return Record(**values)
