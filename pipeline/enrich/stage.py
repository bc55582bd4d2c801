"""The LLM stage. It holds no lock that another stage needs, and no ticket is ever given up."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import takewhile

from sqlalchemy import ColumnElement, Connection, delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from pipeline.enrich import exam, prompts, summaries, tickets
from pipeline.extract.claims import is_own_writing, read_again
from pipeline.extract.findings import MAX_TOKENS_READ, readable_text, shared_out, unread_confirmation
from pipeline.extract.reading import Reading
from pipeline.llm.client import model_name
from pipeline.llm.errors import BadAnswer, LLMError, OverBudget, TooSlow, Unavailable
from pipeline.store import pending, tables
from pipeline.store.database import AnyRow, among
from pipeline.store.pending import StoredRecord, holding
from pipeline.store.tables import findings, llm_state, records, users
from pipeline.store.users import Lock, User
from pipeline.text import count_tokens
from pipeline.vocabulary import Stage

BAD_ANSWERS_IN_A_ROW = 3  # then the server is left alone for a while
_LONGEST_PAUSE, _WHEN_OVER_BUDGET = 3600, 600  # times the setting `retry_seconds`
_TO_THE_BACK = 100 * 365 * 24 * 3600
_UNFIT = "it made false claims from the test messages, so it reads no records. Choose a stronger model."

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
        self._user, self._model = user, ""
        self._taken: list[AnyRow] = []
        with user.reader.connect() as connection:
            self._state = connection.execute(select(llm_state).where(llm_state.c.owner == user.id)).one()

    def run(self) -> int:
        """New work is tried even during a pause, unless trying would mean a long wait."""
        if self._state.timed_out and self._state.not_before > datetime.now(UTC):
            return 0
        try:
            self._examine()
            result = self._work()
        except Exception as error:  # an LLMError says nothing of a record, and any other might
            return self._fail(
                error if isinstance(error, LLMError) else BadAnswer(f"failed with {type(error).__name__}")
            )
        with self._user.engine.begin() as connection:
            # A record may have been forgotten or replaced during the request.
            same = select(records.c.id, records.c.fingerprint).where(
                records.c.owner == self._user.id, among(records.c.id, (one.id for one in result.quoted))
            )
            stored = connection.execute(same.order_by(records.c.id).with_for_update(read=True, key_share=True)).all()
            if set(map(tuple, stored)) == {(one.id, one.fingerprint) for one in result.quoted}:
                result.store(connection)
                connection.execute(delete(tables.pending).where(self._is_taken()))
        self._set(failures=0, error=None, not_before=func.now())
        return len(self._taken)

    def _examine(self) -> None:
        self._model, is_fit = model_name(self._user.settings), self._state.is_fit
        if self._model != self._state.model:
            self._set(model=self._model, is_fit=(is_fit := exam.passes(self._user)))
        if not is_fit:
            raise Unavailable(_UNFIT, _WHEN_OVER_BUDGET * self._user.settings.retry_seconds)

    def _work(self) -> _Result:
        with self._user.reader.connect() as connection:
            waiting = self._most_urgent(connection)
            wanted = records.c.owner == self._user.id, among(records.c.id, (one.record_id for one in waiting))
            found = tickets.readings_of(
                connection, self._user, connection.execute(select(records).where(*wanted)).all()
            )
            readings = {one.record.id: one for one in found}
            self._taken = waiting[:1]
            if not waiting or not (first := readings.get(waiting[0].record_id)):
                return _Result([], lambda _: None)
            thread = summaries.latest_of_thread(connection, self._user, first.record) if waiting[0].attribute else []
        if thread:
            text = summaries.write(self._user, thread)
            return _Result(thread, partial(summaries.store, user=self._user, thread=thread, text=text))
        if not is_own_writing(first.record):
            confirmation = unread_confirmation(first)
            booked = prompts.booked_in(self._user, confirmation, first.record.id) if confirmation else []
            return self._found([first], [{"booked": [one.model_dump() for one in booked]}])
        return self._read_own_writing(waiting, readings)

    def _read_own_writing(self, waiting: list[AnyRow], readings: dict[str, Reading]) -> _Result:
        """What has failed before goes alone."""

        def goes_along(ticket: AnyRow) -> bool:
            reading = readings.get(ticket.record_id)
            return bool(reading and is_own_writing(reading.record) and not (ticket.attribute or ticket.attempts))

        texts = [readable_text(readings[waiting[0].record_id])]
        for ticket in takewhile(goes_along, [] if waiting[0].attempts or self._state.failures else waiting[1:]):
            if count_tokens(" ".join([*texts, text := readable_text(readings[ticket.record_id])])) > MAX_TOKENS_READ:
                break
            texts.append(text)
        self._taken = waiting[: len(texts)]
        said = prompts.said_in(self._user, texts, (ticket.record_id for ticket in self._taken))
        # Each record keeps only its own, or forgetting one would leave its words with the others.
        found = [{"said": [one.model_dump() for one in share]} for share in shared_out(said, texts)]
        return self._found([readings[ticket.record_id] for ticket in self._taken], found)

    def _found(self, readings: list[Reading], found: Sequence[dict[str, list[dict[str, str]]]]) -> _Result:
        def store(connection: Connection) -> None:
            for reading, one in zip(readings, found, strict=True):
                this = findings.c.owner == self._user.id, findings.c.record_id == reading.record.id
                earlier = connection.scalar(delete(findings).where(*this).returning(findings.c.found)) or {}
                row = {"owner": self._user.id, "record_id": reading.record.id, "model": self._model, "found": one}
                connection.execute(insert(findings).values(row))
                if any(one.values()) or any(earlier.values()):
                    read_again(connection, self._user, [(reading.record.id, reading.record.at)])

        return _Result([reading.record for reading in readings], store)

    def _most_urgent(self, connection: Connection) -> list[AnyRow]:
        """After every other failure it begins further down, in case it is one request that the server cannot stand."""
        query = select(tables.pending).where(pending.of_stage(self._user, Stage.LLM))
        query = query.order_by(tables.pending.c.urgency.desc(), tables.pending.c.record_id).limit(
            prompts.MESSAGES_AT_ONCE
        )
        further = connection.execute(
            query.offset(0 if self._state.failures % 2 or self._state.was_bad_answer else self._state.failures // 2)
        ).all()
        return list(further or connection.execute(query).all())

    def _fail(self, error: LLMError) -> int:
        failures = self._state.failures + (not isinstance(error, OverBudget))
        if is_bad_answer := isinstance(error, BadAnswer):
            with self._user.engine.begin() as connection:
                behind = {"attempts": 1, "urgency": tables.pending.c.urgency - _TO_THE_BACK}
                connection.execute(update(tables.pending).where(self._is_taken()).values(behind))
        goes_on = is_bad_answer and self._taken and failures < BAD_ANSWERS_IN_A_ROW
        steps = _WHEN_OVER_BUDGET if isinstance(error, OverBudget) else min(2 ** min(failures, 20), _LONGEST_PAUSE)
        pause = getattr(error, "retry_after", None) or steps * self._user.settings.retry_seconds
        if timed_out := isinstance(error, TooSlow):
            pause = max(pause, 2 * self._user.settings.llm_timeout_seconds)
        self._set(
            timed_out=timed_out,
            was_bad_answer=is_bad_answer,
            failures=failures,
            error=str(error),
            not_before=func.now() + timedelta(seconds=0 if goes_on else pause),
        )
        log.info("llm", extra={"fields": {"error": str(error)}})
        return len(self._taken) if goes_on else 0

    def _is_taken(self) -> ColumnElement[bool]:
        return among(tables.pending.c.ticket, (one.ticket for one in self._taken))

    def _set(self, **values: object) -> None:
        with self._user.engine.begin() as connection:
            connection.execute(update(llm_state).where(llm_state.c.owner == self._user.id).values(values))
