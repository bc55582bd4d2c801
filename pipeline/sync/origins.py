"""What becomes of a record when an account no longer holds it. It goes when its last origin does."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Text, func, literal, select, text, update

from connectors.contract import Kind
from connectors.live.kinds import CALENDARS, FORGETS_THE_PAST
from pipeline.extract.claims import read_again
from pipeline.ingest.writer import drop_profiles_resting_on, remove_records
from pipeline.store.database import AnyRow, among
from pipeline.store.tables import accounts, entries, holdings, records
from pipeline.store.users import Lock, User

_EARLIER_STATUS = "status_before_deletion"
_RECENT = timedelta(7)
_ADOPT = text("""
UPDATE store.records
SET origins = ARRAY(SELECT DISTINCT CASE WHEN one ^@ :inside THEN :account ELSE one END FROM unnest(origins) one)
WHERE owner = :owner AND EXISTS (SELECT FROM unnest(origins) one WHERE one ^@ :inside)
RETURNING id::text
""")


def release(connection: Connection, user: User, account: AnyRow, record_ids: set[str], *, gone_upstream: bool) -> None:
    if not record_ids:
        return
    user.lock(connection, Lock.RECORDS)
    released = _records(user, record_ids - _held(connection, user, record_ids, accounts.c.id == account.id))
    if gone_upstream and account.kind in FORGETS_THE_PAST:
        released &= records.c.at > user.now() - _RECENT
    without_origin = update(records).where(released).values(origins=func.array_remove(records.c.origins, account.name))
    left = connection.execute(without_origin.returning(records.c.id, records.c.origins)).all()
    doomed = [record for record, origins in left if not origins]
    if not gone_upstream:
        drop_profiles_resting_on(connection, user, doomed)
    remove_records(connection, user, doomed)
    if gone_upstream and account.kind in CALENDARS:
        _cancel_deleted_events(connection, user, {record for record, origins in left if origins})


def adopt_files(connection: Connection, user: User, account: AnyRow) -> set[str]:
    """A watched folder's exports have their files as origins, so as to outlast them. This makes them the account's."""
    user.lock(connection, Lock.RECORDS)
    inside = account.name.removeprefix(f"{account.kind}:").rstrip("/") + "/"
    return set(connection.scalars(_ADOPT, {"owner": user.id, "inside": inside, "account": account.name}))


def restore(connection: Connection, user: User, account: AnyRow, record_ids: Collection[str]) -> None:
    """Events that were deleted, and that the calendar holds again."""
    if account.kind in CALENDARS and record_ids:
        status = func.jsonb_build_object("status", records.c.details[_EARLIER_STATUS])
        marked = _records(user, record_ids) & records.c.details.has_key(_EARLIER_STATUS)
        _change_details(
            connection, user, marked, records.c.details.concat(status).op("-")(literal(_EARLIER_STATUS, Text))
        )


def _cancel_deleted_events(connection: Connection, user: User, record_ids: set[str]) -> None:
    """An old export or the invitation still has them, but a calendar's word is the latest."""
    deleted = record_ids - _held(connection, user, record_ids, accounts.c.kind.in_(CALENDARS))
    marks = func.jsonb_build_object("status", "cancelled", _EARLIER_STATUS, records.c.details["status"])
    unmarked = _records(user, deleted) & (records.c.kind == Kind.EVENT) & ~records.c.details.has_key(_EARLIER_STATUS)
    _change_details(connection, user, unmarked, records.c.details.concat(marks))


def _held(connection: Connection, user: User, record_ids: set[str], by: ColumnElement[bool]) -> set[str]:
    query = select(holdings.c.record_id).select_from(holdings.join(entries).join(accounts))
    return set(
        connection.scalars(query.where(accounts.c.owner == user.id, by, among(holdings.c.record_id, record_ids)))
    )


def _records(user: User, record_ids: Collection[str]) -> ColumnElement[bool]:
    return (records.c.owner == user.id) & among(records.c.id, record_ids)


def _change_details(
    connection: Connection, user: User, which: ColumnElement[bool], details: ColumnElement[Any]
) -> None:
    changed = update(records).where(which).values(details=details).returning(records.c.id, records.c.at)
    read_again(connection, user, connection.execute(changed).all())
