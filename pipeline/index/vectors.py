"""The embed stage. A text has one vector however many records repeat it.

Vectors of two models never mix: each model makes its own edition, and search reads one edition.
"""

import struct
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, delete, func, select, update

from pipeline.index.chunks import embedding_text
from pipeline.index.embedder import Embedder, Vectors, load_embedder
from pipeline.store import pending, tables
from pipeline.store.database import among, driver
from pipeline.store.pending import StoredRecord
from pipeline.store.tables import chunks, records, users, vectors
from pipeline.store.users import Lock, User
from pipeline.vocabulary import Stage

_YEAR = 365 * 24 * 3600


def embedding_urgency(at: datetime, by_owner: bool, details: Mapping[str, Any]) -> int:
    """Newest and most personal first."""
    return int(at.timestamp()) + (_YEAR if by_owner else -5 * _YEAR if details.get("bulk") else 0)


def configured_embedder(user: User) -> Embedder:
    return load_embedder(user.settings.embedding_model, user.settings.cache)


def adopt_configured_model(user: User) -> None:
    with user.reader.connect() as connection:
        model, _ = _being_made(connection, user)
    if model not in (None, user.settings.embedding_model):
        begin_edition(user)


def begin_edition(user: User) -> None:
    """Embed everything again with the configured model. Search uses the old vectors until the new ones are complete."""
    configured_embedder(user)  # a mistyped name fails here, and changes nothing
    with user.engine.begin() as connection:
        user.lock(connection, Lock.RECORDS)
        user.lock(connection, Lock.EMBED)
        searched = select(users.c.edition).where(users.c.id == user.id).scalar_subquery()
        connection.execute(delete(vectors).where(vectors.c.owner == user.id, vectors.c.edition > searched))
        connection.execute(update(users).where(users.c.id == user.id).values(next_model=user.settings.embedding_model))
        connection.execute(delete(tables.pending).where(pending.of_stage(user, Stage.EMBED)))
        bulk = func.jsonb_build_object("bulk", records.c.details["bulk"])
        query = select(records.c.id, records.c.at, records.c.by_owner, bulk).where(records.c.owner == user.id)
        stored = connection.execute(query).all()
        pending.enqueue(connection, user, ((Stage.EMBED, row.id, embedding_urgency(*row[1:])) for row in stored))


def publish_complete_edition(user: User) -> None:
    waiting = pending.owners_waiting(Stage.EMBED).where(tables.pending.c.owner == user.id).exists()
    is_complete = (users.c.id == user.id) & users.c.next_model.is_not(None) & ~waiting
    with user.engine.begin() as connection:
        if connection.scalar(select(users.c.id).where(is_complete)) is None:
            return
        user.lock(connection, Lock.EMBED)
        switch = update(users).where(is_complete).returning(users.c.edition)
        switch = switch.values(edition=users.c.edition + 1, generation=users.c.generation + 1)
        if edition := connection.scalar(switch.values(embedding_model=users.c.next_model, next_model=None)):
            connection.execute(delete(vectors).where(vectors.c.owner == user.id, vectors.c.edition < edition))


def embed_records(connection: Connection, user: User, batch: Sequence[StoredRecord]) -> None:
    by_id = {record.id: record for record in batch}
    model, edition = _being_made(connection, user)
    same_text = vectors.c.owner == user.id, vectors.c.digest == chunks.c.digest, vectors.c.edition == edition
    missing = select(chunks).where(
        chunks.c.owner == user.id,
        among(chunks.c.record_id, by_id),
        chunks.c.digest.is_not(None),
        ~select(vectors).where(*same_text).exists(),
    )
    texts = {}
    for chunk in connection.execute(missing):
        record = by_id[chunk.record_id]
        texts[chunk.digest] = embedding_text(record.kind, record.title, record.text[chunk.start : chunk.stop])
    if texts:
        found = load_embedder(model or user.settings.embedding_model, user.settings.cache)(list(texts.values()))
        store_vectors(connection, user, edition, list(texts), found)


def store_vectors(connection: Connection, user: User, edition: int, digests: Sequence[str], found: Vectors) -> None:
    """In binary, since writing and parsing the numbers as text is slow."""
    header = struct.pack(">HH", found.shape[1], 0)
    statement = "COPY store.vectors (owner, digest, edition, embedding) FROM STDIN (FORMAT BINARY)"
    with driver(connection).cursor().copy(statement) as copy:
        copy.set_types(["int4", "uuid", "int4", "bytea"])
        for digest, vector in zip(digests, found.astype(">f2"), strict=True):
            copy.write_row((user.id, UUID(digest), edition, header + vector.tobytes()))


def note_model(user: User) -> None:
    """Load the model, and name it as the maker of this user's vectors if there are none yet."""
    configured_embedder(user)
    unset = update(users).where(users.c.id == user.id, users.c.embedding_model.is_(None))
    with user.reader.connect() as connection:
        connection.execute(unset.values(embedding_model=user.settings.embedding_model))


def drop_unused(connection: Connection, user: User, digests: Sequence[str | None]) -> None:
    """The vectors of those digests that no chunk has any more."""
    used = select(chunks).where(chunks.c.owner == user.id, chunks.c.digest == vectors.c.digest).exists()
    connection.execute(delete(vectors).where(vectors.c.owner == user.id, among(vectors.c.digest, digests), ~used))


def _being_made(connection: Connection, user: User) -> tuple[str | None, int]:
    """The model and the edition of new vectors."""
    row = connection.execute(select(users).where(users.c.id == user.id)).one()
    return (row.next_model, row.edition + 1) if row.next_model else (row.embedding_model, row.edition)
