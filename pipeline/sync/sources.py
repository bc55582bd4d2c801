"""Connect, list, pause and remove live accounts."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, delete, func, select, text, update
from sqlalchemy.dialects.postgresql import insert

from connectors.contract import Options
from connectors.live.contract import Dialogue, Json, Link, NeedsPerson, ServiceError
from connectors.live.kinds import KINDS, service_of
from pipeline.errors import HithertoError
from pipeline.ingest import owner
from pipeline.ingest.rejections import Rejection
from pipeline.store.database import AnyRow
from pipeline.store.tables import accounts, entries, holdings, records
from pipeline.store.users import Lock, User
from pipeline.sync import credentials
from pipeline.sync.ledger import Absence, Ledger
from pipeline.sync.turn import lock_key
from pipeline.text import storable

_AT_ONCE = {"poll_at": func.now(), "not_before": func.now(), "failures": 0, "error": None, "needs_person": False}


@dataclass(frozen=True)
class Source:
    name: str
    kind: str
    state: str  # syncing, ok, waiting, paused or needs you
    error: str | None  # with what to do
    last_success: datetime | None
    retry_at: datetime | None
    records: int
    waiting: int  # mails, events or files that are still to fetch
    seconds_left: float  # at least, by the service's quota


class Answers:
    """A dialogue with no person in it."""

    has_browser = False

    def __init__(self, answers: Mapping[str, object]) -> None:
        self._answers = {name: str(value) for name, value in answers.items()}

    def say(self, text: str) -> None:
        pass

    def ask(self, name: str, question: str, *, secret: bool = False, default: str | None = None) -> str:
        if (answer := self._answers.get(name, default)) is None:
            raise HithertoError(f"Give `{name}`: {question}")
        return answer

    def given(self, name: str) -> str | None:
        return self._answers.get(name)


def connect(user: User, kind: str, dialogue: Dialogue) -> Source:
    """Nothing is stored unless a test read works. Signing in to a known account again keeps all that it has synced."""
    if kind not in KINDS:
        raise HithertoError(f"The kinds of account are {', '.join(KINDS)}.")
    service = service_of(kind)
    try:
        signed_in = service.sign_in(dialogue)
        saved = [signed_in.settings]
        with service.open_session(
            Link(saved[0], Options(user.settings.timezone, user.now()), save=saved.append)
        ) as session:
            for scope in session.scopes()[:1]:
                session.changes(scope, None)
        name = storable(f"{kind}:{signed_in.label}")
        earlier = _earlier_settings(user, name)
        settings = earlier | saved[-1] | {key: earlier[key] for key in signed_in.keeps if key in earlier}
        secret = credentials.encrypt(user.settings, settings)
    except ServiceError as error:
        raise HithertoError(f"Not connected: {error}.") from None
    quota = service.quota(settings)
    pace = quota.fetch_units * quota.seconds / quota.units if quota else 0
    values = {"secret": secret, "signed_in_at": func.now(), "seconds_per_entry": pace, "paused": False, **_AT_ONCE}
    with user.engine.begin() as connection:
        new = insert(accounts).values(owner=user.id, name=name, kind=kind, **values)
        connection.execute(new.on_conflict_do_update(index_elements=["owner", "name"], set_=values))
    with user.engine.begin() as connection:
        owner.learn(connection, user, signed_in.owner_names)
    return source_named(user, name)


def _earlier_settings(user: User, name: str) -> Json:
    with user.engine.connect() as connection, suppress(NeedsPerson):  # as when the key is lost
        if secret := connection.scalar(
            select(accounts.c.secret).where(accounts.c.owner == user.id, accounts.c.name == name)
        ):
            return credentials.decrypt(user.settings, secret)
    return {}


def listed(user: User) -> list[Source]:
    columns = ", ".join(field.name for field in fields(Source))
    query = text(f"SELECT {columns} FROM store.account_status WHERE owner = :owner ORDER BY name")
    with user.engine.connect() as connection:
        return [Source(*row) for row in connection.execute(query, {"owner": user.id})]


def source_named(user: User, name: str) -> Source:
    return next(source for source in listed(user) if source.name == name)


def pause(user: User, name: str, *, paused: bool) -> None:
    """Resuming also ends any wait."""
    with _between_turns(user, name) as (connection, account):
        connection.execute(
            update(accounts).where(accounts.c.id == account.id).values(paused=paused, **{} if paused else _AT_ONCE)
        )


def remove(user: User, name: str, *, delete_records: bool) -> None:
    with _between_turns(user, name) as (connection, account):
        Ledger(user, account).drop(connection, None, keep_records=not delete_records)
        connection.execute(delete(accounts).where(accounts.c.id == account.id))


def settle_missing(user: User, name: str, *, delete_records: bool) -> None:
    with _between_turns(user, name) as (connection, account):
        if not account.missing:
            raise HithertoError(f"Nothing is missing from {account.name}.")
        Ledger(user, account).drop(connection, Absence.MISSING, keep_records=not delete_records)
        connection.execute(update(accounts).where(accounts.c.id == account.id).values(missing=0))


def rejected(user: User) -> list[Rejection]:
    query = select(accounts.c.name, entries.c.id, entries.c.problem, entries.c.not_before).join_from(entries, accounts)
    with user.engine.connect() as connection:
        found = connection.execute(
            query.where(accounts.c.owner == user.id, entries.c.problem.is_not(None)).order_by(entries.c.number)
        )
        return [
            Rejection(name, f"{name}, {entry}", problem, at, None, None, None) for name, entry, problem, at in found
        ]


def want_again(user: User) -> None:
    """The next sync fetches what was rejected or has kept failing."""
    failed = _own_entries(user) & (entries.c.problem.is_not(None) | (entries.c.attempts > 1))
    with user.engine.begin() as connection:
        connection.execute(update(entries).where(failed).values(wanted=True, attempts=1, not_before=func.now()))


def want_what_is_not_stored(user: User) -> None:
    """The next sync fetches what was kept out."""
    is_stored = select(records).where(records.c.owner == user.id, records.c.id == holdings.c.record_id).exists()
    lacks_one = select(holdings).where(holdings.c.entry == entries.c.number, ~is_stored).exists()
    with user.engine.begin() as connection:
        connection.execute(update(entries).where(_own_entries(user), lacks_one).values(wanted=True))


def _own_entries(user: User) -> ColumnElement[bool]:
    return entries.c.account.in_(select(accounts.c.id).where(accounts.c.owner == user.id))


@contextmanager
def _between_turns(user: User, name: str) -> Iterator[tuple[Connection, AnyRow]]:
    """The name may be cut short to its kind, where that is enough."""
    named = select(accounts).where(
        accounts.c.owner == user.id, (accounts.c.name == storable(name)) | (accounts.c.kind == storable(name))
    )
    with user.engine.begin() as connection:
        if len(found := connection.execute(named).all()) != 1:
            raise HithertoError(f"{name} does not name one source. `sources` lists them.")
        connection.execute(select(func.pg_advisory_xact_lock(int(Lock.SYNC), lock_key(connection, found[0].id))))
        yield connection, connection.execute(named).one()
