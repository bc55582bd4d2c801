"""One account's turn: a few seconds of listing and fetching. Every step commits, so a turn can end anywhere."""

import logging
import random
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from datetime import datetime, timedelta
from functools import partial

from psycopg import OperationalError
from sqlalchemy import ColumnElement, Connection, case, func, select, update
from sqlalchemy.exc import DBAPIError

from connectors.contract import Kind, Options, Record
from connectors.live.contract import (
    CursorExpired,
    Fetched,
    Json,
    Link,
    NeedsPerson,
    ServiceError,
    Session,
    Unavailable,
    Wait,
)
from connectors.live.kinds import service_of
from pipeline.ingest import rows
from pipeline.ingest.importer import Importer, Report
from pipeline.store.database import AnyRow
from pipeline.store.pending import holding
from pipeline.store.tables import accounts
from pipeline.store.users import Lock, User
from pipeline.sync import credentials
from pipeline.sync.ledger import Absence, Ledger, Outcome
from pipeline.sync.quota import OnlyForNewMail, spend
from pipeline.text import storable

TURN_SECONDS = 5
# A relisting that would remove this many records, and this share of the account's, waits for a person.
MANY_RECORDS, LARGE_SHARE, ALWAYS_MANY = 5, 0.25, 1000

_LONGEST_BACKOFF, _UNTIL_A_PERSON_IS_TRIED_AGAIN = 64, 3600  # times the setting `retry_seconds`
_ATTEMPTS_BEFORE_REMOVING = 20  # about three days. What cannot be fetched may be a removed mail in its new place.
_REFUSES_TO_LIST = "the service refuses to list a folder or calendar"
log = logging.getLogger(__name__)


def is_ready() -> ColumnElement[bool]:
    return (
        ~accounts.c.paused
        & (accounts.c.not_before <= func.now())
        & (func.least(accounts.c.poll_at, accounts.c.work_at) <= func.now())
    )


def lock_key(connection: Connection, account_id: int) -> int:
    """The same for one address's mail and calendar, since Microsoft limits their requests at once together."""
    label = func.substr(accounts.c.name, func.length(accounts.c.kind) + 2)
    return connection.scalar(select(func.hashtext(label)).where(accounts.c.id == account_id)) or 0


def take_turn(user: User, account_id: int, *, only_list_for: float = 0) -> bool:
    """False if it is not the account's time, or another process has it."""
    with user.engine.connect() as lock, holding(lock, Lock.SYNC, lock_key(lock, account_id), wait=False) as held:
        ready = select(accounts, (accounts.c.poll_at <= func.now()).label("polls")).where(
            accounts.c.id == account_id, is_ready()
        )
        if account := lock.execute(ready).first() if held else None:
            lock.commit()
            _Turn(user, account, lock, only_list_for).run()
    return account is not None


class _Turn:
    def __init__(self, user: User, account: AnyRow, lock: Connection, only_list_for: float) -> None:
        self._seconds, self._fetches = only_list_for or TURN_SECONDS, not only_list_for
        self._user, self._account, self._ledger = user, account, Ledger(user, account)
        self._service = service_of(account.kind)
        self._lock, self._stored, self._is_backfilling = lock, 0, False
        self._backfill_pause: float | None = None
        self._failed: dict[str, ServiceError] = {}  # by scope

    def run(self) -> None:
        # As if it had failed, in case it kills the worker. The first time that costs no pause.
        failures = self._account.failures + 1
        self._set(failures=failures, not_before=_in(self._backoff() if failures > 1 else 0), turn_at=func.now())
        try:
            with self._service.open_session(self._link()) as session:
                self._work(session)
        except Wait as wait:
            told = wait.seconds is not None
            self._end(
                None,
                max(wait.seconds or 0, self._user.settings.retry_seconds) if told else self._backoff(),
                failures=0 if told else failures,
            )
        except NeedsPerson as error:
            pause = _UNTIL_A_PERSON_IS_TRIED_AGAIN * self._user.settings.retry_seconds
            self._end(str(error), pause, failures=failures, needs_person=True)
        except (DBAPIError, OperationalError):
            raise
        except Exception as error:  # any other message could quote a record
            cause = str(error) if isinstance(error, ServiceError) else f"failed with {type(error).__name__}"
            self._end(cause or "the service is unavailable", self._backoff(), failures=failures)
        else:
            self._end(None, 0, failures=0)

    def _work(self, session: Session) -> None:
        deadline = time.monotonic() + self._seconds
        if self._account.polls:
            names = session.scopes()
            with self._user.engine.begin() as connection:
                self._ledger.set_scopes(connection, names)
                self._set(connection, poll_at=_in(self._user.settings.sync_seconds), work_at=func.now())
        while time.monotonic() < deadline:
            self._lock.execute(select(1))  # raises if the lock has gone with its connection
            self._lock.commit()
            listed = self._list_a_page(session)
            self._settle()
            # Listing is cheap, and changes are read only once it is over, so the backfill waits for it.
            if not ((self._fetches and self._fetch_a_batch(session, only_fresh=listed)) or listed):
                next_fetch = func.greatest(self._ledger.next_fetch(), _in(self._backfill_pause or 0))
                self._set(
                    work_at=func.now() if self._failed else case((self._ledger.next_fetch().is_not(None), next_fetch))
                )
                break
        for error in self._failed.values():
            raise error

    def _list_a_page(self, session: Session) -> bool:
        """A folder or calendar that fails holds up no other."""
        with self._user.engine.connect() as connection:
            scope = self._ledger.due_scope(connection, but=self._failed)
        if scope is None:
            return False
        try:
            page = session.changes(scope.name, scope.cursor)
        except (CursorExpired, Unavailable) as error:
            with self._user.engine.begin() as connection:
                if is_expired := isinstance(error, CursorExpired):
                    self._ledger.forget_cursor(connection, scope.name)
                if not is_expired or scope.cursor is None or scope.listed:
                    self._ledger.note_failure(connection, scope.name)
                    self._failed[scope.name] = Unavailable(_REFUSES_TO_LIST) if is_expired else error
            return True
        with self._user.engine.begin() as connection:
            wanted = self._ledger.note_entries(connection, scope, page)
        whole = (Fetched(one.id, one.items) for one in page.entries if one.items is not None)
        self._store(whole, wanted, partial(self._ledger.turn_page, scope=scope, page=page))
        if not page.more:  # counted from the last scope, or with very many the polls would leave no time to fetch
            self._set(poll_at=_in(self._user.settings.sync_seconds))
        return True

    def _fetch_a_batch(self, session: Session, *, only_fresh: bool) -> bool:
        with self._user.engine.begin() as connection:
            only_fresh = only_fresh or self._backfill_pause is not None
            batch = self._ledger.take(connection, self._service.FETCH_SIZE, only_fresh=only_fresh)
        if not batch:
            return False
        numbers, self._is_backfilling = {entry.id: entry.number for entry in batch}, not batch[0].is_fresh
        try:
            self._store(session.fetch(batch[0].scope, list(numbers)), numbers)
        except CursorExpired:
            with self._user.engine.begin() as connection:
                self._ledger.forget_cursor(connection, batch[0].scope)
        except (Wait, NeedsPerson) as error:
            with self._user.engine.begin() as connection:
                self._ledger.put_back(connection, numbers.values())
            if not isinstance(error, OnlyForNewMail):
                raise
            self._backfill_pause = error.seconds
        finally:
            self._is_backfilling = False
        return True

    def _store(
        self,
        fetched: Iterable[Fetched],
        numbers: Mapping[str, int],
        last_step: Callable[[Connection], None] | None = None,
    ) -> None:
        """What arrived before an error is kept. `last_step` commits with the last records."""
        outcomes: list[Outcome] = []
        is_finished = False

        def commit(connection: Connection, report: Report) -> None:
            self._stored += report.stored
            self._ledger.finish(connection, outcomes)
            outcomes.clear()
            if is_finished and last_step:
                last_step(connection)

        importer = Importer(self._user, on_commit=commit, is_sync=True)
        try:
            for one in fetched:
                if not one.failed and one.id in numbers:
                    outcomes.append(self._take(importer, one, numbers[one.id]))
        except ServiceError:
            importer.finish()
            raise
        is_finished = True
        importer.finish()

    def _take(self, importer: Importer, fetched: Fetched, number: int) -> Outcome:
        outcome = Outcome(number)
        for item in fetched.items:
            importer.commit_if_full()
            outcome.is_gone = False
            is_held = isinstance(item, Record) and (item.kind == Kind.NOTE or not fetched.lasting)
            omission = importer.take(item, storable(self._account.name if is_held else fetched.id))
            if omission and omission.outcome == "rejected":
                outcome.problem = omission.reason
            elif is_held and isinstance(item, Record):
                outcome.record_ids.add(rows.record_id(item.source, item.key))
        return outcome

    def _settle(self) -> None:
        """Removals wait for the additions, so that what has only moved stays."""
        with self._user.engine.begin() as connection:
            if self._ledger.due_scope(connection, but=self._failed):
                return
            is_complete = not (self._failed or self._ledger.has_to_fetch(connection, only_fresh=False))
            # During the first backfill a removal cannot wait for all of it.
            may_have_moved = partial(self._ledger.has_to_fetch, connection, patience=_ATTEMPTS_BEFORE_REMOVING)
            if not may_have_moved(only_fresh=not self._account.backfilled):
                self._ledger.drop(connection, Absence.REMOVED)
            if not (self._failed or self._ledger.has_to_fetch(connection, only_fresh=True)):
                self._set(connection, last_success=func.now(), backfilled=accounts.c.backfilled | is_complete)
            if not self._ledger.has(connection, Absence.MISSING):
                self._set(connection, missing=0)
            elif is_complete and not may_have_moved(only_fresh=False):
                missing, total = self._ledger.at_stake(connection)
                is_much = missing >= ALWAYS_MANY or missing >= max(MANY_RECORDS, LARGE_SHARE * total)
                if not is_much:
                    self._ledger.drop(connection, Absence.MISSING)
                self._set(connection, missing=missing * is_much)

    def _link(self) -> Link:
        user = self._user
        settings = credentials.decrypt(user.settings, self._account.secret)

        def save(changed: Json) -> None:
            with user.engine.begin() as connection:  # unless someone has signed in again meanwhile
                same = (accounts.c.id == self._account.id) & (accounts.c.signed_in_at == self._account.signed_in_at)
                connection.execute(
                    update(accounts).where(same).values(secret=credentials.encrypt(user.settings, changed))
                )

        def spend_units(units: int) -> None:
            spend(
                user.engine, self._account.name, self._service.quota(settings), units, for_backfill=self._is_backfilling
            )

        return Link(settings, Options(user.settings.timezone, user.now()), spend_units, save)

    def _backoff(self) -> float:
        steps: int = min(2 ** min(self._account.failures, 20), _LONGEST_BACKOFF)
        return steps * self._user.settings.retry_seconds * random.uniform(1, 1.5)

    def _end(self, error: str | None, pause: float, *, failures: int, needs_person: bool = False) -> None:
        self._set(error=error and storable(error), not_before=_in(pause), failures=failures, needs_person=needs_person)
        if error or self._stored:
            about = {"account": self._account.id, "kind": self._account.kind, "stored": self._stored, "error": error}
            log.log(logging.WARNING if error else logging.INFO, "sync", extra={"fields": about})

    def _set(self, connection: Connection | None = None, **values: object) -> None:
        statement = update(accounts).where(accounts.c.id == self._account.id).values(values)
        with nullcontext(connection) if connection else self._user.engine.begin() as used:
            used.execute(statement)


def _in(seconds: float) -> ColumnElement[datetime]:
    return func.now() + timedelta(seconds=seconds)
