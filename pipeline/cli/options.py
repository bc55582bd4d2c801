"""Options that several commands share."""

import os
import shlex
import sys
from datetime import date
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pipeline.errors import HithertoError

if TYPE_CHECKING:
    from pipeline.memory import Memory

User = Annotated[str | None, typer.Option("--user", metavar="ID", help="Whose memory, if several share a database.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
LLMSeconds = Annotated[float, typer.Option(min=0, help="Time for your LLM to reword the query and follow up.")]
MaxTokens = Annotated[int, typer.Option(min=1, help="The budget.")]


def day_option(meaning: str) -> Any:
    return typer.Option(parser=_day, metavar="YYYY-MM-DD", help=meaning)


def open_memory(user: str | None) -> "Memory":
    from pipeline.memory import Memory

    return Memory(user)


def command_line(user: str | None, *words: str) -> str:
    return shlex.join(["hitherto", *words, *(("--user", user) if user else ())])


def has_screen() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def agrees(question: str) -> None:
    """Raises unless the answer is yes. With nothing to read it from, there is none."""
    try:
        if typer.confirm(question, err=True):
            return
    except typer.Abort:
        if sys.stdin.isatty():
            raise
    raise HithertoError("Nothing was changed. To go ahead without being asked, pass --yes.")


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter("write a date as YYYY-MM-DD.") from None
