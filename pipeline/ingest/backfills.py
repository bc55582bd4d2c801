"""Large imports as jobs in Postgres. A job's cursor commits with its records, so any process can carry on."""

import os
import time
from collections import Counter
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, delete, func, insert, select, update
from sqlalchemy.exc import OperationalError

from pipeline.ingest.files import Cursor, FileImport, OnProgress, Request
from pipeline.ingest.gate import PLACEHOLDER, Gate
from pipeline.ingest.importer import BACKGROUND_CHARACTERS, Period, Report
from pipeline.store.database import AnyRow
from pipeline.store.embedded.scrub import scrub
from pipeline.store.pending import MAX_ATTEMPTS, holding
from pipeline.store.tables import backfills
from pipeline.store.users import Lock, User

_COUNTS = ("stored", "unchanged", "skipped", "rejected")
_ENDS_WORKERS = f"the import stopped {MAX_ATTEMPTS} times at the same place"


@dataclass(frozen=True)
class Backfill:
    id: int
    paths: list[str]
    running: bool
    finished: bool
    error: str | None  # why it was given up; asking for it again resumes it
    done_bytes: int
    total_bytes: int
    seconds_left: float | None
    stored: int
    unchanged: int
    skipped: int
    rejected: int
    reasons: dict[str, int]  # for skipping or rejecting, with their counts
    identified: list[str]


def queue(user: User, request: Request) -> Backfill:
    """An unfinished job for the same request is resumed. A finished one is replaced."""
    period = request.period
    wanted = {
        "owner": user.id,
        "paths": [os.fsencode(path.absolute()) for path in request.paths],
        "since": period.since,
        "until": period.until,
        "date_order": request.date_order,
    }
    same = [backfills.c[name].is_not_distinct_from(value) for name, value in wanted.items()]
    total_bytes = FileImport(user, request).reader.total_bytes
    with user.engine.begin() as connection:
        user.lock(connection, Lock.RECORDS)
        connection.execute(delete(backfills).where(*same, backfills.c.finished))
        resume = update(backfills).where(*same).values(attempts=0, error=None).returning(backfills)
        new = insert(backfills).values(**wanted, asked_at=user.now(), total_bytes=total_bytes).returning(backfills)
        return _backfill(connection.execute(resume).first() or connection.execute(new).one())


def listed(user: User) -> list[Backfill]:
    with user.engine.connect() as connection:
        jobs = connection.execute(select(backfills).where(backfills.c.owner == user.id).order_by(backfills.c.id)).all()
        waiting = [job for job in jobs if not (job.finished or job.error)]
        in_hand = waiting[:1] if user.is_locked(connection, Lock.BACKFILL) else []
    return [_backfill(job, running=job in in_hand) for job in jobs]


def owners_waiting() -> Select[Any]:
    return select(backfills.c.owner).where(_is_waiting())


def work_off(user: User, on_progress: OnProgress | None = None) -> bool:
    """Run the user's jobs to their end. False if there is none, or another process has them."""
    oldest = select(backfills).where(backfills.c.owner == user.id, _is_waiting()).order_by(backfills.c.id).limit(1)
    worked = False
    with user.engine.connect() as connection, holding(connection, Lock.BACKFILL, user.id, wait=False) as held:
        while held and (job := connection.execute(oldest).first()):
            # Counted before the work, so that a file that kills its worker is given up.
            _set(connection, job, attempts=job.attempts + 1)
            connection.commit()
            error = _ENDS_WORKERS if job.attempts >= MAX_ATTEMPTS else _run(user, job, on_progress)
            gate = Gate(connection, user)
            paths = [path if error or gate.admits(os.fsdecode(path)) else PLACEHOLDER.encode() for path in job.paths]
            _set(connection, job, error=error, finished=error is None, paths=paths)
            connection.commit()
            if paths != job.paths and not user.settings.database_url:  # one of them held forgotten text
                scrub(user.settings)
            worked = True
    return worked


def _is_waiting() -> ColumnElement[bool]:
    return ~backfills.c.finished & backfills.c.error.is_(None)


def _set(connection: Connection, job: AnyRow, **values: object) -> None:
    connection.execute(update(backfills).where(backfills.c.id == job.id).values(**values))


def _run(user: User, job: AnyRow, on_progress: OnProgress | None) -> str | None:
    """Returns what went wrong."""
    request = Request([Path(os.fsdecode(path)) for path in job.paths], Period(job.since, job.until), job.date_order)
    try:
        # The clock decides which occurrences of a series are read, so it stands still for the cursor's sake.
        files = FileImport(replace(user, pinned_now=job.asked_at), request, Cursor(**job.cursor))
        files.run(on_progress, _Tally(job, files).save, batch_characters=BACKGROUND_CHARACTERS)
    except (OperationalError, ChildProcessError):  # the job goes on from its cursor
        raise
    except OSError as error:
        return f"cannot be read on the machine that took the job: {error.strerror}"
    except Exception as error:  # its message could quote a record
        return f"failed with {type(error).__name__}"
    return None


class _Tally:
    def __init__(self, job: AnyRow, files: FileImport) -> None:
        self._job, self._files = job, files
        resumes = files.cursor.listing == job.cursor.get("listing")
        self._counts = Counter({name: job._mapping[name] if resumes else 0 for name in _COUNTS})
        self._reasons = Counter(job.reasons if resumes else {})
        self._began = time.monotonic() - (job.seconds if resumes else 0)

    def save(self, connection: Connection, batch: Report) -> None:
        self._counts.update({name: getattr(batch, name) for name in _COUNTS})
        self._reasons.update(f"{omission.outcome}: {omission.reason}" for omission in batch.omissions)
        _set(
            connection,
            self._job,
            **self._counts,
            reasons=self._reasons,
            identified=backfills.c.identified + batch.identified,
            cursor=asdict(self._files.cursor),
            done_bytes=self._files.done_bytes,
            total_bytes=self._files.reader.total_bytes,
            seconds=time.monotonic() - self._began,
            attempts=func.least(backfills.c.attempts, 1),
        )


def _backfill(job: AnyRow, *, running: bool = False) -> Backfill:
    return Backfill(
        id=job.id,
        paths=[path.decode(errors="replace") for path in job.paths],
        running=running,
        finished=job.finished,
        error=job.error,
        done_bytes=job.done_bytes,
        total_bytes=job.total_bytes,
        seconds_left=job.seconds * (job.total_bytes / job.done_bytes - 1) if job.done_bytes else None,
        reasons=job.reasons,
        identified=job.identified,
        **{name: job._mapping[name] for name in _COUNTS},
    )
