"""Commands that remove records, and keep them out."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.options import Json, User, agrees, command_line, open_memory
from pipeline.cli.output import complain, print_json, print_table, say
from pipeline.cli.reading import print_facts
from pipeline.errors import HithertoError
from pipeline.text import one_line

if TYPE_CHECKING:
    from pipeline.forget.forgetting import Forgotten
    from pipeline.memory import Memory

DryRun = Annotated[bool, typer.Option("--dry-run", help="Only show what would go.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask.")]
_RECORDS_SHOWN = 20


def forget(
    matching: Annotated[str | None, typer.Option(metavar="TEXT", help="Every record that holds this text.")] = None,
    record: Annotated[str | None, typer.Option(metavar="ID", help="One record.")] = None,
    fact: Annotated[str | None, typer.Option(metavar="ID", help="A fact, with the records behind it.")] = None,
    source: Annotated[str | None, typer.Option(metavar="NAME", help="A source or a live account.")] = None,
    everything: Annotated[bool, typer.Option("--everything", help="The whole user.")] = False,
    wipe: Annotated[bool, typer.Option("--wipe", help="Only wipe what is already deleted from the disk.")] = False,
    allow_again: Annotated[
        bool, typer.Option("--allow-again", help="Let imports store all that was forgotten.")
    ] = False,
    delete_models: Annotated[
        bool, typer.Option("--delete-models", help="Also delete the trained models that saw it.")
    ] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    user: User = None,
    json: Json = False,
) -> None:
    """Remove records and all that was derived from them, for good. It shows what will go, and asks."""
    from pipeline.forget.forgetting import wipe_copies

    ways = sum(one is not None for one in (matching, record, fact, source)) + everything + wipe + allow_again
    if ways != 1 or (dry_run and (wipe or allow_again)):
        raise HithertoError("Give one of --matching, --record, --fact, --source and --everything.")
    memory = open_memory(user)
    if wipe:
        say("\n".join(wipe_copies(memory.user)) or "Wiped.")
    elif allow_again:
        memory.allow_forgotten()
        say("The next import or sync stores it again.")
    else:
        removal = partial(memory.forget, matching, record_id=record, fact_id=fact, source=source, everything=everything)
        _Removal(memory, dry_run=dry_run, yes=yes, json=json).run(removal, "Forget this for good?", delete_models)


def exclude(
    sender: Annotated[str | None, typer.Option(help="An address, a domain or a name.")] = None,
    label: Annotated[str | None, typer.Option(help="A mail label or a calendar.")] = None,
    folder: Annotated[str | None, typer.Option(help="A folder of mail or files, by its name.")] = None,
    chat: Annotated[str | None, typer.Option(help="A chat's title, or a session's id.")] = None,
    remove: Annotated[str | None, typer.Option(metavar="ID", help="End this exclusion.")] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    user: User = None,
    json: Json = False,
) -> None:
    """Keep a sender, label, folder or chat out. With no option, list what is kept out."""
    memory = open_memory(user)
    if any(one is not None for one in (sender, label, folder, chat)):
        removal = partial(memory.exclude, sender=sender, label=label, folder=folder, chat=chat)
        removed = _Removal(memory, dry_run=dry_run, yes=yes, json=json).run(removal, "Exclude it, and remove these?")
        if not (removed.count or removed.quotations):
            complain("No stored record matches. If you expected some, check the name: `hitherto topics` shows titles.")
        if json:
            return
    elif remove is not None and not dry_run:
        memory.include(remove)
    found = memory.exclusions()
    rows = [(one.id, one.kind, one.value) for one in found]
    print_json(found) if json else print_table(("Id", "Kind", "Excluded"), rows, "Nothing is excluded.")


def retain(
    source: Annotated[str | None, typer.Argument(help="Such as mail or whatsapp. With none, list the periods.")] = None,
    days: Annotated[int | None, typer.Option(min=1, help="Remove its records when they are older than this.")] = None,
    forever: Annotated[bool, typer.Option("--forever", help="End its retention period.")] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    user: User = None,
    json: Json = False,
) -> None:
    """Keep a source's records for a limited time."""
    if (days is not None) + forever != (source is not None):
        raise HithertoError("Give a source with either --days or --forever.")
    memory = open_memory(user)
    if source is not None:
        removal = partial(memory.retain, source, days)
        _Removal(memory, dry_run=dry_run, yes=yes, json=json).run(removal, "Set the period, and remove these?")
        if json:
            return
    found = memory.retention()
    print_json(found) if json else print_table(("Source", "Days"), found.items(), "Everything is kept for ever.")


class _Removal:
    """Show, ask, remove, and say what is left."""

    def __init__(self, memory: "Memory", *, dry_run: bool, yes: bool, json: bool) -> None:
        self._user, self._dry_run, self._yes, self._json = memory.user, dry_run, yes, json

    def run(self, remove: Callable[..., "Forgotten"], question: str, delete_models: bool | None = None) -> "Forgotten":
        """`delete_models` is None for a command that has no such option. Only `forget` asks if no record would go."""
        if self._dry_run or not self._yes:
            preview = remove(dry_run=True)
            if self._dry_run:
                self._print(preview, "would go")
                return preview
            if preview.count or preview.quotations or delete_models is not None:
                complain(_counts(preview, "will go")) if self._json else self._print(preview, "will go")
                agrees(question)
        forgotten = remove()
        if self._json or self._yes:
            self._print(forgotten, "went")
        else:
            say("\n".join([_counts(forgotten, "went"), *map(one_line, forgotten.remains)]))
        for folder in forgotten.models:
            self._offer_to_delete(folder, bool(delete_models))
        return forgotten

    def _print(self, forgotten: "Forgotten", verb: str) -> None:
        if self._json:
            print_json(forgotten)
            return
        say(_counts(forgotten, verb))
        if shown := forgotten.records[:_RECORDS_SHOWN]:
            rows = [
                (self._user.day_of(one.at), one.source, one.author, one_line(one.title, 50), one_line(one.text, 80))
                for one in shown
            ]
            print_table(("Date", "Source", "Author", "Title", "Text"), rows)
            say(f"… and {forgotten.count - len(shown):,} more." if forgotten.count > len(shown) else "")
        if forgotten.facts:
            print_facts(forgotten.facts[:_RECORDS_SHOWN])
        for line in *forgotten.remains, *(f"This trained model saw it: {folder}" for folder in forgotten.models):
            say(one_line(line))

    def _offer_to_delete(self, folder: str, is_agreed: bool) -> None:
        from pipeline.store.trained_models import delete_model
        from pipeline.store.users import DEFAULT_USER

        try:
            if not is_agreed:
                agrees(f"Delete the trained model in {one_line(folder)}?")
        except HithertoError:
            name = None if self._user.name == DEFAULT_USER else self._user.name
            complain(f"The model is kept. `{command_line(name, 'models', 'delete', folder)}` removes it.")
        else:
            was_there = delete_model(self._user, folder)
            complain(
                f"Deleted the model in {folder}." if was_there else f"The model has left {folder}. Delete it yourself."
            )


def _counts(forgotten: "Forgotten", verb: str) -> str:
    quotations = f", {forgotten.quotations:,} quotation(s) in replies" if forgotten.quotations else ""
    return f"{forgotten.count:,} record(s){quotations} and {len(forgotten.facts):,} fact(s) {verb}."
