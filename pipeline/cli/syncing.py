"""Commands for live accounts."""

import sys
from collections.abc import Mapping
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from connectors.live.kinds import KINDS
from pipeline.cli.options import Json, User, command_line, has_screen, open_memory
from pipeline.cli.output import print_json, print_table, progress_bars, say
from pipeline.cli.writing import run_stages
from pipeline.errors import HithertoError
from pipeline.text import one_line, printable

if TYPE_CHECKING:
    from pipeline.memory import Memory
    from pipeline.sync.sources import Source

_LONG_SECONDS = 3600
_NONE = "No account is connected. Start with `hitherto connect KIND`."


class Action(StrEnum):
    LIST = "list"
    PAUSE = "pause"
    RESUME = "resume"
    REMOVE = "remove"
    KEEP_MISSING = "keep-missing"
    REMOVE_MISSING = "remove-missing"


class _Terminal:
    def __init__(self, answers: Mapping[str, str], *, has_browser: bool) -> None:
        self._answers, self.has_browser = answers, has_browser

    def say(self, text: str) -> None:
        typer.echo(printable(text), err=True)

    def ask(self, name: str, question: str, *, secret: bool = False, default: str | None = None) -> str:
        if (answer := self.given(name)) is not None:
            return answer
        try:
            return str(typer.prompt(question, default, hide_input=secret, prompt_suffix=" ", err=True))
        except typer.Abort:
            if sys.stdin.isatty():
                raise
            if default is None:
                raise HithertoError(f"With no terminal, give the answer as --set {name}=…") from None
            return default

    def given(self, name: str) -> str | None:
        return self._answers.get(name)


def connect(
    kind: Annotated[str, typer.Argument(help=", ".join(KINDS))],
    browser: Annotated[bool, typer.Option(help="Open a browser on this machine, if it has a screen.")] = True,
    answers: Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Answer a question.")] = None,
    user: User = None,
    json: Json = False,
) -> None:
    """Sign in to an account, with read-only access, or watch a folder."""
    from pipeline.sync.schedule import count_entries

    if not all("=" in answer for answer in answers or ()):
        raise HithertoError("Write each answer as --set NAME=VALUE.")
    terminal = _Terminal(dict(answer.split("=", 1) for answer in answers or ()), has_browser=browser and has_screen())
    memory = open_memory(user)
    source = memory.connect(kind, terminal)
    source = count_entries(memory.user, source.name)
    if json:
        print_json(source)
        return
    say(f"Connected {source.name}, and a test read worked.")
    if advice := _on_time_left(source):
        say(advice)
    say(f"`hitherto run` keeps it in sync, and `{command_line(user, 'sync')}` syncs once.")


def sources(
    action: Annotated[Action, typer.Argument()] = Action.LIST,
    name: Annotated[str | None, typer.Argument(help="As listed, or only its kind.")] = None,
    delete_records: Annotated[
        bool, typer.Option("--delete-records", help="With remove: also what only it gave.")
    ] = False,
    user: User = None,
    json: Json = False,
) -> None:
    """List, pause, resume or remove live accounts."""
    memory = open_memory(user)
    if action != Action.LIST and name is None:
        raise HithertoError(f"Say which source to {action}. `{command_line(user, 'sources')}` lists them.")
    match action, name:
        case Action.PAUSE | Action.RESUME, str():
            memory.pause_source(name, paused=action == Action.PAUSE)
        case Action.REMOVE, str():
            memory.remove_source(name, delete_records=delete_records)
        case Action.KEEP_MISSING | Action.REMOVE_MISSING, str():
            memory.settle_missing(name, delete_records=action == Action.REMOVE_MISSING)
    print_json(memory.sources()) if json else print_sources(memory, memory.sources(), _NONE)


def sync(
    wait: Annotated[float, typer.Option(min=0, help="Seconds to spend, in all, waiting for a service.")] = 120,
    then_consolidate: Annotated[
        bool, typer.Option("--consolidate/--no-consolidate", help="Run every stage too.")
    ] = True,
    user: User = None,
    json: Json = False,
) -> None:
    """Sync every live account once, without workers. The exit status is 1 if one failed."""
    memory = open_memory(user)
    with progress_bars() as show:

        def show_all() -> None:
            for source in memory.sources() if sys.stderr.isatty() else ():
                show(source.kind, source.records, source.records + source.waiting)

        found = memory.sync(wait, on_turn=show_all)
    if then_consolidate:
        run_stages(memory)
    print_json(found) if json else print_sources(memory, found, _NONE)
    if any(source.error and source.state != "paused" for source in found):
        raise typer.Exit(1)


def print_sources(memory: "Memory", found: "list[Source]", empty: str = "") -> None:
    zone = memory.user.settings.timezone
    rows = [
        (
            one.name,
            one.state,
            one.last_success and one.last_success.astimezone(zone),
            f"{one.records:,}",
            f"{one.waiting:,}",
        )
        for one in found
    ]
    print_table(("Account", "State", "Last success", "Records", "To fetch"), rows, empty)
    for source in found:
        for note in filter(None, (source.error, _on_time_left(source))):
            say(one_line(f"{source.name}: {note}"))


def _on_time_left(source: "Source") -> str:
    if source.seconds_left < 60:
        return ""
    hours, minutes = divmod(round(source.seconds_left / 60), 60)
    left = f"At the service's quota, the rest takes at least {hours} h {minutes} min, newest first."
    is_long = source.kind == "gmail" and source.seconds_left > _LONG_SECONDS
    return left + " Importing a Google Takeout is far quicker, and stores nothing twice." * is_long
