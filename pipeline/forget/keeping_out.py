"""Exclusions and retention periods. Each also applies to what is stored already."""

from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from sqlalchemy import Connection, Select, delete, select, update
from sqlalchemy.dialects.postgresql import insert

from pipeline.errors import HithertoError
from pipeline.forget import selection
from pipeline.forget.erase import erase_quotations, erase_records, lock_out_writers
from pipeline.forget.forgetting import Forgetting, Forgotten, wipe_copies
from pipeline.ingest.exclusions import Excluded, Exclusion, ids_for, quotes_one_of
from pipeline.ingest.source_names import known_source
from pipeline.ingest.writer import have_claims, remove_records
from pipeline.query import session
from pipeline.store.tables import exclusions, records, retention, tombstones
from pipeline.store.users import Lock, User
from pipeline.sync import sources
from pipeline.text import storable

MAX_DAYS = 36_500


def exclude(user: User, exclusion: Exclusion, *, dry_run: bool) -> Forgotten:
    def find(connection: Connection) -> set[str]:
        if not dry_run:
            connection.execute(insert(exclusions).values(owner=user.id, **vars(exclusion)).on_conflict_do_nothing())
        if exclusion.kind in (Excluded.LABEL, Excluded.FOLDER):
            return selection.where(connection, user, records.c.filings.contains([exclusion.id]))
        doomed = set()
        for record in selection.read_records(connection, user):
            if exclusion.id in ids_for(record):
                doomed.add(record.key)
            elif quotes_one_of(record, {exclusion.id}):
                replies.add(record.key)
        if replies and not dry_run:
            erase_quotations(connection, user, replies)
        return doomed

    replies: set[str] = set()
    forgotten = Forgetting(user, dry_run=dry_run).records(find, exclusion=exclusion.id)
    if replies and not (dry_run or forgotten.count):
        forgotten.remains.extend(wipe_copies(user))
    return replace(forgotten, quotations=len(replies))


def include(user: User, exclusion_id: str) -> None:
    with user.engine.begin() as connection:
        user.lock(connection, Lock.RECORDS)
        this = delete(exclusions).where(exclusions.c.owner == user.id, exclusions.c.id == storable(exclusion_id))
        if not connection.execute(this).rowcount:
            raise HithertoError("No exclusion has that id. `exclude` lists them.")
        connection.execute(
            delete(tombstones).where(tombstones.c.owner == user.id, tombstones.c.exclusion == exclusion_id)
        )
    sources.want_what_is_not_stored(user)


def retain(user: User, source: str, days: int | None, *, dry_run: bool) -> Forgotten:
    if days is not None and not (isinstance(days, int) and 0 < days <= MAX_DAYS):
        raise HithertoError(f"A retention period is 1 to {MAX_DAYS:,} days.")
    source = source if source in periods(user) else known_source(user, source)

    def find(connection: Connection) -> set[str]:
        if not dry_run:
            connection.execute(delete(retention).where(retention.c.owner == user.id, retention.c.source == source))
        if days and not dry_run:
            connection.execute(insert(retention).values(owner=user.id, source=source, days=days))
        return _expired(connection, user, source, days) if days else set()

    return Forgetting(user, dry_run=dry_run).records(find, for_good=False)


def periods(user: User) -> dict[str, int]:
    query = select(retention.c.source, retention.c.days).where(retention.c.owner == user.id)
    with user.reader.connect() as connection:
        return dict(connection.execute(query.order_by(retention.c.source)).all())


def owners_due(today: date) -> Select[Any]:
    return select(retention.c.owner).where(retention.c.applied_on.is_distinct_from(today))


def remove_expired(user: User) -> None:
    """Once a day. It does not rewrite the tables, so the bytes stay until they are overwritten or wiped."""
    with user.engine.begin() as connection:
        if not connection.execute(owners_due(user.today()).where(retention.c.owner == user.id)).first():
            return
        lock_out_writers(connection, user)
        applied = update(retention).where(retention.c.owner == user.id).values(applied_on=user.today())
        found = connection.execute(applied.returning(retention.c.source, retention.c.days)).all()
        doomed = [one for source, days in found for one in _expired(connection, user, source, days)]
        (erase_records if have_claims(connection, user, doomed) else remove_records)(connection, user, doomed)
    if doomed:
        session.drop_copies(user)


def _expired(connection: Connection, user: User, source: str, days: int) -> set[str]:
    return selection.where(connection, user, records.c.source == source, records.c.at < user.now() - timedelta(days))
