"""Who the owner is."""

from collections.abc import Iterable

from sqlalchemy import Connection, func, select, update

from connectors.contract import Kind, Voice
from pipeline.errors import HithertoError
from pipeline.extract.claims import read_again
from pipeline.ingest.gate import Gate
from pipeline.ingest.rows import identity
from pipeline.store.database import among, sql_file
from pipeline.store.tables import llm_state, records, users
from pipeline.store.users import Lock, User

# A Sent folder also holds mail that was passed on unchanged, under its first sender.
_SHARE_OF_SENT_MAIL = 0.1


def identify(user: User, names: Iterable[str], *, replace: bool = False) -> list[str]:
    """Add to the owner's names and addresses, and read again what that changes. Returns them all."""
    given = {identity(name) for name in names}
    if "" in given:
        raise HithertoError("A name or address cannot be empty.")
    with user.engine.begin() as connection:
        user.lock(connection, Lock.RECORDS)
        known = user.identities(connection)
        identities = sorted(given if replace else given.union(known))
        if identities != known:
            set_identities(connection, user, identities)
    return identities


def learn(connection: Connection, user: User, names: Iterable[str]) -> list[str]:
    """Take names from an export, each only once, so that one that the owner has removed stays out."""
    if not (offered := {identity(name) for name in names} - {""}):
        return []
    user.lock(connection, Lock.RECORDS)
    offered = set(filter(Gate(connection, user).admits, offered))
    known, earlier = connection.execute(
        select(users.c.identities, users.c.offered_identities).where(users.c.id == user.id)
    ).one()
    connection.execute(
        update(users).where(users.c.id == user.id).values(offered_identities=sorted({*earlier, *offered}))
    )
    if new := sorted(offered.difference(known, earlier)):
        set_identities(connection, user, sorted([*known, *new]))
    return new


def has_full_name(connection: Connection, user: User) -> bool:
    return any(" " in name for name in user.identities(connection))


def senders_of_sent_mail(connection: Connection, user: User) -> list[str]:
    """Their addresses, and their names where those are full ones."""
    sent = select(records.c.author_address, func.mode().within_group(records.c.author_name), func.count()).where(
        records.c.owner == user.id, records.c.by_owner, records.c.voice == Voice.OWNER, records.c.kind == Kind.MAIL
    )
    senders = connection.execute(sent.group_by(records.c.author_address)).all()
    enough = _SHARE_OF_SENT_MAIL * sum(count for *_, count in senders)
    usual = [(address, name) for address, name, count in senders if "@" in address and count >= enough]
    return [address for address, _ in usual] + [name for _, name in usual if " " in name and "@" not in name]


def set_identities(connection: Connection, user: User, identities: list[str]) -> None:
    connection.execute(update(users).where(users.c.id == user.id).values(identities=identities))
    connection.execute(update(llm_state).where(llm_state.c.owner == user.id).values(next_chunk=0))
    owned, matches = records.c.owner == user.id, records.c.handles.overlap(identities)
    misjudged = update(records).where(owned, records.c.voice == Voice.UNKNOWN, records.c.by_owner != matches)
    changed = connection.execute(
        misjudged.values(by_owner=matches).returning(records.c.conversation, records.c.id, records.c.at)
    )
    # Whether a booking, an invitation, a confirmation or a memory counts depends on the names too.
    named = select(records.c.id, records.c.at).where(owned, records.c.kind != Kind.MESSAGE, records.c.may_claim)
    conversations, again = set(), set()
    for conversation, record_id, at in changed.all():
        conversations.add(conversation)
        again.add((record_id, at))
    neighbours = select(records.c.id, records.c.at).where(
        owned, records.c.by_owner, among(records.c.conversation, conversations)
    )
    read_again(connection, user, again.union(map(tuple, connection.execute(named.union(neighbours)))))


def likely_owners(user: User) -> dict[str, list[list[str]]]:
    """For each source in which the owner is not yet known, its likeliest people, each with what to identify as."""
    found: dict[str, list[list[str]]] = {}
    with user.engine.connect() as connection:
        for source, names in connection.execute(sql_file(__file__, "likely_owners.sql"), {"owner": user.id}):
            found.setdefault(source, []).append([name for name in dict.fromkeys(names) if name])
    return found
