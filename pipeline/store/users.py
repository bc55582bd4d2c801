"""Users, and the locks that put one user's writers in a queue."""

from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from enum import IntEnum

from sqlalchemy import Connection, Engine, func, select, text
from sqlalchemy.dialects.postgresql import insert

from pipeline.errors import HithertoError
from pipeline.settings import Settings
from pipeline.store import tables
from pipeline.store.database import open_database, without_transactions
from pipeline.store.scope import Scope

FORGOTTEN_USER = "This user has been forgotten. Open the memory again to begin afresh."
DEFAULT_USER = "default"
MAX_NAME_LENGTH = 200

_IS_LOCKED = text("""
SELECT count(*) FROM pg_locks l JOIN pg_database d ON d.oid = l.database AND d.datname = current_database()
WHERE locktype = 'advisory' AND granted AND classid::int8 = :lock AND objid::int8 = :user AND objsubid = 2
""")


class Lock(IntEnum):
    RECORDS = 1  # records, identities and the keyword index
    INDEX = RECORDS
    CLAIMS = 2
    EMBED = 3
    ENTITIES = 4
    FACTS = 5
    BACKFILL = 6
    SYNC = 7  # of an account
    QUOTA = 8  # of its name
    LLM = 9


@dataclass(frozen=True)
class User:
    """One person's memory, as every stage needs it."""

    id: int
    name: str
    engine: Engine
    settings: Settings
    pinned_now: datetime | None = None
    scope: Scope = field(default_factory=Scope)

    @property
    def reader(self) -> Engine:
        """For single statements, which need no transaction around them."""
        return without_transactions(self.engine)

    def now(self) -> datetime:
        return self.pinned_now or datetime.now(UTC)

    def day_of(self, moment: datetime) -> date:
        return moment.astimezone(self.settings.timezone).date()

    def instant(self, when: date) -> datetime:
        """A date means its midnight, and a time with no zone is local."""
        if not isinstance(when, date):
            raise HithertoError("Give a time as a date or a datetime.")
        moment = when if isinstance(when, datetime) else datetime.combine(when, time())
        return moment if moment.tzinfo else moment.replace(tzinfo=self.settings.timezone)

    def bounds(self, since: date | None, until: date | None) -> tuple[datetime | None, datetime | None]:
        """The first and last moment of a period. A last day counts whole."""
        if isinstance(until, date) and not isinstance(until, datetime):
            until = datetime.combine(until, time.max)
        return self.instant(since) if since else None, self.instant(until) if until else None

    def today(self) -> date:
        return self.day_of(self.now())

    def lock(self, connection: Connection, lock: Lock) -> None:
        """Held until the transaction ends."""
        connection.execute(select(func.pg_advisory_xact_lock(int(lock), self.id)))

    def is_locked(self, connection: Connection, lock: Lock) -> bool:
        return bool(connection.scalar(_IS_LOCKED, {"lock": int(lock), "user": self.id}))

    def identities(self, connection: Connection) -> list[str]:
        found = connection.scalar(select(tables.users.c.identities).where(tables.users.c.id == self.id))
        if found is None:
            raise HithertoError(FORGOTTEN_USER)
        return list(found)


def open_user(settings: Settings, name: str, now: datetime | None = None) -> User:
    if not (name.strip() and name.isprintable() and len(name) <= MAX_NAME_LENGTH):
        raise HithertoError(f"A user id is 1 to {MAX_NAME_LENGTH} printable characters.")
    engine = open_database(settings)
    find = select(tables.users.c.id).where(tables.users.c.name == name)
    with engine.begin() as connection:
        if (number := connection.scalar(find)) is None:
            connection.execute(insert(tables.users).values(name=name).on_conflict_do_nothing())
            number = connection.scalars(find).one()
    return User(number, name, engine, settings, now)
