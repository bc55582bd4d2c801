"""The command that assistants start."""

import gc
from typing import Annotated

import typer

from pipeline.cli.options import User


def mcp(
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Share only this source, such as mail or calendar. Repeat it for more."),
    ] = None,
    without_health: Annotated[
        bool, typer.Option("--without-health", help="Withhold health facts, and the records that state or name them.")
    ] = False,
    user: User = None,
) -> None:
    """Serve your memory to an assistant: MCP on standard input and output."""
    gc.set_threshold(50_000)  # collecting during the imports takes a tenth of the start
    from pipeline.mcp import serve

    serve(user, sources=source or None, without_health=without_health)
