"""What may not be stored: the forgotten, the excluded, and what is older than its source's retention period."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property

from sqlalchemy import Connection, select
from sqlalchemy.dialects.postgresql import insert

from connectors.contract import Kind, Record
from pipeline.ingest import exclusions, rows
from pipeline.ingest.phrases import Digest, Haystack
from pipeline.ingest.turns import SOURCE as LIVE_CHAT
from pipeline.store import tables
from pipeline.store.database import among
from pipeline.store.tables import accounts, forgotten_phrases, retention, tombstones
from pipeline.store.users import User

PLACEHOLDER = "[forgotten]"
FORGOTTEN, EXCLUDED, EXPIRED = "forgotten earlier", "excluded", "older than the retention period"


def series_digest(record: Record) -> str:
    """A series goes on yielding occurrences under new ids."""
    return rows.record_id("series", f"{record.source}/{rows.thread_name(record.thread)}")


def text_digest(source: str, thread: str, text: str) -> str:
    """A note that is renamed gets a new id, and so does a turn when its conversation is sent again whole."""
    return rows.record_id("text", f"{source}/{rows.thread_name(thread) if source == LIVE_CHAT else ''}/{text}")


def bury(connection: Connection, user: User, exclusion_by_digest: Mapping[str, str | None]) -> None:
    """None means forgotten. That outranks an exclusion, so that lifting one lets nothing forgotten in."""
    if found := [{"digest": digest, "exclusion": by} for digest, by in exclusion_by_digest.items()]:
        statement = insert(tombstones).values(owner=user.id)
        is_forgotten = statement.excluded.exclusion.is_(None)
        connection.execute(
            statement.on_conflict_do_update(tombstones.primary_key, set_={"exclusion": None}, where=is_forgotten), found
        )


def is_buried(user: User, digest: str) -> bool:
    with user.reader.connect() as connection:
        this = select(tombstones).where(tombstones.c.owner == user.id, tombstones.c.digest == digest)
        return connection.execute(this).first() is not None


class Gate:
    """It holds for as long as the caller holds the user's `Lock.RECORDS`."""

    def __init__(self, connection: Connection, user: User) -> None:
        self._connection, self._user = connection, user
        self._labels: dict[str, str] = {}
        self.newly_excluded: dict[str, str] = {}  # by record id

    def refusals(self, records: Mapping[str, Record]) -> dict[str, str]:
        """The reason for each record that stays out."""
        standing_for = [(digest, one) for one, record in records.items() for digest in (one, *_other_digests(record))]
        query = select(tombstones.c.digest, tombstones.c.exclusion).where(
            tombstones.c.owner == self._user.id, among(tombstones.c.digest, {digest for digest, _ in standing_for})
        )
        buried = dict(self._connection.execute(query).all())
        refused = {one: EXCLUDED if buried[digest] else FORGOTTEN for digest, one in standing_for if digest in buried}
        for record_id, record in records.items():
            if record_id not in refused and (reason := self._reason(record_id, record)):
                refused[record_id] = reason
        return refused

    def without_excluded_quotes(self, record: Record) -> Record:
        return replace(record, quoted="") if exclusions.quotes_one_of(record, self._exclusions) else record

    def excludes(self, filings: Iterable[str]) -> bool:
        return not self._exclusions.isdisjoint(filings)

    def note_excluded(self) -> None:
        """So that a copy in another folder stays out too."""
        bury(self._connection, self._user, self.newly_excluded)

    def label(self, text: str) -> str:
        """A file name or the like, unless it holds forgotten text."""
        if text not in self._labels:
            is_forgotten = self._holds_a_phrase(text) and text not in self._accounts
            self._labels[text] = PLACEHOLDER if is_forgotten else text
        return self._labels[text]

    def admits(self, text: str) -> bool:
        return self.label(text) == text

    def _holds_a_phrase(self, text: str) -> bool:
        if not self._phrases:
            return False
        haystack = Haystack(text)
        return any(digest.is_in(haystack) for digest, _ in self._phrases)

    def _reason(self, record_id: str, record: Record) -> str | None:
        if self._exclusions and (found := self._exclusions.intersection(exclusions.ids_for(record))):
            self.newly_excluded[record_id] = min(found)
            return EXCLUDED
        if (days := self._retention.get(record.source)) and record.at < self._user.now() - timedelta(days):
            return EXPIRED
        # What is written after the forgetting is news, and is stored.
        if earlier := [digest for digest, at in self._phrases if _is_from_before(record, at)]:
            haystack = Haystack.of(record)
            return FORGOTTEN if any(digest.is_in(haystack) for digest in earlier) else None
        return None

    @cached_property
    def _phrases(self) -> list[tuple[Digest, datetime]]:
        found = self._connection.execute(select(forgotten_phrases).where(forgotten_phrases.c.owner == self._user.id))
        return [(Digest(row.digest, row.salt, row.length, row.checksum), row.at) for row in found]

    @cached_property
    def _exclusions(self) -> set[str]:
        table = tables.exclusions
        return set(self._connection.scalars(select(table.c.id).where(table.c.owner == self._user.id)))

    @cached_property
    def _retention(self) -> dict[str, int]:
        query = select(retention.c.source, retention.c.days).where(retention.c.owner == self._user.id)
        return dict(self._connection.execute(query).all())

    @cached_property
    def _accounts(self) -> set[str]:
        """A sync finds its records by this name."""
        return set(self._connection.scalars(select(accounts.c.name).where(accounts.c.owner == self._user.id)))


def _other_digests(record: Record) -> Iterator[str]:
    if record.kind == Kind.EVENT:
        yield series_digest(record)
    if record.kind == Kind.NOTE and record.text.strip() and "edit" not in record.details:
        yield text_digest(record.source, record.thread, rows.safe(record.text))


def _is_from_before(record: Record, moment: datetime) -> bool:
    """A file's date says when it was copied, and an event's when it happens, so those may be of any age."""
    if record.kind in (Kind.MAIL, Kind.MESSAGE, Kind.PHOTO) or "edit" in record.details:
        return record.at < moment
    return datetime.fromisoformat(created) < moment if (created := record.details.get("created")) else True
