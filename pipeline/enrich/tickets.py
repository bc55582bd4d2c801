"""What the LLM is to read, and in which order. It follows the numbers of the chunks, so imports pay nothing."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, Select, delete, func, select, tuple_, update
from sqlalchemy.dialects.postgresql import insert

from connectors.contract import Kind
from pipeline.enrich import summaries
from pipeline.extract.claims import is_own_writing, is_trusted, may_be_plain_booking, read_again
from pipeline.extract.findings import readable_text, unread_confirmation
from pipeline.extract.places import load_places
from pipeline.extract.reading import Reading
from pipeline.index.keywords import rarities
from pipeline.index.terms import terms
from pipeline.store import pending, tables
from pipeline.store.database import among, copy_rows
from pipeline.store.pending import StoredRecord
from pipeline.store.tables import chunks, findings, llm_state, records, users
from pipeline.store.users import Lock, User
from pipeline.vocabulary import Stage

SUMMARY = "summary"  # as a ticket's attribute
_DAY = 24 * 3600
_SURPRISE, _BOOKING, _SUMMARY = 30 * _DAY, -30 * _DAY, -90 * _DAY  # in time: how much sooner each is read
_CHUNKS_AT_ONCE = 300  # imports wait meanwhile
_RARE_WORDS, _RAREST = 5, 8.0


def queue_new_records(user: User) -> None:
    while True:
        with user.engine.begin() as connection:
            connection.execute(insert(llm_state).values(owner=user.id).on_conflict_do_nothing())
            first, end = connection.execute(_behind().where(users.c.id == user.id)).first() or (0, 0)
            if first >= end:
                return
        load_places(user.settings.cache)
        with user.engine.begin() as connection:
            user.lock(connection, Lock.RECORDS)
            state = llm_state.c.owner == user.id
            first = connection.scalar(select(llm_state.c.next_chunk).where(state)) or 0
            stop = min(first + _CHUNKS_AT_ONCE, end)
            _queue(connection, user, first, stop)
            connection.execute(update(llm_state).where(state).values(next_chunk=stop))


def owners_behind() -> Select[Any]:
    return _behind().with_only_columns(users.c.id)


def read_everything_again(user: User) -> None:
    """What was found stays until it is replaced. With no LLM set, it goes."""
    with user.engine.begin() as connection:
        user.lock(connection, Lock.RECORDS)
        for table in llm_state, tables.summaries:
            connection.execute(delete(table).where(table.c.owner == user.id))
        connection.execute(delete(tables.pending).where(pending.of_stage(user, Stage.LLM)))
        if user.settings.llm_url:
            connection.execute(update(findings).where(findings.c.owner == user.id).values(model=""))
        else:
            connection.execute(delete(tables.llm_answers).where(tables.llm_answers.c.owner == user.id))
            gone = connection.scalars(
                delete(findings).where(findings.c.owner == user.id).returning(findings.c.record_id)
            )
            read_again(connection, user, ((record_id, user.now()) for record_id in gone.all()))


def readings_of(connection: Connection, user: User, found: Iterable[StoredRecord]) -> list[Reading]:
    identities, places = user.identities(connection), load_places(user.settings.cache)
    return [Reading(record, user, identities, places) for record in found]


def _behind() -> Select[int, int]:
    done = func.coalesce(llm_state.c.next_chunk, 0)
    return select(done, users.c.next_chunk).select_from(users.outerjoin(llm_state)).where(done < users.c.next_chunk)


def _queue(connection: Connection, user: User, first: int, stop: int) -> None:
    numbered = select(chunks.c.record_id).where(chunks.c.owner == user.id, chunks.c.number.between(first, stop - 1))
    is_read = select(findings).where(
        findings.c.owner == user.id, findings.c.record_id == records.c.id, findings.c.model != ""
    )
    new = records.c.owner == user.id, among(records.c.id, set(connection.scalars(numbered)))
    unread = connection.execute(
        select(records).where(*new, records.c.by_owner | records.c.may_claim, ~is_read.exists())
    )
    work = list(_to_read(connection, user, readings_of(connection, user, filter(is_trusted, unread.all()))))
    threads = select(records.c.source, records.c.thread).where(*new, records.c.kind.in_([Kind.MAIL, Kind.MESSAGE]))
    threads_now = [tuple(row) for row in connection.execute(threads.distinct())]
    due = summaries.due(connection, user, threads_now)
    column = tables.pending.c
    in_threads = select(records.c.id).where(
        records.c.owner == user.id,
        tuple_(records.c.source, records.c.thread).in_([(one.source, one.thread) for one in due]),
    )
    replaced = (column.attribute.is_(None) & among(column.record_id, (one for one, _ in work))) | (
        (column.attribute == SUMMARY) & column.record_id.in_(in_threads)
    )
    connection.execute(delete(tables.pending).where(pending.of_stage(user, Stage.LLM), replaced))
    pending.enqueue(connection, user, ((Stage.LLM, *piece) for piece in work))
    rows = ((user.id, Stage.LLM.value, one.latest, SUMMARY, int(one.at.timestamp()) + _SUMMARY) for one in due)
    copy_rows(connection, tables.pending, ("owner", "stage", "record_id", "attribute", "urgency"), rows)


def _to_read(connection: Connection, user: User, readings: Sequence[Reading]) -> Iterator[tuple[str, int]]:
    """A message is as surprising as its rarest words are rare in this memory."""
    own = {one.record.id: set(terms(readable_text(one))) for one in readings if is_own_writing(one.record)}
    rarity = rarities(connection, user, set().union(*own.values()))
    for reading in readings:
        record, newest_first = reading.record, int(reading.record.at.timestamp())
        if len(found := own.get(record.id, ())) > 1:
            rarest = sorted((min(rarity.get(term, 0), _RAREST) for term in found), reverse=True)[:_RARE_WORDS]
            yield record.id, newest_first + int(_SURPRISE * sum(rarest) / (_RARE_WORDS * _RAREST))
        elif may_be_plain_booking(reading) and unread_confirmation(reading):
            yield record.id, newest_first + _BOOKING
