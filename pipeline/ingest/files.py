"""Import exports from disk, from the start or from where an earlier run stopped."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Self, get_args

from sqlalchemy import Connection

from connectors.contract import DateOrder, Options
from pipeline.errors import HithertoError
from pipeline.ingest import rejections
from pipeline.ingest.importer import BATCH_CHARACTERS, Importer, Omission, Period, Report, combined
from pipeline.ingest.rejections import Rejection
from pipeline.store.users import User
from pipeline.text import storable

AnyPath = str | PathLike[str]
OnProgress = Callable[[int, int], None]  # bytes on disk: done, and in all


@dataclass(frozen=True)
class Request:
    paths: Sequence[Path]
    period: Period
    date_order: DateOrder | None = None
    only: frozenset[str] | None = None  # of the files under those paths

    def root_of(self, file: str) -> str:
        return next((str(path.absolute()) for path in self.paths if Path(file).is_relative_to(path.absolute())), file)

    @classmethod
    def of(
        cls, user: User, paths: Sequence[AnyPath], since: date | None, until: date | None, order: DateOrder | None
    ) -> Self:
        period = Period(*user.bounds(since, until))
        if period.since and period.until and period.since > period.until:
            raise HithertoError("`since` is later than `until`.")
        if order not in (None, *get_args(DateOrder)):
            raise HithertoError("The date order is dmy, mdy or ymd.")
        return cls([Path(path).expanduser() for path in paths], period, order)


@dataclass
class Cursor:
    """How many files have been read, and how many items of the next. It holds only while the files stay as they are."""

    listing: str = ""
    parts: int = 0
    items: int = 0


class FileImport:
    def __init__(self, user: User, request: Request, cursor: Cursor | None = None) -> None:
        from connectors.exports import ExportReader  # the parsers are slow to import

        self._user, self._request = user, request
        self.reader = ExportReader(request.paths, Options(user.settings.timezone, user.now(), request.date_order))
        self.done_bytes = 0
        listing = self.reader.listing()
        self.cursor = cursor if cursor and cursor.listing == listing else Cursor(listing)

    def run(
        self,
        on_progress: OnProgress | None = None,
        on_commit: Callable[[Connection, Report], None] | None = None,
        *,
        dry_run: bool = False,
        batch_characters: int = BATCH_CHARACTERS,
    ) -> Report:
        """When `on_commit` runs, `cursor` stands just after that batch."""
        from connectors.ahead import Unread

        cursor, reader = self.cursor, self.reader
        begun: list[str] = []  # files on disk, since the last commit
        rejected: list[Rejection] = []
        period = self._request.period
        asked = self._user.now(), period.since, period.until, self._request.date_order

        def commit(connection: Connection, report: Report) -> None:
            rejections.clear(connection, self._user, begun)
            rejections.note(connection, self._user, rejected)
            begun.clear()
            rejected.clear()
            if on_commit:
                on_commit(connection, report)

        importer = Importer(self._user, period, dry_run=dry_run, on_commit=commit, batch_characters=batch_characters)
        resumed, on_disk = bool(cursor.parts or cursor.items), None
        with closing(Unread(reader, self._request.only, cursor.parts, cursor.items).steps()) as steps:
            for step in steps:
                if step.on_disk != on_disk and step.part >= cursor.parts and not cursor.items:
                    begun.append(storable(step.on_disk))
                on_disk = step.on_disk
                if step.item is None:
                    cursor.parts, cursor.items = max((step.part + 1, 0), (cursor.parts, cursor.items))
                    continue
                cursor.items += 1
                has_advanced, self.done_bytes = step.done_bytes > self.done_bytes, step.done_bytes
                if (omission := importer.take(step.item, storable(step.place))) and omission.outcome == "rejected":
                    root = storable(self._request.root_of(on_disk))
                    rejected.append(Rejection(storable(on_disk), omission.place, omission.reason, *asked, root))
                importer.commit_if_full()
                if on_progress and has_advanced:
                    on_progress(self.done_bytes, reader.total_bytes)
        self.done_bytes = reader.total_bytes
        report = importer.finish(resumed=resumed)
        if on_progress:
            on_progress(reader.total_bytes, reader.total_bytes)
        return report


def retry_rejected(user: User, date_order: DateOrder | None = None) -> Report:
    """Import each file that had a rejection again. One that is gone stays on the list, and is named as skipped."""
    files = {
        one.file: (one.root, Period(one.since, one.until), date_order or one.date_order)
        for one in rejections.listed(user)
    }
    gone = [Omission("skipped", file, "the file is no longer there") for file in files if not Path(file).exists()]
    reports = [Report(0, 0, len(gone), 0, gone)]
    for root, period, order in dict.fromkeys(files.values()):
        # From the same root, so that exclusions see the same folders.
        if only := frozenset(file for file in files if files[file] == (root, period, order) and Path(file).exists()):
            reports.append(FileImport(user, Request([Path(root)], period, order, only)).run())
    return combined(reports)
