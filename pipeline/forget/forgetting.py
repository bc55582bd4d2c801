"""Forget records for good: say what goes, erase it, remember not to store it again, and wipe the copies."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import Connection, delete, func, select, text

from connectors.contract import Kind
from pipeline.consolidate.current import current_facts
from pipeline.consolidate.draft import Clock
from pipeline.consolidate.fact import Fact
from pipeline.consolidate.resolve import resolve
from pipeline.consolidate.stage import claims_to_resolve
from pipeline.errors import HithertoError
from pipeline.forget import selection
from pipeline.forget.erase import erase_records, erase_user_data, lock_out_writers
from pipeline.forget.traces import Traces
from pipeline.ingest import gate
from pipeline.ingest.phrases import Haystack, Phrase
from pipeline.ingest.source_names import BUILT_IN
from pipeline.ingest.turns import SOURCE as LIVE_CHAT
from pipeline.query import session
from pipeline.query.records import Record, newest_records, one_record
from pipeline.store import tables, trained_models
from pipeline.store.database import among
from pipeline.store.embedded.scrub import scrub
from pipeline.store.tables import records, tombstones
from pipeline.store.users import User
from pipeline.sync import sources
from pipeline.text import storable
from pipeline.vocabulary import DATED_ATTRIBUTES, Attribute

SHOWN = 100


@dataclass(frozen=True)
class Forgotten:
    count: int  # of records
    records: list[Record]  # the newest of them
    facts: list[Fact]  # that rest on them alone
    remains: list[str]  # what could not be removed, with what to do
    models: list[str]  # the folders of trained models that saw any of it
    quotations: int = 0  # replies that lose what they quote of an excluded sender


class Forgetting:
    def __init__(self, user: User, *, dry_run: bool) -> None:
        self._user, self._dry_run = user, dry_run
        self._remains: list[str] = []

    def matching(self, text: str) -> Forgotten:
        phrase = Phrase(text)
        with self._transaction() as connection:
            doomed = selection.passing(connection, self._user, lambda record: phrase.is_in(Haystack.of(record)))
            forgotten, left = self._consequences(connection, doomed)
            traces = Traces(connection, self._user, phrase)
            if not self._dry_run:
                self._bury(connection, doomed)
                traces.remove()
                profiles = select(tables.profiles.c.text).where(tables.profiles.c.owner == self._user.id)
                if doomed or any(phrase.is_in(Haystack(one)) for one in connection.scalars(profiles)):
                    erase_records(connection, self._user, doomed)
            self._remains += traces.remaining(left)
        return forgotten

    def record(self, record_id: str) -> Forgotten:
        found = one_record(self._user, record_id).id
        return self.records(lambda _: {found})

    def fact(self, fact_id: str) -> Forgotten:
        fact = current_facts(self._user).with_id(fact_id)
        return self.records(lambda connection: selection.behind(connection, self._user, fact))

    def source(self, name: str) -> Forgotten:
        """A kind of record, such as whatsapp, or a live account, which is disconnected."""
        user, name = self._user, storable(name.lower() if name.lower() in BUILT_IN else name)
        is_account = any(account.name == name for account in sources.listed(user))
        imported = (tables.imports.c.owner == user.id) & (tables.imports.c.source == name)
        with user.reader.connect() as connection:
            is_imported = connection.scalar(select(func.count()).where(imported))
            is_origin = selection.where(connection, user, records.c.origins.contains([name]))
        if not (is_account or is_imported or is_origin):
            raise HithertoError("No source has that name. `status` lists them.")
        if is_account and not self._dry_run:
            sources.remove(user, name, delete_records=False)

        def find(connection: Connection) -> set[str]:
            if not self._dry_run:
                connection.execute(delete(tables.imports).where(imported))
            return selection.where(connection, user, (records.c.source == name) | records.c.origins.contains([name]))

        return self.records(find)

    def everything(self) -> Forgotten:
        """The user goes too, so nothing is left to keep a later import out."""
        user = self._user
        for account in [] if self._dry_run else sources.listed(user):
            sources.remove(user, account.name, delete_records=False)
        with self._transaction() as connection:
            forgotten, _ = self._consequences(connection, selection.where(connection, user))
            forgotten.models[:] = trained_models.that_saw(connection, user, None)
            if not self._dry_run:
                erase_user_data(connection, user)
                connection.execute(delete(tables.users).where(tables.users.c.id == user.id))
        return forgotten

    def records(
        self,
        find: Callable[[Connection], set[str]],
        *,
        exclusion: str | None = None,
        for_good: bool = True,
    ) -> Forgotten:
        with self._transaction(wipes=lambda: bool(doomed)) as connection:
            doomed = find(connection)
            forgotten, _ = self._consequences(connection, doomed)
            if doomed and not self._dry_run:
                if for_good:
                    self._bury(connection, doomed, exclusion=exclusion)
                erase_records(connection, self._user, doomed)
        return forgotten

    @contextmanager
    def _transaction(self, wipes: Callable[[], bool] = lambda: True) -> Iterator[Connection]:
        with self._user.engine.begin() as connection:
            if not self._dry_run:
                lock_out_writers(connection, self._user)
            yield connection
        if not self._dry_run and wipes():
            self._remains += wipe_copies(self._user)

    def _consequences(self, connection: Connection, doomed: set[str]) -> tuple[Forgotten, list[Fact]]:
        """With the facts that stay."""
        user = self._user
        claims, clock = claims_to_resolve(connection, user, set(Attribute)), Clock(user.today(), user.settings.timezone)
        after = resolve([claim for claim in claims if claim.record_id not in doomed], clock)
        staying = set(map(_identity, after))
        going = [fact for fact in resolve(claims, clock) if _identity(fact) not in staying] if doomed else []
        shown, models = (
            newest_records(connection, user, doomed, SHOWN),
            trained_models.that_saw(connection, user, doomed),
        )
        return Forgotten(len(doomed), shown, going, self._remains, models), after

    def _bury(self, connection: Connection, doomed: Collection[str], exclusion: str | None = None) -> None:
        """Series, notes and turns can come again under other ids."""
        user, digests, is_doomed = self._user, set(doomed), among(records.c.id, doomed)
        is_event = records.c.kind == Kind.EVENT
        going_on = select(records.c.thread).where(records.c.owner == user.id, is_event, ~is_doomed)
        for record in selection.read_records(connection, user, is_doomed, is_event, records.c.thread.not_in(going_on)):
            digests.add(gate.series_digest(record))
        by_text = (records.c.source == LIVE_CHAT) | (records.c.kind == Kind.NOTE)
        for record in selection.read_records(connection, user, is_doomed, by_text):
            digests.add(gate.text_digest(record.source, record.thread, record.text))
        gate.bury(connection, user, dict.fromkeys(digests, exclusion))


def wipe_copies(user: User) -> list[str]:
    """In Redis, and in the embedded server's files. Returns what remains."""
    remains = []
    if not session.drop_copies(user):
        remains.append("Redis did not answer. Its copies of recent turns expire after HITHERTO_SESSION_SECONDS.")
    if not user.settings.database_url:
        scrub(user.settings)
        return remains
    with user.reader.connect() as connection:
        connection.execute(text(f"ANALYZE {', '.join(table.fullname for table in tables.metadata.sorted_tables)}"))
    return [
        *remains,
        "Your Postgres keeps deleted rows in its files until its admin wipes them: see docs/forgetting.md.",
    ]


def allow_again(user: User) -> None:
    """Let later imports and syncs store what was forgotten."""
    with user.engine.begin() as connection:
        lock_out_writers(connection, user)
        connection.execute(delete(tombstones).where(tombstones.c.owner == user.id, tombstones.c.exclusion.is_(None)))
        connection.execute(delete(tables.forgotten_phrases).where(tables.forgotten_phrases.c.owner == user.id))
    sources.want_what_is_not_stored(user)


def _identity(fact: Fact) -> tuple[object, ...]:
    return fact.attribute, fact.value, fact.valid_from if fact.attribute in DATED_ATTRIBUTES else None
