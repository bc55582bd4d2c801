"""Commands for the workers and the servers."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.asking import on_cost, on_destination
from pipeline.cli.importing import print_backfills
from pipeline.cli.options import Json, User, open_memory
from pipeline.cli.output import print_json, print_table, say
from pipeline.cli.syncing import print_sources
from pipeline.errors import HithertoError
from pipeline.text import one_line

if TYPE_CHECKING:
    from pipeline.memory import Memory
    from pipeline.query.overview import Overview


def status(
    check: Annotated[bool, typer.Option("--check", help="Exit with 1 if something needs a person.")] = False,
    user: User = None,
    json: Json = False,
) -> None:
    """Show what is stored, what is waiting and what needs you."""
    memory = open_memory(user)
    found = memory.status()
    print_json(found) if json else _print_status(memory, found)
    if check and found.problems:
        raise typer.Exit(1)


def _print_status(memory: "Memory", found: "Overview") -> None:
    settings = memory.user.settings
    say(f"User: {found.user_id} ({', '.join(found.identities) or 'not identified yet'})")
    say(f"Data: {'the server in HITHERTO_DATABASE_URL' if settings.database_url else settings.home}")
    say(on_destination(found.llm))
    if found.llm and found.llm.estimated_tokens:
        say(on_cost(found.llm.estimated_tokens, found.llm.daily_tokens))
    if found.llm and found.llm.error:
        say(one_line(f"The LLM's work waits: {found.llm.error}"))
    say()
    day = memory.user.day_of
    sources = [
        (
            s.source,
            f"{s.records:,}",
            f"{s.by_owner:,}",
            s.oldest and day(s.oldest),
            s.newest and day(s.newest),
            s.last_success.astimezone(settings.timezone),
        )
        for s in found.sources
    ]
    headers = "Source", "Records", "Yours", "Oldest", "Newest", "Last import"
    print_table(headers, sources, "Nothing is imported yet. Start with `hitherto ingest PATH`.")
    say()
    if found.accounts:
        print_sources(memory, found.accounts)
        say()
    stages = [(stage, f"{left.waiting:,}", f"{left.set_aside:,}") for stage, left in found.stages.items()]
    print_table(("Stage", "Waiting", "Set aside"), stages)
    if unfinished := [job for job in memory.backfills() if not job.finished]:
        say()
        print_backfills(unfinished)
    alive = [queue for queue, is_alive in found.workers.items() if is_alive]
    say(f"\nWorkers alive: {', '.join(alive) or 'none'}")
    for problem in found.problems:
        say(one_line(f"Needs you: {problem}"))
    cost = found.profile
    if cost.rebuild_seconds is not None:
        often = (
            f"at most every {cost.minutes_between_rebuilds:g} min"
            if cost.minutes_between_rebuilds
            else "on each change"
        )
        say(
            f"Profile: {cost.tokens:,} of {cost.budget:,} tokens, rebuilt {often}, last in {cost.rebuild_seconds:.2f} s"
        )


class Role(StrEnum):
    SYNC = "sync"
    INDEXING = "indexing"
    CONSOLIDATION = "consolidation"
    BEAT = "beat"


def run(
    workers: Annotated[int, typer.Option(min=1, help="How many worker processes for each queue.")] = 1,
    beat: Annotated[bool, typer.Option(help="Run the schedule too. One machine should.")] = True,
    only: Annotated[list[Role] | None, typer.Option(help="Run only this queue, or only the schedule.")] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Start nothing; exit with 1 unless workers are alive.")
    ] = False,
    user: User = None,
) -> None:
    """Run the workers and the schedule, for all users, until Ctrl-C."""
    from pipeline.cli.supervisor import supervise
    from pipeline.store import heartbeats

    memory = open_memory(user)
    queues = [queue for queue in heartbeats.Queue if not only or Role(queue) in only]
    if not check:
        supervise(memory.user, queues, workers, beat=beat and (not only or Role.BEAT in only))
        return
    with memory.user.engine.connect() as connection:
        alive = heartbeats.alive(connection)
    if dead := [queue for queue in queues or heartbeats.Queue if not alive.get(queue)]:
        raise HithertoError(f"No worker is alive for {', '.join(dead)}, or no schedule wakes it.")


def migrate(user: User = None) -> None:
    """Bring the database's schema up to date. Every other command does so too."""
    from pipeline.settings import load_settings
    from pipeline.store.database import open_database

    open_database(load_settings())
    say("The database is up to date.")


def stop(user: User = None) -> None:
    """Stop the embedded Postgres and Redis. The next command starts them again."""
    from pipeline.settings import load_settings
    from pipeline.store.embedded import postgres, redis

    settings = load_settings()
    stopped = [name for name, server in (("Redis", redis), ("Postgres", postgres)) if server.stop(settings)]
    say(f"Stopped {' and '.join(stopped)}." if stopped else "No embedded server was running.")
