"""The state of the pipeline."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import select, text

from pipeline.consolidate.stored import profile_versions
from pipeline.enrich.status import LLMStatus, llm_status
from pipeline.ingest import backfills
from pipeline.store import heartbeats, pending
from pipeline.store.heartbeats import Queue
from pipeline.store.pending import Backlog
from pipeline.store.tables import users
from pipeline.store.users import User
from pipeline.sync.sources import Source, listed
from pipeline.text import count_tokens
from pipeline.vocabulary import Stage


@dataclass(frozen=True)
class Stored:
    source: str
    last_success: datetime
    records: int
    by_owner: int
    oldest: datetime | None
    newest: datetime | None


@dataclass(frozen=True)
class ProfileCost:
    tokens: int  # that it adds to a prompt
    budget: int
    minutes_between_rebuilds: float
    rebuilt_at: datetime | None
    rebuild_seconds: float | None


@dataclass(frozen=True)
class Overview:
    user_id: str
    identities: list[str]
    sources: list[Stored]
    stages: dict[Stage, Backlog]
    profile: ProfileCost
    accounts: list[Source]
    workers: dict[Queue, bool]  # whether each queue's are alive; empty if none ever ran
    problems: list[str]  # that need a person
    llm: LLMStatus | None


def overview(user: User) -> Overview:
    query = text("SELECT * FROM store.source_status WHERE owner = :owner ORDER BY source")
    with user.engine.connect() as connection:
        sources = [Stored(*row[1:]) for row in connection.execute(query, {"owner": user.id})]
        row = connection.execute(select(users).where(users.c.id == user.id)).one()
        tokens = sum(count_tokens(latest.text) for latest in profile_versions(connection, user, 1))
        workers = heartbeats.alive(connection)
    settings, stages, accounts = user.settings, pending.backlog(user), listed(user)
    cost = ProfileCost(tokens, settings.profile_tokens, settings.profile_minutes, row.resolved_at, row.resolve_seconds)
    problems = list(_problems(user, stages, accounts, workers))
    return Overview(user.name, row.identities, sources, stages, cost, accounts, workers, problems, llm_status(user))


def _problems(
    user: User, stages: dict[Stage, Backlog], accounts: list[Source], workers: dict[Queue, bool]
) -> Iterator[str]:
    overdue = datetime.now(UTC) - max(timedelta(days=1), timedelta(seconds=3 * user.settings.sync_seconds))
    for account in accounts:
        if account.state == "needs you":
            yield f"{account.name}: {account.error}"
        elif account.state != "paused" and account.last_success and account.last_success < overdue:
            yield f"{account.name} has not synced since {account.last_success:%Y-%m-%d}. Run `hitherto run` or `sync`."
    if failed := sum(backlog.set_aside for backlog in stages.values()):
        yield f"{failed:,} record(s) failed in a stage. Try `hitherto consolidate --retry`."
    jobs = [job for job in backfills.listed(user) if not job.finished]
    yield from (f"A backfill stopped: {job.error}. Ask for it again." for job in jobs if job.error)
    has_work = jobs or any(backlog.waiting for stage, backlog in stages.items() if stage != Stage.LLM)
    # Someone who syncs from cron has no workers, and needs none.
    expects_workers = any(workers.values()) or (
        workers and any(account.state != "paused" for account in accounts if _is_late(user, account))
    )
    if (has_work or expects_workers) and (dead := [queue for queue, is_alive in workers.items() if not is_alive]):
        yield f"No worker is alive for {', '.join(dead)}. Start `hitherto run`."


def _is_late(user: User, account: Source) -> bool:
    late = datetime.now(UTC) - timedelta(seconds=max(3600, 3 * user.settings.sync_seconds))
    return account.last_success is None or account.last_success < late
