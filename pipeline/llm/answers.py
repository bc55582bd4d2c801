"""The cache of answers. Whoever deletes records locks them first, and then deletes the answers that name them."""

from collections.abc import Set
from hashlib import sha256
from uuid import UUID

from sqlalchemy import Connection, Delete, TextClause, Update, bindparam, delete, select, text, update
from sqlalchemy.dialects.postgresql import insert

from pipeline.store.database import among
from pipeline.store.tables import llm_answers, records
from pipeline.store.users import User


def digest_of(content: str) -> str:
    return str(UUID(bytes=sha256(content.encode()).digest()[:16]))


def find(user: User, digest: str, record_ids: Set[str]) -> str | None:
    """From now on, the answer also goes with any of these records."""
    entry = (llm_answers.c.owner == user.id) & (llm_answers.c.digest == digest)
    with user.engine.begin() as connection:
        if _hold(connection, user, record_ids):
            change: Update | Delete = update(llm_answers).values(record_ids=_with(record_ids))
        else:
            change = delete(llm_answers)
        answer: str | None = connection.scalar(change.where(entry).returning(llm_answers.c.answer))
    return answer


def keep(user: User, digest: str, answer: str, record_ids: Set[str]) -> None:
    """Unless one of the records was forgotten while the server worked."""
    row = insert(llm_answers).values(owner=user.id, digest=digest, answer=answer, record_ids=sorted(record_ids))
    merged = {"answer": answer, "record_ids": _with(record_ids)}
    with user.engine.begin() as connection:
        if _hold(connection, user, record_ids):
            connection.execute(row.on_conflict_do_update(index_elements=["owner", "digest"], set_=merged))


def _hold(connection: Connection, user: User, record_ids: Set[str]) -> bool:
    """Whether all exist, and will until the transaction ends. One that is being deleted counts as gone."""
    found = select(records.c.id).where(records.c.owner == user.id, among(records.c.id, record_ids))
    held = connection.scalars(found.with_for_update(read=True, key_share=True, skip_locked=True)).all()
    return len(held) == len(record_ids)


def _with(record_ids: Set[str]) -> TextClause:
    union = text("ARRAY(SELECT DISTINCT unnest(llm_answers.record_ids || :more))")
    return union.bindparams(bindparam("more", list(record_ids), llm_answers.c.record_ids.type))
