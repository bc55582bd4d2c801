"""Commands with which the owner sets the facts right."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.options import Json, User, command_line, open_memory
from pipeline.cli.output import complain, print_json, print_table, say
from pipeline.cli.reading import print_questions
from pipeline.errors import HithertoError
from pipeline.text import folded, one_line
from pipeline.vocabulary import Status

if TYPE_CHECKING:
    from pipeline.consolidate.fact import Question
    from pipeline.edits.log import Edit
    from pipeline.memory import Memory

EditId = Annotated[str, typer.Argument(help="As `edits` lists it.")]


def remember(
    text: Annotated[list[str], typer.Argument(help="Such as: I moved to Porto in May.")],
    user: User = None,
    json: Json = False,
) -> None:
    """Tell Hitherto something. What fits no attribute is kept as a note."""
    _print_edit(open_memory(user).remember(" ".join(text)), user, json)


def correct(
    fact: Annotated[str, typer.Argument(help="A fact's id, or its value.")],
    value: Annotated[list[str] | None, typer.Argument(help="The right value.")] = None,
    wrong: Annotated[bool, typer.Option("--wrong", help="It was never true.")] = False,
    ended: Annotated[bool, typer.Option("--ended", help="It is no longer true.")] = False,
    user: User = None,
    json: Json = False,
) -> None:
    """Give a fact its right value, or say that it is wrong or over."""
    if bool(value) + wrong + ended != 1:
        raise HithertoError("Give one of: the right value, --wrong, --ended.")
    memory = open_memory(user)
    named = [one.id for one in memory.facts() if folded(one.value) == folded(fact) and one.status != Status.DROPPED]
    if len(named) > 1:
        raise HithertoError(f"Several facts have that value. Give one of their ids: {', '.join(named)}.")
    _print_edit(
        memory.correct(named[0] if named else fact, " ".join(value) if value else None, ended=ended),
        user,
        json,
    )


def questions(
    ask: Annotated[
        bool | None, typer.Option(help="Answer them one by one. At a terminal this is the default.", show_default=False)
    ] = None,
    user: User = None,
    json: Json = False,
) -> None:
    """List what the evidence leaves open, or answer it."""
    memory = open_memory(user)
    found = memory.questions()
    if found and not json and (sys.stdin.isatty() and sys.stdout.isatty() if ask is None else ask):
        _ask_each(memory, user)
    else:
        print_json(found) if json else print_questions(found)


def answer(
    question: Annotated[str, typer.Argument(help="A question's id.")],
    choice: Annotated[list[str], typer.Argument(help="yes, no, the right value, or neither.")],
    user: User = None,
    json: Json = False,
) -> None:
    """Answer an open question."""
    _print_edit(open_memory(user).answer(question, " ".join(choice)), user, json)


def edits(user: User = None, json: Json = False) -> None:
    """List your edits, and those of assistants."""
    memory = open_memory(user)
    found = memory.edits()
    rows = [(one.id, memory.user.day_of(one.at), _by(one), one.text, "; ".join(one.understood)) for one in found]
    print_json(found) if json else print_table(("Id", "Date", "By", "Text", "Understood"), rows, "No edits yet.")


def undo(edit: EditId, user: User = None) -> None:
    """Take an edit back."""
    open_memory(user).undo(edit)
    say("Undone.")


def approve(edit: EditId, user: User = None, json: Json = False) -> None:
    """Make an assistant's edit your own."""
    _print_edit(open_memory(user).approve(edit), user, json)


def _ask_each(memory: "Memory", user: str | None) -> None:
    """An answer can close or open others, so the list is read afresh each time."""
    asked: set[str] = set()
    while question := next((one for one in memory.questions() if one.id not in asked), None):
        if reply := _reply_to(question):
            try:
                _print_edit(memory.answer(question.id, reply), user, json=False)
            except HithertoError as error:
                complain(str(error))
                continue
        asked.add(question.id)


def _reply_to(question: "Question") -> str:
    numbered = {str(number): option for number, option in enumerate(question.options, 1)}
    say("\n".join(["", one_line(question.text), *(f"  {n}. {one_line(option)}" for n, option in numbered.items())]))
    reply = str(typer.prompt("A number or your own words (Enter skips)", "", show_default=False)).strip()
    return numbered.get(reply, reply)


def _by(edit: "Edit") -> str:
    return f"{edit.author} (assistant{', waits for approval' * (not edit.in_effect)})" if edit.by_assistant else "you"


def _print_edit(edit: "Edit", user: str | None, json: bool) -> None:
    if json:
        print_json(edit)
    else:
        say("\n".join([*map(one_line, edit.understood), f"To take it back: {command_line(user, 'undo', edit.id)}"]))
