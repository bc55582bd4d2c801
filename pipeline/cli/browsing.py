"""Commands for people, places, organisations and topics."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.options import Json, User, open_memory
from pipeline.cli.output import print_json, print_table, say
from pipeline.errors import HithertoError

if TYPE_CHECKING:
    from pipeline.memory import Memory
    from pipeline.query.topics import Thread

Limit = Annotated[int, typer.Option(min=1, help="How many to show.")]
_ENTITIES_SHOWN, _THREADS_SHOWN = 5, 5


class EntityKind(StrEnum):
    PERSON = "person"
    PLACE = "place"
    ORGANISATION = "organisation"


def entities(
    kind: Annotated[EntityKind | None, typer.Option(help="Only this kind.")] = None,
    limit: Limit = 50,
    user: User = None,
    json: Json = False,
) -> None:
    """List people, places and organisations, the most mentioned first."""
    memory = open_memory(user)
    found, day = [one for one in memory.entities() if kind in (None, one.kind)][:limit], memory.user.day_of
    rows = [(one.kind, one.name, f"{one.mentions:,}", day(one.first_seen), day(one.last_seen)) for one in found]
    print_json(found) if json else print_table(("Kind", "Name", "Records", "First", "Last"), rows, "None yet.")


def entity(
    name: Annotated[list[str], typer.Argument(help="A name or an address.")], user: User = None, json: Json = False
) -> None:
    """Show a person, place or organisation, with its latest threads."""
    memory = open_memory(user)
    matches = memory.entities(" ".join(name))
    if not matches:
        raise HithertoError("Nobody and nothing has that name. `hitherto entities` lists them.")
    found = [(one, memory.threads(_THREADS_SHOWN, one)) for one in matches[:_ENTITIES_SHOWN]]
    if json:
        print_json([{"entity": one, "threads": threads} for one, threads in found])
        return
    for one, threads in found:
        first, last = map(memory.user.day_of, (one.first_seen, one.last_seen))
        say(f"{one.name} ({one.kind}): {one.mentions:,} record(s), {first} to {last}")
        for label, values in ("Names", one.aliases), ("Addresses", one.addresses), ("In", one.within):
            if values and values != [one.name]:
                say(f"{label}: {'; '.join(values)}")
        _print_threads(memory, threads)
        say()
    if len(matches) > len(found):
        say(f"{len(matches) - len(found):,} more match. Give more of the name.")


def topics(limit: Limit = 20, user: User = None, json: Json = False) -> None:
    """List the latest conversations with their topics."""
    memory = open_memory(user)
    found = memory.threads(limit)
    print_json(found) if json else _print_threads(memory, found)


def _print_threads(memory: "Memory", threads: list["Thread"]) -> None:
    rows = [
        (memory.user.day_of(one.last), one.source, one.title[:60] or one.thread, one.summary or ", ".join(one.topics))
        for one in threads
    ]
    print_table(("Last", "Source", "Thread", "Topics"), rows, "No conversations yet.")
