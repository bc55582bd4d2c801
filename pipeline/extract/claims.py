"""The claims stage. Only the owner speaks for the owner; bookings, the calendar and the like are typed exceptions."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from datetime import datetime
from typing import Any

from ahocorasick_rs import AhoCorasick
from sqlalchemy import ColumnElement, Connection, delete, select

from connectors.contract import Kind, Record, Voice
from pipeline.extract import signals
from pipeline.extract.bookings import is_someone_elses, read_bookings
from pipeline.extract.cards import read_card
from pipeline.extract.claim import Claim
from pipeline.extract.edits import read_edit
from pipeline.extract.events import read_event
from pipeline.extract.findings import Booked, Said, reservations_in, statements_in
from pipeline.extract.memories import read_memory
from pipeline.extract.neighbours import in_context
from pipeline.extract.photos import read_photo
from pipeline.extract.places import load_places
from pipeline.extract.plain import confirmation
from pipeline.extract.reading import Reading
from pipeline.extract.statements import read_statements
from pipeline.extract.tagger import tag
from pipeline.inference import map_in_threads
from pipeline.store import pending
from pipeline.store.database import among, copy_dicts
from pipeline.store.pending import StoredRecord
from pipeline.store.tables import claims, findings, records
from pipeline.store.users import User
from pipeline.vocabulary import Attribute, Basis, Stage, Stance

UNTRUSTED = ("do_not_remember", "dmarc_failed")  # among a record's details
_READERS = {Kind.EVENT: read_event, Kind.CONTACT: read_card, Kind.PHOTO: read_photo}
_MAIL_CUES = AhoCorasick([*confirmation.CUES, *signals.CUES])


def may_hold_claims(record: Record, by_owner: bool) -> bool:
    if by_owner or record.kind in (Kind.EVENT, Kind.CONTACT) or record.details.keys() & {"markup", "memory", "edit"}:
        return True
    opening = (
        f"{record.title}\n{record.text[: confirmation.READ_CHARACTERS]}".lower() if record.kind == Kind.MAIL else ""
    )
    return bool(_MAIL_CUES.find_matches_as_indexes(opening))


def read_again(connection: Connection, user: User, ids_and_times: Iterable[tuple[str, datetime]]) -> None:
    pending.enqueue(
        connection, user, [(Stage.CLAIMS, record_id, int(at.timestamp())) for record_id, at in ids_and_times]
    )


def load_claim_models(user: User) -> None:
    load_places(user.settings.cache)
    tag(["Hello."])


def extract_claims(connection: Connection, user: User, batch: Sequence[StoredRecord]) -> None:
    identities, places = user.identities(connection), load_places(user.settings.cache)
    readings = [Reading(record, user, identities, places) for record in batch if is_trusted(record)]
    of_batch = findings.c.owner == user.id, among(findings.c.record_id, (one.id for one in batch))
    by_llm = dict(connection.execute(select(findings.c.record_id, findings.c.found).where(*of_batch)).all())
    rows = []
    for reading, statements in zip(readings, map_in_threads(_statements, readings), strict=True):
        found, own = by_llm.get(reading.record.id, {}), []
        if is_own_writing(reading.record):
            said = [Said(**one) for one in found.get("said", ())]
            own = in_context(
                connection, reading, [*statements, *(statements_in(reading, said, statements) if said else ())]
            )
        typed = _typed_claims(reading, [Booked(**one) for one in found.get("booked", ())])
        rows += [_row(user, number, claim) for number, claim in enumerate([*own, *typed])]
    earlier = delete(claims).where(claims.c.owner == user.id, among(claims.c.record_id, (one.id for one in batch)))
    removed = connection.scalars(earlier.returning(claims.c.attribute)).all()
    copy_dicts(connection, claims, rows)
    contacts = [Attribute.CONTACT] if any(record.voice != Voice.OTHER for record in batch) else []
    pending.enqueue_facts(connection, user, {*removed, *(row["attribute"] for row in rows), *contacts})


def is_trusted(record: StoredRecord) -> bool:
    return not any(record.details.get(mark) for mark in UNTRUSTED)


def is_own_writing(record: StoredRecord) -> bool:
    return bool(record.by_owner) and record.kind not in (Kind.EVENT, Kind.CONTACT) and "edit" not in record.details


def _statements(reading: Reading) -> list[Claim]:
    return list(read_statements(reading)) if is_own_writing(reading.record) else []


def may_be_plain_booking(reading: Reading) -> bool:
    markup = reading.record.details.get("markup", [])
    return _is_received_mail(reading) and not (any(read_bookings(reading, markup)) or is_someone_elses(reading, markup))


def _is_received_mail(reading: Reading) -> bool:
    return bool(reading.record.kind == Kind.MAIL and not reading.record.by_owner and reading.identities)


def _typed_claims(reading: Reading, by_llm: list[Booked]) -> list[Claim]:
    record = reading.record
    if "edit" in record.details:
        return list(read_edit(reading))
    if read := read_memory if record.details.get("memory") else _READERS.get(record.kind):
        return list(read(reading))
    markup = record.details.get("markup", [])
    if may_be_plain_booking(reading):
        markup = confirmation.read_confirmation(reading) or reservations_in(reading, by_llm)
    return [
        *read_bookings(reading, markup),
        *(signals.read_mail_signals(reading) if _is_received_mail(reading) else ()),
    ]


def stored_claims(connection: Connection, user: User, *conditions: ColumnElement[bool]) -> list[Claim]:
    """Oldest first, in an order that does not depend on the order of import."""
    query = (
        select(claims, records.c.external_id, records.c.source, records.c.thread, records.c.position)
        .join(records)
        .where(claims.c.owner == user.id, *conditions)
    )
    order = claims.c.at, records.c.position, claims.c.record_id, claims.c.number
    return [_claim(row._mapping) for row in connection.execute(query.order_by(*order))]


def _row(user: User, number: int, claim: Claim) -> dict[str, Any]:
    row = {name: value for name, value in vars(claim).items() if name in claims.c}
    words = {name: str(row[name]) for name in ("attribute", "stance", "basis")}
    return (
        row
        | words
        | {"owner": user.id, "number": number, "within": list(claim.within), "details": json.dumps(claim.details)}
    )


def _claim(row: Mapping[Any, Any]) -> Claim:
    values: dict[str, Any] = {field.name: row[field.name] for field in fields(Claim) if field.name != "order"}
    values |= {"attribute": Attribute(row["attribute"]), "stance": Stance(row["stance"]), "basis": Basis(row["basis"])}
    values |= {"within": tuple(row["within"]), "order": (row["position"], row["number"])}
    return Claim(**values)
