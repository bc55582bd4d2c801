"""The LLM stage. It holds no lock that another stage needs, and no ticket is ever given up."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from sqlalchemy import ColumnElement, Connection, delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from pipeline.enrich import prompts, summaries, tickets
from pipeline.enrich.server_state import ServerState
from pipeline.extract.claims import is_own_writing, read_again
from pipeline.extract.findings import MAX_TOKENS_READ, readable_text, shared_out, unread_confirmation
from pipeline.extract.reading import Reading
from pipeline.llm.errors import BadAnswer, LLMError
from pipeline.store import pending, tables
from pipeline.store.database import AnyRow, among
from pipeline.store.pending import StoredRecord, holding
from pipeline.store.tables import findings, llm_state, records, users
from pipeline.store.users import Lock, User
from pipeline.text import count_tokens
from pipeline.vocabulary import Stage

_TO_THE_BACK = 100 * 365 * 24 * 3600  # urgency is in seconds

_Found = dict[str, list[dict[str, str]]]

log = logging.getLogger(__name__)


def is_due() -> ColumnElement[bool]:
    resting = select(llm_state.c.owner).where(llm_state.c.not_before > func.now())
    waits = users.c.id.in_(pending.owners_waiting(Stage.LLM)) & users.c.id.not_in(resting)
    return waits | users.c.id.in_(tickets.owners_behind())


def run_batch(user: User) -> int:
    """One request. Returns the tickets tried: 0 if there are none, or if it is no use going on for now."""
    if not user.settings.llm_url:
        return 0
    with user.engine.connect() as lock, holding(lock, Lock.LLM, user.id, wait=False) as held:
        if not held:
            return 0
        tickets.queue_new_records(user)
        return _Batch(user).run() if pending.has_work(user, Stage.LLM) else 0


@dataclass(frozen=True)
class _Result:
    quoted: Sequence[StoredRecord]
    store: Callable[[Connection], None]


class _Batch:
    def __init__(self, user: User) -> None:
        self._user, self._server = user, ServerState(user)
        self._taken: list[AnyRow] = []  # set before the request, so that a failure knows its tickets

    def run(self) -> int:
        """New work is tried even during a pause, unless trying would mean a long wait."""
        if self._server.would_hang:
            return 0
        try:
            result = self._ask(self._server.fit_model())
        except LLMError as error:
            return self._fail(error)
        except Exception as error:  # its message might quote a record
            return self._fail(BadAnswer(f"failed with {type(error).__name__}"))
        with self._user.engine.begin() as connection:
            if _are_unchanged(connection, self._user, result.quoted):
                result.store(connection)
                connection.execute(delete(tables.pending).where(self._is_taken()))
        self._server.note_success()
        return len(self._taken)

    def _ask(self, model: str) -> _Result:
        """The most urgent ticket decides what is asked for: a summary, what the owner said, or a booking."""
        user = self._user
        with user.reader.connect() as connection:
            waiting = _most_urgent(connection, user, skip=self._server.tickets_to_skip)
            readings = _readings(connection, user, waiting)
            self._taken = waiting[:1]
            if not waiting or not (first := readings.get(waiting[0].record_id)):
                return _Result([], lambda _: None)
            is_summary = waiting[0].attribute == tickets.SUMMARY
            thread = summaries.latest_of_thread(connection, user, first.record) if is_summary else []
        if thread:
            text = summaries.write(user, thread)
            return _Result(thread, partial(summaries.store, user=user, thread=thread, text=text))
        if is_own_writing(first.record):
            if not (waiting[0].attempts or self._server.is_failing):  # what has failed before goes alone
                self._taken += _going_along(first, waiting[1:], readings)
            read = [readings[ticket.record_id] for ticket in self._taken]
            found = _said_in(user, read)
        else:
            read, found = [first], [_booked_in(user, first)]
        quoted = [reading.record for reading in read]
        return _Result(quoted, partial(_store_findings, user=user, model=model, quoted=quoted, found=found))

    def _fail(self, error: LLMError) -> int:
        if isinstance(error, BadAnswer):
            with self._user.engine.begin() as connection:
                behind = {"attempts": 1, "urgency": tables.pending.c.urgency - _TO_THE_BACK}
                connection.execute(update(tables.pending).where(self._is_taken()).values(behind))
        goes_on = self._server.note_failure(error, had_tickets=bool(self._taken))
        log.info("llm", extra={"fields": {"error": str(error)}})
        return len(self._taken) if goes_on else 0

    def _is_taken(self) -> ColumnElement[bool]:
        return among(tables.pending.c.ticket, (one.ticket for one in self._taken))


def _most_urgent(connection: Connection, user: User, *, skip: int) -> list[AnyRow]:
    column = tables.pending.c
    query = select(tables.pending).where(pending.of_stage(user, Stage.LLM))
    query = query.order_by(column.urgency.desc(), column.record_id).limit(prompts.MESSAGES_AT_ONCE)
    return list(connection.execute(query.offset(skip)).all() or connection.execute(query).all())


def _readings(connection: Connection, user: User, waiting: list[AnyRow]) -> dict[str, Reading]:
    query = select(records).where(records.c.owner == user.id, among(records.c.id, (one.record_id for one in waiting)))
    return {one.record.id: one for one in tickets.readings_of(connection, user, connection.execute(query).all())}


def _going_along(first: Reading, following: list[AnyRow], readings: dict[str, Reading]) -> Iterator[AnyRow]:
    """The next tickets, as long as they are untried, for the owner's writing, and fit into the request."""
    texts = [readable_text(first)]
    for ticket in following:
        reading = readings.get(ticket.record_id)
        if not reading or not is_own_writing(reading.record) or ticket.attribute or ticket.attempts:
            return
        texts.append(readable_text(reading))
        if count_tokens(" ".join(texts)) > MAX_TOKENS_READ:
            return
        yield ticket


def _said_in(user: User, readings: list[Reading]) -> list[_Found]:
    """Each record keeps only its own, or forgetting one would leave its words with the others."""
    texts = [readable_text(one) for one in readings]
    said = prompts.said_in(user, texts, (one.record.id for one in readings))
    return [{"said": [one.model_dump() for one in share]} for share in shared_out(said, texts)]


def _booked_in(user: User, reading: Reading) -> _Found:
    confirmation = unread_confirmation(reading)
    booked = prompts.booked_in(user, confirmation, reading.record.id) if confirmation else []
    return {"booked": [one.model_dump() for one in booked]}


def _are_unchanged(connection: Connection, user: User, quoted: Sequence[StoredRecord]) -> bool:
    """A record may have been forgotten or replaced during the request. Now none can go until the commit."""
    query = select(records.c.id, records.c.fingerprint).where(
        records.c.owner == user.id, among(records.c.id, (one.id for one in quoted))
    )
    stored = connection.execute(query.order_by(records.c.id).with_for_update(read=True, key_share=True)).all()
    return set(map(tuple, stored)) == {(one.id, one.fingerprint) for one in quoted}


def _store_findings(
    connection: Connection, user: User, model: str, quoted: Sequence[StoredRecord], found: Sequence[_Found]
) -> None:
    for record, one in zip(quoted, found, strict=True):
        this = findings.c.owner == user.id, findings.c.record_id == record.id
        earlier = connection.scalar(delete(findings).where(*this).returning(findings.c.found)) or {}
        connection.execute(insert(findings).values(owner=user.id, record_id=record.id, model=model, found=one))
        if any(one.values()) or any(earlier.values()):
            read_again(connection, user, [(record.id, record.at)])
