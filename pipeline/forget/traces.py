"""A phrase outside the records: in the owner's names, in file names, in the state of accounts."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from sqlalchemy import ColumnElement, Connection, Text, cast, delete, func, insert, select, update

from pipeline.consolidate.fact import Fact
from pipeline.ingest import owner
from pipeline.ingest.gate import PLACEHOLDER
from pipeline.ingest.phrases import Haystack, Phrase
from pipeline.store import tables
from pipeline.store.database import AnyRow, among
from pipeline.store.tables import accounts, backfills, entries, listings, records, rejections, scopes, users
from pipeline.store.users import User


class Traces:
    def __init__(self, connection: Connection, user: User, phrase: Phrase) -> None:
        self._connection, self._user, self._phrase = connection, user, phrase
        self._accounts = connection.execute(select(accounts).where(accounts.c.owner == user.id)).all()

    def remove(self) -> None:
        """And keep a digest of the phrase, so that old records with it stay out in whatever form they come."""
        connection, user = self._connection, self._user
        digests = [asdict(one) | {"owner": user.id, "at": user.now()} for one in self._phrase.digests()]
        connection.execute(insert(tables.forgotten_phrases), digests)
        for column in listings.c.thread, listings.c.mailed_by, rejections.c.file, rejections.c.place:
            owned = column.table.c.owner == user.id
            connection.execute(delete(column.table).where(owned, among(column, self._found(column, owned))))
        owned, value = tables.exclusions.c.owner == user.id, tables.exclusions.c.value
        connection.execute(
            update(tables.exclusions).where(owned, among(value, self._found(value, owned))).values(value=PLACEHOLDER)
        )
        self._remove_from_origins()
        self._remove_from_backfills()
        self._remove_from_identities()

    def remaining(self, facts: Sequence[Fact]) -> Iterator[str]:
        """What cannot go without breaking something, each with what to do."""
        for account in self._accounts:
            of_scopes, of_entries = scopes.c.account == account.id, entries.c.account == account.id
            named = (scopes.c.name, of_scopes), (cast(scopes.c.cursor, Text), of_scopes), (entries.c.id, of_entries)
            if self._holds(account.name) or any(self._found(*place) for place in named):
                yield (
                    f"The account {account.name} has it in its name, or in that of a folder or file, which a sync "
                    "needs. Rename that and sync, or remove the account, and then forget it again."
                )
        if any(self._holds(path) for job in self._jobs() if not job.finished for path in map(_decoded, job.paths)):
            yield "An unfinished backfill has it in a file's name. Forget it again when that has ended."
        if self._holds(self._user.name):
            yield "The user's id holds it. Only forgetting the whole user removes that."
        if self._found(tables.imports.c.source, tables.imports.c.owner == self._user.id):
            yield "A source has it as its name. Forget that source to remove it."
        for fact in facts:
            if self._holds(fact.value):
                yield f"Fact {fact.id} ({fact.value}) follows from records that do not hold the text. Forget that fact."

    def _remove_from_origins(self) -> None:
        owned = records.c.owner == self._user.id
        for origin in set(self._found(func.unnest(records.c.origins), owned)) - {one.name for one in self._accounts}:
            renamed = func.array_replace(records.c.origins, origin, PLACEHOLDER)
            self._connection.execute(
                update(records).where(owned, records.c.origins.contains([origin])).values(origins=renamed)
            )

    def _remove_from_backfills(self) -> None:
        for job in self._jobs():
            this = backfills.c.id == job.id
            if (job.finished or job.error) and any(self._holds(_decoded(path)) for path in job.paths):
                self._connection.execute(delete(backfills).where(this))
            elif any(map(self._holds, job.identified)):
                self._connection.execute(update(backfills).where(this).values(identified=self._others(job.identified)))

    def _remove_from_identities(self) -> None:
        this = users.c.id == self._user.id
        known, offered = self._connection.execute(
            select(users.c.identities, users.c.offered_identities).where(this)
        ).one()
        self._connection.execute(update(users).where(this).values(offered_identities=self._others(offered)))
        if any(map(self._holds, known)):
            owner.set_identities(self._connection, self._user, self._others(known))

    def _jobs(self) -> Sequence[AnyRow]:
        return self._connection.execute(select(backfills).where(backfills.c.owner == self._user.id)).all()

    def _found(self, column: ColumnElement[str], condition: ColumnElement[bool]) -> list[str]:
        texts = self._connection.scalars(select(column).where(condition).distinct())
        return [text for text in texts if text and self._holds(text)]

    def _others(self, texts: list[str]) -> list[str]:
        return [text for text in texts if not self._holds(text)]

    def _holds(self, text: str) -> bool:
        return self._phrase.is_in(Haystack(text))


def _decoded(path: bytes) -> str:
    return path.decode(errors="replace")
