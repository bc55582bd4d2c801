"""Ask a question, and say what an LLM is given and what it costs."""

import math
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.options import Json, LLMSeconds, User, open_memory
from pipeline.cli.output import complain, print_json, say

if TYPE_CHECKING:
    from pipeline.enrich.status import LLMStatus


def ask(
    question: Annotated[list[str], typer.Argument(help="A question about your life.")],
    model: Annotated[Path | None, typer.Option(metavar="DIR", help="A model that `train` made.")] = None,
    llm_seconds: LLMSeconds = 0,
    user: User = None,
    json: Json = False,
) -> None:
    """Answer from your records, with numbered sources. With no LLM, print the context."""
    from pipeline.personal.generate import reply

    found = open_memory(user).ask(
        " ".join(question), llm_seconds=llm_seconds, reply=partial(reply, model) if model else None
    )
    if found.text is None:
        complain(f"{found.problem or 'No LLM is set.'} This is the context instead.")
    print_json(found) if json else say(str(found) or "Nothing bears on this.")


def on_destination(llm: "LLMStatus | None") -> str:
    if llm is None:
        return "LLM: none."
    where = (
        f"Text leaves this machine, to {llm.host}" if llm.leaves_machine else f"Text stays on this machine ({llm.host})"
    )
    used = f"{llm.tokens_today:,} of {llm.daily_tokens:,} tokens used today"
    return f"LLM: {llm.model or 'on'}. {where}. {used}."


def on_cost(tokens: int, daily_tokens: int) -> str:
    days = f"{math.ceil(tokens / daily_tokens):,} day(s) of the budget" if daily_tokens else "but the budget is 0"
    return f"The LLM has about {tokens:,} tokens to read: {days}."
