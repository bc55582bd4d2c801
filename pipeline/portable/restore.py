"""Make a user's memory that of a backup, in one transaction. What they have since forgotten or excluded stays out."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import psycopg
from sqlalchemy import Connection, Table, func, select, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.exc import DataError, IntegrityError

from connectors.contract import STORED_ID, Party, Record
from pipeline.errors import HithertoError
from pipeline.forget.erase import erase_user_data, lock_out_writers
from pipeline.index.vectors import store_vectors
from pipeline.ingest.files import AnyPath
from pipeline.ingest.gate import Gate, bury
from pipeline.ingest.importer import BATCH_CHARACTERS, BATCH_ITEMS
from pipeline.ingest.writer import Entering, insert_records
from pipeline.portable.archive import Archive
from pipeline.portable.backup import Backup
from pipeline.portable.sections import Entry, Header, SavedRecord
from pipeline.store import tables
from pipeline.store.database import among
from pipeline.store.tables import chunks, records, tombstones, users, vectors
from pipeline.store.users import User

# The user's own rows in these stay, beside the backup's.
_KEPT = (
    tombstones, tables.forgotten_phrases, tables.exclusions, tables.retention, tables.trained_models, tables.llm_usage,
)  # fmt: skip
_REFUSED_VALUES = DataError, IntegrityError, psycopg.DataError, psycopg.IntegrityError


def restore_backup(user: User, path: AnyPath, *, replace: bool = False) -> Backup:
    """The records are searchable by keyword and meaning on return. Facts and entities wait for the stages."""
    file = Path(path).expanduser()
    with _opened(file) as stream, user.engine.connect() as connection:
        if not replace:
            _refuse_if_in_use(connection, user)
        Archive(stream, str(path)).check()  # before any writer is held up
        lock_out_writers(connection, user)
        if not replace:
            _refuse_if_in_use(connection, user)
        archive = Archive(stream, str(path))
        erase_user_data(connection, user, keep=_KEPT)
        loader = _Loader(connection, user, archive.header)
        try:
            loader.load(archive.entries())
        except _REFUSED_VALUES:
            raise archive.damaged("it holds a value twice, or one that cannot be stored") from None
        connection.commit()
    return Backup.of(file, archive.header, loader.kept_out)


def describe_backup(path: AnyPath) -> Backup:
    """From its header alone."""
    file = Path(path).expanduser()
    with _opened(file) as stream:
        return Backup.of(file, Archive(stream, str(path)).header)


def replaced_by_restore(connection: Connection, user: User) -> list[str]:
    """What the user would lose, in words."""
    found = []
    for table, noun, *conditions in (
        (records, "record(s)"),
        (tables.profiles, "version(s) of the profile"),
        (tables.accounts, "connected account(s)"),
        (tables.backfills, "unfinished backfill(s)", ~tables.backfills.c.finished),
    ):
        if count := connection.scalar(select(func.count()).where(table.c.owner == user.id, *conditions)):
            found.append(f"{count:,} {noun}")
    if names := user.identities(connection):
        found.append(f"{len(names):,} name(s) or address(es) of the owner")
    return found


def _refuse_if_in_use(connection: Connection, user: User) -> None:
    if held := replaced_by_restore(connection, user):
        raise HithertoError(
            f"The user {user.name} holds {', '.join(held)}. Restore into a new user with --user, or pass --replace."
        )


def _opened(file: Path) -> IO[bytes]:
    if not file.is_file():
        raise HithertoError(f"There is no file {file}.")
    try:
        return file.open("rb")
    except OSError as error:
        raise HithertoError(f"Cannot read {file}: {error.strerror}.") from error


class _Loader:
    """Records meet only the user's own tombstones and rules. The backup's come last, as its records passed them."""

    def __init__(self, connection: Connection, user: User, header: Header) -> None:
        self._connection, self._user, self._header = connection, user, header
        self._gate = Gate(connection, user)
        self.kept_out = 0

    def load(self, entries: Iterable[tuple[Table, Entry]]) -> None:
        renewed = update(users).where(users.c.id == self._user.id).returning(users.c.edition)
        edition = self._connection.scalars(
            renewed.values(
                identities=list(filter(self._gate.admits, self._header.identities)),
                offered_identities=list(filter(self._gate.admits, self._header.offered_identities)),
                embedding_model=self._header.embedding_model,
            )
        ).one()
        for table, batch in _batches(entries):
            self._gate = Gate(self._connection, self._user)  # each keeps the texts that it has judged
            if table is records:
                self._load_records(batch)
            elif table is vectors:
                self._load_vectors(batch, edition)
            else:
                self._load_rows(table, batch)

    def _load_records(self, batch: list[SavedRecord]) -> None:
        found = {saved.id: self._gate.without_excluded_quotes(_record(saved)) for saved in batch}
        refused = {*self._gate.refusals(found), *(saved.id for saved in batch if self._gate.excludes(saved.filings))}
        self.kept_out += len(refused)
        entering = [
            Entering(one.id, found[one.id], one.fingerprint, self._labels(one.origins), one.filings)
            for one in batch
            if one.id not in refused
        ]
        insert_records(self._connection, self._user, entering)

    def _labels(self, texts: list[str]) -> list[str]:
        return list(dict.fromkeys(map(self._gate.label, texts)))

    def _load_vectors(self, batch: list[Any], edition: int) -> None:
        """Only those of a restored passage."""
        owner = self._user.id
        wanted = chunks.c.owner == owner, among(chunks.c.digest, (one.digest for one in batch))
        used = set(self._connection.scalars(select(chunks.c.digest).where(*wanted)))
        if kept := [one for one in batch if one.digest in used]:
            if len({len(one.embedding) for one in kept}) > 1:
                raise psycopg.DataError
            found = np.stack([np.frombuffer(one.embedding, ">f2") for one in kept])
            store_vectors(self._connection, self._user, edition, [one.digest for one in kept], found)

    def _load_rows(self, table: Table, batch: list[Entry]) -> None:
        found: list[dict[str, Any]] = [entry.model_dump() | {"owner": self._user.id} for entry in batch]
        if table in (tables.profiles, tables.llm_answers, tables.summaries) and self.kept_out:
            return  # any of them may tell of a record that was kept out
        if table is tables.findings:
            wanted = records.c.owner == self._user.id, among(records.c.id, (row["record_id"] for row in found))
            restored = set(self._connection.scalars(select(records.c.id).where(*wanted)))
            found = [row for row in found if row["record_id"] in restored]
        elif table is tables.exclusions:
            found = [row | {"value": self._gate.label(row["value"])} for row in found]
        elif table not in _KEPT:
            found = [
                row for row in found if all(self._gate.admits(one) for one in row.values() if isinstance(one, str))
            ]
        if table is tombstones:
            bury(self._connection, self._user, {row["digest"]: row["exclusion"] for row in found})
        elif found:
            self._connection.execute(insert(table).on_conflict_do_nothing(), found)


def _batches(entries: Iterable[tuple[Table, Entry]]) -> Iterator[tuple[Table, list[Any]]]:
    batch: list[Entry] = []
    current, characters = records, 0
    for table, entry in entries:
        if batch and (table is not current or len(batch) >= BATCH_ITEMS or characters >= BATCH_CHARACTERS):
            yield current, batch
            batch, characters = [], 0
        current = table
        batch.append(entry)
        characters += sum(len(value) for value in vars(entry).values() if isinstance(value, str | bytes | list))
    if batch:
        yield current, batch


def _record(saved: SavedRecord) -> Record:
    same = "source", "external_id", "kind", "thread", "at", "position", "voice", "version", "details"
    return Record(
        **{name: getattr(saved, name) for name in (*same, "title", "text", "quoted", "signature")},
        key=STORED_ID + saved.id,
        author=Party(saved.author_name, saved.author_address),
        handles=tuple(saved.handles),
        participants=tuple(saved.participants),
    )
