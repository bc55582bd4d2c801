"""Store a batch of records, with their keyword index and their to-do tickets, in one transaction."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, select, update
from sqlalchemy.dialects.postgresql import insert

from connectors.contract import STORED_ID, Listing, Record, Voice
from pipeline.extract.claims import may_hold_claims, read_again
from pipeline.extract.neighbours import turns_after
from pipeline.extract.photos import located
from pipeline.index import keywords
from pipeline.index.vectors import drop_unused, embedding_urgency
from pipeline.ingest import rows
from pipeline.ingest.exclusions import ids_for_folder
from pipeline.ingest.gate import Gate
from pipeline.ingest.invitations import Organisers
from pipeline.ingest.listings import Listings
from pipeline.store import pending, tables
from pipeline.store.database import among, copy_dicts
from pipeline.store.pending import StoredRecord
from pipeline.store.tables import chunks, claims, records
from pipeline.store.users import Lock, User
from pipeline.vocabulary import Attribute, Stage


@dataclass
class Batch:
    records: list[tuple[Record, str]] = field(default_factory=list)  # each with its origin, if it has one
    listings: list[Listing] = field(default_factory=list)


@dataclass(frozen=True)
class Written:
    new: set[str]  # the ids of new or changed records
    refused: list[tuple[str, str]]  # the origin and the reason of each that may not be stored


class Entering(NamedTuple):
    id: str
    record: Record  # cleaned
    fingerprint: str  # of its original
    origins: list[str]
    filings: Collection[str]


def write_batch(connection: Connection, user: User, batch: Batch, *, dry_run: bool = False) -> Written:
    """After a dry run, the caller rolls back."""
    if not (batch.records or batch.listings):
        return Written(set(), [])
    user.lock(connection, Lock.RECORDS)
    gate = Gate(connection, user)
    batch, refused = _admitted(gate, batch)
    changes = _Changes(connection, user, batch)
    if dry_run:
        return Written(set(changes.new), refused)
    gate.note_excluded()
    labelled_since = select(records.c.id).where(records.c.owner == user.id, among(records.c.id, gate.newly_excluded))
    if excluded := connection.scalars(labelled_since).all() if gate.newly_excluded else ():
        drop_profiles_resting_on(connection, user, excluded)
        changes.replaced.update(excluded)
    if changes.renewed:
        renew = update(records).where(records.c.owner == user.id, records.c.id == bindparam("record"))
        connection.execute(renew, changes.renewed)
    remove_records(connection, user, [*changes.replaced, *changes.listings.superseded_stored_records()])
    entering = [
        Entering(
            one, rows.cleaned(located(user, raw)), rows.fingerprint(raw), changes.origins[one], changes.filings[one]
        )
        for one, raw in changes.new.items()
    ]
    insert_records(connection, user, entering)
    if sources := {record.source for record, _ in batch.records}:
        noted = insert(tables.imports).values([{"owner": user.id, "source": s, "at": user.now()} for s in sources])
        connection.execute(noted.on_conflict_do_update(index_elements=["owner", "source"], set_={"at": user.now()}))
    return Written(set(changes.new), refused)


def _admitted(gate: Gate, batch: Batch) -> tuple[Batch, list[tuple[str, str]]]:
    ids = [rows.record_id(record.source, record.key) for record, _ in batch.records]
    copies: dict[str, Record] = {}
    for record_id, (record, _) in zip(ids, batch.records, strict=True):
        earlier = copies.get(record_id)  # a mail can lie in two folders, of which only one is excluded
        copies[record_id] = replace(record, filed_under=earlier.filed_under + record.filed_under) if earlier else record
    reasons = gate.refusals(copies)
    admitted = Batch(listings=[one for one in batch.listings if gate.admits(one.thread) and gate.admits(one.mailed_by)])
    refused = []
    for record_id, (record, origin) in zip(ids, batch.records, strict=True):
        if record_id in reasons:
            refused.append((origin or record.source, reasons[record_id]))
        else:
            admitted.records.append((gate.without_excluded_quotes(record), gate.label(origin)))
    return admitted, refused


class _Changes:
    def __init__(self, connection: Connection, user: User, batch: Batch) -> None:
        incoming = [record for record, _ in batch.records]
        organisers = Organisers(connection, user, incoming, batch.listings)
        self.listings = Listings(connection, user, list(filter(organisers.allow, batch.listings)), incoming)
        self.new: dict[str, Record] = {}  # to insert
        self.origins: defaultdict[str, list[str]] = defaultdict(list)
        self.filings: defaultdict[str, set[str]] = defaultdict(set)
        self.replaced = set(organisers.forged_records)  # stored ones that go
        self.renewed: list[dict[str, object]] = []  # stored ones that stay, with a later version or another origin
        for record, origin in batch.records:
            if organisers.allow(record):
                self._note(record, origin)
        known = select(records.c.id, records.c.version, records.c.fingerprint, records.c.origins, records.c.filings)
        for stored in connection.execute(known.where(records.c.owner == user.id, among(records.c.id, self.new))):
            if stored.id not in self.replaced:
                self._compare(stored)

    def _note(self, record: Record, origin: str) -> None:
        record_id = rows.record_id(record.source, record.key)
        if self.listings.supersede(record.source, rows.thread_name(record.thread), record_id, record.version):
            return
        if record_id not in self.new or _replaces(record.version, self.new[record_id].version):
            self.new[record_id] = record
        self.filings[record_id].update(*map(ids_for_folder, record.filed_under))
        if origin and origin not in self.origins[record_id][-1:]:
            self.origins[record_id].append(origin)

    def _compare(self, stored: StoredRecord) -> None:
        record = self.new[stored.id]
        origins = self.origins[stored.id] = list(dict.fromkeys(stored.origins + self.origins[stored.id]))
        self.filings[stored.id].update(stored.filings)
        filings = sorted(self.filings[stored.id])
        # An exported record is already cleaned, so its fingerprint is not that of its original.
        is_own_export = record.key.startswith(STORED_ID) and record.version == stored.version
        if (
            not is_own_export
            and _replaces(record.version, stored.version)
            and rows.fingerprint(record) != stored.fingerprint
        ):
            self.replaced.add(stored.id)
            return
        del self.new[stored.id]
        # The version rises too, or an export from in between would pass for newer.
        if record.version > stored.version or (origins, filings) != (stored.origins, stored.filings):
            version = max(record.version, stored.version)
            self.renewed.append({"record": stored.id, "version": version, "origins": origins, "filings": filings})


def _replaces(version: str, earlier_version: str) -> bool:
    return bool(version) and version >= earlier_version


def remove_records(connection: Connection, user: User, record_ids: list[str]) -> None:
    if record_ids:
        doomed = (records.c.owner == user.id) & among(records.c.id, record_ids)
        user.lock(connection, Lock.EMBED)  # or a batch in hand could count on a vector that is about to go
        # In the order in which stages lock them, so that neither waits for the other in a circle.
        connection.execute(select(records.c.id).where(doomed).order_by(records.c.id).with_for_update())
        keywords.remove(connection, user, record_ids)
        of_records = select(chunks.c.digest).where(chunks.c.owner == user.id, among(chunks.c.record_id, record_ids))
        digests = connection.scalars(of_records).all()
        claimed = select(claims.c.attribute).where(claims.c.owner == user.id, among(claims.c.record_id, record_ids))
        attributes = set(connection.scalars(claimed))
        pending.enqueue_facts(connection, user, {*attributes, Attribute.CONTACT})
        if attributes:  # no reader may go on quoting a record that is gone, so the stored facts count as out of date
            stale = {"resolved_for": date.min, "resolutions": tables.users.c.resolutions + 1}
            connection.execute(update(tables.users).where(tables.users.c.id == user.id).values(stale))
        gone = connection.execute(
            delete(records)
            .where(doomed)
            .returning(records.c.conversation, records.c.at, records.c.position, records.c.by_owner)
        )
        drop_unused(connection, user, digests)
        for table in tables.llm_answers, tables.summaries:
            connection.execute(delete(table).where(table.c.owner == user.id, table.c.record_ids.overlap(record_ids)))
        read_again(
            connection,
            user,
            turns_after(connection, user, [(row.conversation, row.at, row.position) for row in gone if row.by_owner]),
        )


def have_claims(connection: Connection, user: User, record_ids: Collection[str]) -> bool:
    claimed = select(claims).where(claims.c.owner == user.id, among(claims.c.record_id, record_ids))
    return bool(connection.scalar(select(claimed.exists())))


def drop_profiles_resting_on(connection: Connection, user: User, record_ids: Collection[str]) -> None:
    """Call it before the records are removed. Nothing says which versions quote them, so all go."""
    if have_claims(connection, user, record_ids):
        user.lock(connection, Lock.FACTS)
        connection.execute(delete(tables.profiles).where(tables.profiles.c.owner == user.id))


def drop_quotations(connection: Connection, user: User, record_ids: Collection[str]) -> None:
    stored = connection.execute(
        select(records).where(records.c.owner == user.id, among(records.c.id, record_ids))
    ).all()
    remove_records(connection, user, list(record_ids))
    insert_records(
        connection,
        user,
        [
            Entering(row.id, replace(rows.as_record(row), quoted=""), row.fingerprint, row.origins, row.filings)
            for row in stored
        ],
    )


def insert_records(connection: Connection, user: User, entering: Sequence[Entering]) -> None:
    if not entering:
        return
    identities, by_id = user.identities(connection), {one.id: one.record for one in entering}
    table: list[dict[str, Any]] = [
        {"owner": user.id, "id": one.id, "fingerprint": one.fingerprint, "origins": one.origins}
        | {"filings": sorted(one.filings), "may_claim": may_hold_claims(one.record, by_owner=False)}
        | rows.as_row(one.record, identities)
        for one in entering
    ]
    own = [(row["conversation"], row["at"], row["position"]) for row in table if row["by_owner"]]
    read_again(connection, user, turns_after(connection, user, own))
    copy_dicts(connection, records, table)
    keywords.add(connection, user, by_id)
    work = (piece for row in table for piece in work_for(row["id"], by_id[row["id"]], row["by_owner"]))
    pending.enqueue(connection, user, work)


def work_for(record_id: str, record: Record, by_owner: bool) -> Iterator[tuple[Stage, str, int]]:
    newest_first = int(record.at.timestamp())
    if may_hold_claims(record, by_owner):
        yield Stage.CLAIMS, record_id, newest_first
    yield Stage.EMBED, record_id, embedding_urgency(record.at, by_owner, record.details)
    if record.voice != Voice.ASSISTANT:
        yield Stage.ENTITIES, record_id, newest_first
