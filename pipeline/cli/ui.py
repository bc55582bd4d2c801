"""The command for the local page."""

from typing import Annotated

import typer

from pipeline.cli.options import User, has_screen, open_memory
from pipeline.cli.output import say


def ui(
    port: Annotated[int | None, typer.Option(min=1024, max=65535, help="The default is a free one.")] = None,
    browser: Annotated[bool, typer.Option(help="Open a browser on this machine, if it has a screen.")] = True,
    user: User = None,
) -> None:
    """See, correct and forget in a page on this machine, until Ctrl-C."""
    from pipeline.web.server import serve

    def announce(address: str) -> None:
        say(address)
        say("Keep this address to yourself: it opens your memory. Ctrl-C closes the page.")

    serve(open_memory(user), port, announce, with_browser=browser and has_screen())
