"""Commands that say who the owner is and run the stages."""

from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.asking import on_cost, on_destination
from pipeline.cli.options import Json, User, command_line, open_memory
from pipeline.cli.output import complain, print_json, progress_bars, say

if TYPE_CHECKING:
    from pipeline.memory import Memory

_STAGE_LABELS = {
    "index": "Indexing",
    "claims": "Reading claims",
    "facts": "Resolving facts",
    "embed": "Embedding",
    "entities": "Finding names",
    "llm": "Reading with the LLM",
}


def identify(
    names: Annotated[list[str] | None, typer.Argument(help="Your names, addresses and chat handles.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Drop the ones given before.")] = False,
    user: User = None,
    json: Json = False,
) -> None:
    """Say who you are, so that your own words and bookings count."""
    from pipeline.vocabulary import Stage

    memory = open_memory(user)
    identities = memory.identify(*names or (), replace=replace)
    if json:
        print_json(identities)
        return
    say(f"You are: {', '.join(identities)}" if identities else "Nobody yet. Give your name and your address.")
    if memory.status().stages[Stage.CLAIMS].waiting:
        say(f"Run `{command_line(user, 'consolidate')}` to update the profile.")


def consolidate(
    retry: Annotated[bool, typer.Option("--retry", help="Also try the records that were set aside.")] = False,
    user: User = None,
    json: Json = False,
) -> None:
    """Run every pending stage here, without workers."""
    from pipeline.store.pending import retry_set_aside

    memory = open_memory(user)
    if retry:
        retry_set_aside(memory.user)
    run_stages(memory)
    print_json(memory.status()) if json else print_outcome(memory, user)


def run_stages(memory: "Memory") -> None:
    def note_progress(stage: str, done: int, total: int) -> None:
        if stage == "llm" and not done and (llm := memory.status().llm):
            complain(f"{on_destination(llm)} {on_cost(llm.estimated_tokens, llm.daily_tokens)} Ctrl-C loses nothing.")
        show(_STAGE_LABELS[stage], done, total)

    with progress_bars() as show:
        memory.consolidate(note_progress)
    if memory.user.settings.llm_url and (llm := memory.status().llm) and llm.error:
        complain(f"The LLM's work waits: {llm.error}")


def print_outcome(memory: "Memory", user: str | None) -> None:
    counts = f"{len(memory.facts()):,} fact(s), {len(memory.questions()):,} open question(s)"
    say(f"{counts}. See `{command_line(user, 'profile')}`.")
    if failed := sum(stage.set_aside for stage in memory.status().stages.values()):
        complain(f"{failed:,} record(s) failed in a stage. Try `{command_line(user, 'consolidate', '--retry')}`.")
