"""The `hitherto` command. Commands import the pipeline only when they run, so that `--help` is quick."""

import atexit
import gc
import sys

import typer

from pipeline.cli import (
    asking,
    browsing,
    demo,
    editing,
    forgetting,
    importing,
    mcp,
    moving,
    operating,
    reading,
    syncing,
    training,
    ui,
    writing,
)
from pipeline.cli.output import complain
from pipeline.errors import HithertoError

app = typer.Typer(
    help="Your mail, calendar and chats as a true, dated, sourced profile. Start with `hitherto demo`.",
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, and so messages
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    demo.demo,
    writing.identify,
    importing.ingest,
    importing.backfill,
    importing.rejected,
    syncing.connect,
    syncing.sources,
    syncing.sync,
    writing.consolidate,
    reading.search,
    reading.context,
    asking.ask,
    reading.profile,
    reading.facts,
    reading.why,
    editing.questions,
    editing.answer,
    editing.remember,
    editing.correct,
    editing.edits,
    editing.undo,
    editing.approve,
    forgetting.forget,
    forgetting.exclude,
    forgetting.retain,
    moving.backup,
    moving.restore,
    moving.export,
    mcp.mcp,
    ui.ui,
    training.train,
    training.models,
    browsing.entities,
    browsing.entity,
    browsing.topics,
    reading.sql,
    operating.status,
    operating.run,
    operating.stop,
    operating.migrate,
):
    app.command()(command)


def main() -> None:
    atexit.register(gc.freeze)  # collecting on the way out would take a fifth of a quick command
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="hitherto", standalone_mode=False))
    except (KeyboardInterrupt, typer.Abort):
        sys.exit(130)
    except typer.TyperException as error:
        complain(f"{error.format_message()} See --help.")
        sys.exit(2)
    except Exception as error:
        complain(_advice(error))
        sys.exit(1)


def _advice(error: Exception) -> str:
    from psycopg import OperationalError
    from sqlalchemy.exc import DBAPIError

    from pipeline.store.database import explain

    match error:
        case HithertoError():
            return str(error)
        case DBAPIError() | OperationalError():
            return explain(error)
        case OSError():
            return f"{error.strerror or error}: {error.filename}. Check the path." if error.filename else str(error)
    raise error
