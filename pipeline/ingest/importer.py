"""Take a stream of records into the store, and account for each."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlalchemy import Connection

from connectors.contract import Account, Item, Kind, Listing, Record, Rejected, Skipped, Voice
from pipeline.extract.findings import MAX_TOKENS_READ, estimated_tokens
from pipeline.ingest import owner, rows
from pipeline.ingest.writer import Batch, write_batch
from pipeline.store.users import User
from pipeline.text import storable

# Small enough that `add` waits about a second at most for a large import's lock.
BATCH_ITEMS = 2000
BATCH_CHARACTERS = 3_000_000
BACKGROUND_CHARACTERS = 400_000  # a backfill waits for the models anyway, so it lets other writers in more often


@dataclass(frozen=True, slots=True)
class Omission:
    outcome: str  # skipped or rejected
    place: str
    reason: str


@dataclass(frozen=True)
class Report:
    stored: int  # new or changed
    unchanged: int  # already there, in this version or a newer one
    skipped: int  # left out on purpose
    rejected: int  # could not be read
    omissions: list[Omission]
    identified: list[str] = field(default_factory=list)  # names and addresses that the export gave for its owner
    llm_tokens: int = 0  # in a dry run with an LLM set: about what it would take to read the owner's words


@dataclass(frozen=True)
class Period:
    since: datetime | None = None
    until: datetime | None = None

    def __contains__(self, moment: datetime) -> bool:
        return (self.since is None or self.since <= moment) and (self.until is None or moment <= self.until)


class Importer:
    """Collects items into batches. `on_commit` runs in the transaction of each, with the report of that batch."""

    def __init__(
        self,
        user: User,
        period: Period | None = None,
        *,
        dry_run: bool = False,
        on_commit: Callable[[Connection, Report], None] | None = None,
        is_sync: bool = False,
        batch_characters: int = BATCH_CHARACTERS,
    ) -> None:
        self._batch_characters = batch_characters
        self._user, self._period, self._on_commit, self._is_sync = user, period, on_commit, is_sync
        self._would_store: set[str] | None = set() if dry_run else None
        self._reports: list[Report] = []
        self._has_sent_mail = False
        self._begin_batch()

    def take(self, item: Item, origin: str = "") -> Omission | None:
        self._items += 1
        match item:
            case Record() if reason := rows.problem(item):
                return self._omit("rejected", f"{origin or item.source}, {item.external_id[:200]}", reason)
            case Record() if self._period and item.at not in self._period:
                return self._omit("skipped", origin, "outside the period asked for")
            case Skipped() | Rejected():
                return self._omit("skipped" if isinstance(item, Skipped) else "rejected", item.place, item.reason)
            case Record():
                self._batch.records.append((item, origin))
                self._characters += rows.size(item)
                self._has_sent_mail |= item.voice == Voice.OWNER and item.kind == Kind.MAIL
            case Listing():
                self._batch.listings.append(item)
            case Account():
                self._names += item.names
        return None

    def commit_if_full(self) -> None:
        if self._items >= BATCH_ITEMS or self._characters >= self._batch_characters:
            self._commit()

    def finish(self, *, resumed: bool = False) -> Report:
        self._commit(with_senders=self._has_sent_mail or resumed)
        return combined(self._reports)

    def _begin_batch(self) -> None:
        self._batch = Batch()
        self._omissions: list[Omission] = []
        self._names: list[str] = []
        self._items = self._characters = 0

    def _omit(self, outcome: str, place: str, reason: str) -> Omission:
        self._omissions.append(Omission(outcome, storable(place), storable(reason)))
        return self._omissions[-1]

    def _commit(self, *, with_senders: bool = False) -> None:
        user = self._user
        with user.engine.connect() as connection:
            written = write_batch(connection, user, self._batch, dry_run=self._would_store is not None)
            for place, reason in written.refused:
                self._omit("skipped", place, reason)
            admitted = len(self._batch.records) - len(written.refused)
            if self._would_store is not None:
                report = self._report(admitted, len(written.new - self._would_store), [])
                report = replace(report, llm_tokens=self._llm_tokens(connection, written.new - self._would_store))
                self._would_store |= written.new
            else:
                names = self._names + (self._senders(connection) if with_senders else [])
                report = self._report(admitted, len(written.new), owner.learn(connection, user, names))
                if self._on_commit:
                    self._on_commit(connection, report)
                connection.commit()
        self._reports.append(report)
        self._begin_batch()

    def _senders(self, connection: Connection) -> list[str]:
        """Finding them reads all sent mail, so a sync does it only until the owner has a full name."""
        if self._is_sync and owner.has_full_name(connection, self._user):
            return []
        return owner.senders_of_sent_mail(connection, self._user)

    def _llm_tokens(self, connection: Connection, new: set[str]) -> int:
        if not self._user.settings.llm_url:
            return 0
        identities = self._user.identities(connection)
        found = {rows.record_id(record.source, record.key): record for record, _ in self._batch.records}
        own = [found[one].text for one in new if rows.as_row(found[one], identities)["by_owner"]]
        return estimated_tokens(len(own), sum(min(len(text), 4 * MAX_TOKENS_READ) for text in own))

    def _report(self, admitted: int, stored: int, identified: list[str]) -> Report:
        skipped = sum(omission.outcome == "skipped" for omission in self._omissions)
        unchanged, rejected = admitted - stored, len(self._omissions) - skipped
        return Report(stored, unchanged, skipped, rejected, self._omissions, identified)


def import_items(user: User, items: Iterable[Item]) -> Report:
    importer = Importer(user)
    for item in items:
        importer.take(item)
        importer.commit_if_full()
    return importer.finish()


def combined(reports: Iterable[Report]) -> Report:
    parts = list(reports)
    return Report(
        stored=sum(part.stored for part in parts),
        unchanged=sum(part.unchanged for part in parts),
        skipped=sum(part.skipped for part in parts),
        rejected=sum(part.rejected for part in parts),
        omissions=[omission for part in parts for omission in part.omissions],
        identified=[name for part in parts for name in part.identified],
        llm_tokens=sum(part.llm_tokens for part in parts),
    )
