"""Commands that take a memory out of the store, and back in."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.options import Json, User, agrees, command_line, open_memory
from pipeline.cli.output import complain, print_json, say
from pipeline.cli.writing import print_outcome, run_stages

if TYPE_CHECKING:
    from pipeline.memory import Memory

Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")]


class Form(StrEnum):
    MARKDOWN = "markdown"
    JSON = "json"
    JSONL = "jsonl"


def backup(
    path: Annotated[Path, typer.Argument(help="The file to write.")],
    overwrite: Overwrite = False,
    user: User = None,
    json: Json = False,
) -> None:
    """Save your whole memory to one file, without sign-ins."""
    saved = open_memory(user).backup(path, overwrite=overwrite)
    if json:
        print_json(saved)
        return
    say(f"Saved and checked {saved.records:,} record(s) in {saved.path} ({saved.size / 1e6:,.1f} MB).")
    say("The file is not encrypted, and keeps whatever you forget from now on.")


def restore(
    path: Annotated[Path, typer.Argument(help="A file that `backup` wrote.")],
    replace: Annotated[bool, typer.Option("--replace", help="Replace what the user holds. Asks first.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="With --replace, do not ask.")] = False,
    user: User = None,
    json: Json = False,
) -> None:
    """Bring a backup back. What you have since forgotten or excluded stays out."""
    memory = open_memory(user)
    restored = memory.restore(path, replace=replace and (yes or _agrees_to_replace(memory, path)))
    if not json:
        say(f"Restored {restored.records:,} record(s) from the backup of {memory.user.day_of(restored.at)}.")
        if restored.kept_out:
            say(f"Left out {restored.kept_out:,} that you have forgotten, excluded or no longer retain.")
        if restored.accounts:
            say(f"Sign in again with `{command_line(user, 'connect')}`: {', '.join(restored.accounts)}")
    run_stages(memory)
    print_json(restored) if json else print_outcome(memory, user)


def _agrees_to_replace(memory: "Memory", path: Path) -> bool:
    """False if there is nothing to replace."""
    from pipeline.portable.restore import describe_backup, replaced_by_restore

    saved = describe_backup(path)
    with memory.user.reader.connect() as connection:
        if not (held := replaced_by_restore(connection, memory.user)):
            return False
    complain(f"The user {memory.user.name} would lose {', '.join(held)}.")
    complain(f"The backup has {saved.records:,} record(s) of {saved.user_id}, from {memory.user.day_of(saved.at)}.")
    agrees("Replace them?")
    return True


def export(
    form: Annotated[Form, typer.Argument(help="markdown or json: the profile and facts. jsonl: the records.")],
    path: Annotated[Path | None, typer.Argument(help="The file to write. By default, standard output.")] = None,
    overwrite: Overwrite = False,
    user: User = None,
) -> None:
    """Write your facts for an agent or a program, or your records for `ingest`."""
    from pipeline.portable.export import exported

    memory = open_memory(user)
    if path is None:
        sys.stdout.buffer.writelines(piece.encode() for piece in exported(memory.user, form))
        sys.stdout.flush()
    else:
        memory.export(form, path, overwrite=overwrite)
        say(f"Wrote {path}.")
