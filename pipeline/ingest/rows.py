"""A connector's record, made ready for the table: identified, cleaned and redacted."""

import json
from dataclasses import replace
from datetime import UTC
from functools import lru_cache
from typing import Any

from connectors.contract import STORED_ID, Kind, Party, Record, Voice, content_hash
from connectors.mail.headers import normalised_subject
from pipeline.ingest.redact import names_a_secret, redact
from pipeline.store.pending import StoredRecord
from pipeline.text import REDACTED, folded, storable
from pipeline.vocabulary import Attribute, Stance

MAX_CHARACTERS = 20_000_000
_PARTY_CHARACTERS = 80  # every occurrence of a series repeats its guests, who can be thousands
MAX_NAME = 500  # an index entry must fit in a third of a page


def record_id(source: str, key: str) -> str:
    if key.startswith(STORED_ID):
        return key.removeprefix(STORED_ID)
    digits = content_hash(source, key)
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"


def fingerprint(record: Record) -> str:
    """Changes when the content does. A message that is sent to `add` again may come with another time."""
    when = record.at.astimezone(UTC).isoformat() if record.kind in (Kind.EVENT, Kind.PHOTO) else ""
    rest = repr((record.author, record.handles, record.participants, sorted(record.details.items())))
    return content_hash(when, record.voice, record.title, record.text, record.quoted, record.signature, rest)


def size(record: Record) -> int:
    texts = len(record.title) + len(record.text) + len(record.quoted) + len(record.signature)
    return texts + _PARTY_CHARACTERS * len(record.participants)


def problem(record: Record) -> str | None:
    if size(record) > MAX_CHARACTERS:
        return f"longer than {MAX_CHARACTERS:,} characters"
    if not 1 < record.at.year < 9999:  # such a date overflows when its time zone changes
        return "its date is out of range"
    statements = record.details["edit"]["statements"] if "edit" in record.details else []
    if not all(one["attribute"] in list(Attribute) and one["stance"] in list(Stance) for one in statements):
        return "it is an edit with an unknown attribute or stance"
    return None


def thread_name(thread: str) -> str:
    return storable(thread) if len(thread) <= MAX_NAME else content_hash(thread)


def identity(name_or_address: str) -> str:
    return " ".join(folded(storable(name_or_address)).split())


def cleaned(record: Record) -> Record:
    return replace(
        record,
        external_id=storable(record.external_id),
        thread=thread_name(record.thread),
        author=_cleaned_party(record.author),
        participants=tuple(map(_cleaned_party, record.participants)),
        title=safe(record.title),
        text=safe(record.text),
        quoted=safe(record.quoted),
        signature=safe(record.signature),
        details=safe(record.details),
    )


def as_row(record: Record, identities: list[str]) -> dict[str, Any]:
    # Anyone can put a name on a mail or an invitation, so there the address decides.
    speaker = identity(record.author.address or record.author.name)
    handles = [handle for handle in map(identity, record.handles) if handle] or [speaker]
    voice = Voice.OTHER if record.voice == Voice.UNKNOWN and record.details.get("dmarc_failed") else record.voice
    return {
        "source": record.source,
        "external_id": record.external_id,
        "kind": record.kind.value,
        "thread": record.thread,
        "conversation": _conversation(record),
        "at": record.at.astimezone(UTC),
        "position": record.position,
        "author_name": record.author.name,
        "author_address": record.author.address,
        "speaker": speaker,
        "handles": handles,
        "voice": voice.value,
        "by_owner": voice == Voice.OWNER
        or (voice == Voice.UNKNOWN and any(handle in identities for handle in handles)),
        "title": record.title,
        "text": record.text,
        "quoted": record.quoted,
        "signature": record.signature,
        "participants": json.dumps(
            [{"name": p.name, "address": p.address, "reply": p.reply} for p in record.participants]
        ),
        "details": json.dumps(record.details),
        "version": record.version,
    }


def as_record(row: StoredRecord) -> Record:
    return Record(
        **{name: row._mapping[name] for name in ("source", "external_id", "thread", "at", "position", "details")},
        **{name: row._mapping[name] for name in ("title", "text", "quoted", "signature", "version")},
        handles=tuple(row.handles),
        key=row.id,
        kind=Kind(row.kind),
        author=Party(row.author_name, row.author_address),
        voice=Voice(row.voice),
        participants=tuple(Party(**party) for party in row.participants),
    )


def _conversation(record: Record) -> str:
    subject = normalised_subject(record.title) if record.kind == Kind.MAIL else ""
    recipient = record.participants[0].address if subject and record.participants else ""
    return content_hash(record.source, subject or record.thread, recipient)


@lru_cache(maxsize=10_000)
def _cleaned_party(party: Party) -> Party:
    return Party(storable(party.name), storable(party.address), storable(party.reply))


def safe(value: Any) -> Any:
    match value:
        case str() if value:
            return redact(storable(value))
        case list():
            return [safe(item) for item in value]
        case dict():
            return {storable(key): REDACTED if names_a_secret(key) else safe(item) for key, item in value.items()}
    return value
