"""Senders, labels, folders and chats that the owner keeps out."""

import re
from collections.abc import Iterator, Set
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from itertools import chain
from typing import Self

from sqlalchemy import select

from connectors.contract import Kind, Party, Record, content_hash
from pipeline.errors import HithertoError
from pipeline.ingest.rows import MAX_NAME, identity
from pipeline.store.tables import exclusions
from pipeline.store.users import User
from pipeline.text import one_line, storable

_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w.-]{1,250}\w")
_MAX_STEPS = 40  # of a path or a domain


class Excluded(StrEnum):
    SENDER = "sender"
    LABEL = "label"
    FOLDER = "folder"
    CHAT = "chat"


@dataclass(frozen=True)
class Exclusion:
    id: str
    kind: Excluded
    value: str

    @classmethod
    def of(cls, kind: Excluded, value: str) -> Self:
        value = one_line(storable(value))
        if not (any(map(str.isalnum, value)) or not value.isascii()) or len(value) > MAX_NAME:
            raise HithertoError(f"Name the {kind}, in up to {MAX_NAME} characters.")
        if kind == Excluded.FOLDER and value.startswith(("/", "~", "./", "../")):
            raise HithertoError("Give the folder's name, such as Private or Notes/Private, and not its whole path.")
        is_named_address = kind == Excluded.SENDER and "@" in value and value.endswith(">")
        return cls(_id(kind, value.rpartition("<")[2][:-1] if is_named_address else value), kind, value)


def listed(user: User) -> list[Exclusion]:
    query = select(exclusions).where(exclusions.c.owner == user.id).order_by(exclusions.c.kind, exclusions.c.value)
    with user.reader.connect() as connection:
        return [Exclusion(row.id, Excluded(row.kind), row.value) for row in connection.execute(query)]


def ids_for(record: Record) -> Iterator[str]:
    """Of every exclusion that would keep the record out."""
    yield from ids_for_sender(record.author)
    yield from (_id(Excluded.SENDER, handle) for handle in record.handles)
    if record.kind == Kind.MESSAGE:
        yield from (_id(Excluded.CHAT, one) for one in (record.title, record.thread) if one)
    for path in record.filed_under:
        yield from ids_for_folder(path)


@lru_cache(1000)
def ids_for_folder(path: str) -> list[str]:
    steps = path.split("/")[-_MAX_STEPS:]
    runs = (steps[start:stop] for start in range(len(steps)) for stop in range(start + 1, len(steps) + 1))
    return [_id(Excluded.FOLDER, "/".join(run)) for run in runs]


def quotes_one_of(record: Record, exclusion_ids: Set[str]) -> bool:
    """A reply repeats the words of its first recipient, and of those whom its quotation names."""
    if not (record.quoted and exclusion_ids):
        return False
    named = (party for party in record.participants if party.name and party.name in record.quoted)
    addresses = (Party("", address) for address in set(_ADDRESS.findall(record.quoted)))
    quoted = chain(record.participants[:1], named, addresses)
    return any(not exclusion_ids.isdisjoint(ids_for_sender(party)) for party in quoted)


def ids_for_sender(party: Party) -> Iterator[str]:
    labels = party.address.partition("@")[2].split(".")[-_MAX_STEPS:]
    domains = (".".join(labels[start:]) for start in range(len(labels)))
    return (_id(Excluded.SENDER, one) for one in (party.name, party.address, *domains) if one)


@lru_cache(10_000)
def _id(kind: Excluded, value: str) -> str:
    """Gmail's labels are folders over IMAP, so the two are one."""
    return content_hash(Excluded.FOLDER if kind == Excluded.LABEL else kind, identity(value).strip("*@#/ "))[:12]
