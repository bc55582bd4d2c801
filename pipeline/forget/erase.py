"""Delete records with all that was derived from them, inside the caller's transaction."""

from collections.abc import Collection
from datetime import date

from sqlalchemy import Connection, Table, delete, select, update

from pipeline.consolidate.stage import refresh_facts
from pipeline.extract.claims import extract_claims
from pipeline.ingest.writer import drop_quotations, remove_records
from pipeline.store.database import among
from pipeline.store.tables import claims, metadata, pending, profiles, records, users
from pipeline.store.users import Lock, User
from pipeline.vocabulary import Stage

_IN_ORDER = Lock.RECORDS, Lock.CLAIMS, Lock.EMBED, Lock.ENTITIES, Lock.FACTS


def lock_out_writers(connection: Connection, user: User) -> None:
    """Waits for the batches in hand."""
    for lock in _IN_ORDER:
        user.lock(connection, lock)


def erase_records(connection: Connection, user: User, record_ids: Collection[str]) -> None:
    remove_records(connection, user, list(record_ids))
    connection.execute(delete(pending).where(pending.c.owner == user.id, among(pending.c.record_id, record_ids)))
    _read_corrections_again(connection, user)
    _erase_profiles(connection, user)


def erase_quotations(connection: Connection, user: User, record_ids: Collection[str]) -> None:
    """The replies stay, and so do the facts from their own words."""
    claimed = select(claims.c.record_id, claims.c.attribute, claims.c.value, claims.c.stance)
    claimed = claimed.where(claims.c.owner == user.id, among(claims.c.record_id, record_ids))
    before = set(connection.execute(claimed))
    drop_quotations(connection, user, record_ids)
    if with_claims := {claim.record_id for claim in before}:
        query = select(records).where(records.c.owner == user.id, among(records.c.id, with_claims))
        extract_claims(connection, user, connection.execute(query).all())
    if not before <= set(connection.execute(claimed)):
        _erase_profiles(connection, user)


def _erase_profiles(connection: Connection, user: User) -> None:
    """All earlier ones, since nothing says which records they rest on."""
    connection.execute(delete(profiles).where(profiles.c.owner == user.id))
    connection.execute(
        update(users).where(users.c.id == user.id).values(resolved_for=date.min, generation=users.c.generation + 1)
    )
    refresh_facts(connection, user)


def erase_user_data(connection: Connection, user: User, keep: Collection[Table] = ()) -> None:
    lock_out_writers(connection, user)
    for table in reversed(metadata.sorted_tables):
        if "owner" in table.c and table not in keep:
            connection.execute(delete(table).where(table.c.owner == user.id))
    unknown = dict.fromkeys(("embedding_model", "next_model", "resolved_for", "resolved_at", "resolve_seconds"))
    emptied = {"identities": [], "offered_identities": [], "chunk_count": 0, "term_count": 0, "next_chunk": 0}
    changed = {"generation": users.c.generation + 1, "resolutions": users.c.resolutions + 1}
    connection.execute(update(users).where(users.c.id == user.id).values(unknown | emptied | changed))


def _read_corrections_again(connection: Connection, user: User) -> None:
    """A correction's claims repeat the value of the turn before it, so they cannot wait for a worker."""
    waiting = select(pending.c.record_id).where(pending.c.owner == user.id, pending.c.stage == Stage.CLAIMS)
    correcting = select(claims.c.record_id).where(claims.c.owner == user.id, claims.c.details.has_key("correction"))
    query = select(records).where(records.c.owner == user.id, records.c.id.in_(waiting.intersect(correcting)))
    if found := connection.execute(query).all():
        extract_claims(connection, user, found)
