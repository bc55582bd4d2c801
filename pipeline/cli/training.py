"""Commands that train a personal model, and list and delete such models."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.options import Json, User, command_line, open_memory
from pipeline.cli.output import complain, print_json, print_table, progress_bars, say
from pipeline.errors import HithertoError
from pipeline.personal.options import Device, Options, require_extra

if TYPE_CHECKING:
    from pipeline.personal.curate import Examples
    from pipeline.personal.report import Report
    from pipeline.store.trained_models import TrainedModel

_SECONDS_BETWEEN_LINES = 30


class Action(StrEnum):
    LIST = "list"
    DELETE = "delete"


def train(
    folder: Annotated[Path | None, typer.Argument(help="For the model: new or empty, outside HITHERTO_HOME.")] = None,
    base: Annotated[str, typer.Option(metavar="MODEL", help="A chat model's hub name or folder.")] = Options.base,
    steps: Annotated[int | None, typer.Option(help="Of 8 examples each. The default fits the data.")] = None,
    rank: Annotated[int, typer.Option(help="Of the LoRA adapters.")] = Options.rank,
    learning_rate: Annotated[float, typer.Option(help="At its peak.")] = Options.learning_rate,
    max_writings: Annotated[int, typer.Option(help="Use this many of your newest messages.")] = Options.max_writings,
    device: Annotated[Device, typer.Option(help="By default, a GPU if there is one.")] = Device.AUTO,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Delete the folder's model and start again.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print the examples.")] = False,
    user: User = None,
    json: Json = False,
) -> None:
    """Train a small model on your facts and your own writing. Run it again to resume."""
    if not dry_run:
        require_extra()
    from pipeline.personal import run
    from pipeline.personal.curate import curate

    options = Options(base, steps, rank, learning_rate, max_writings)
    if dry_run:
        examples = curate(open_memory(user).user, options.max_writings)
        print_json(examples) if json else _print_examples(examples)
        return
    if folder is None:
        raise HithertoError(f"Name a folder for the model: `{command_line(user, 'train', 'my-model')}`.")
    with _progress() as show:
        report = run.train(open_memory(user).user, folder, options, device, overwrite=overwrite, on_progress=show)
    if json:
        print_json(report)
        return
    _print_report(report)
    say(f"Try `{command_line(user, 'ask', '--model', str(folder), 'Where do I live?')}`.")
    say("The model can repeat what it saw, so keep it as private as your mail.")


def models(
    action: Annotated[Action, typer.Argument()] = Action.LIST,
    folder: Annotated[Path | None, typer.Argument(help="As listed.")] = None,
    user: User = None,
    json: Json = False,
) -> None:
    """List the models that were trained on your data, or delete one."""
    from pipeline.store.trained_models import delete_model, listed

    owner = open_memory(user).user
    if action == Action.DELETE:
        if folder is None:
            raise HithertoError(f"Say which model to delete. `{command_line(user, 'models')}` lists them.")
        recorded = {model.folder for model in listed(owner)}
        path = str(folder if str(folder) in recorded else folder.expanduser().resolve())
        if delete_model(owner, path):
            complain(f"Deleted the model in {path}.")
        elif path in recorded:
            complain(f"The model is no longer in {path}, and is now off the list. If you moved it, delete it there.")
        else:
            raise HithertoError(f"{path} holds no model of yours. `{command_line(user, 'models')}` lists them.")
    found = listed(owner)
    if json:
        print_json(found)
        return
    zone = owner.settings.timezone
    rows = [(one.folder, one.base_model, one.at.astimezone(zone), f"{one.records:,}", _state(one)) for one in found]
    print_table(("Folder", "Base model", "Begun", "Records", "State"), rows, "No trained models.")


def _state(model: "TrainedModel") -> str:
    from pipeline.store.trained_models import MANIFEST

    state = "finished" if model.report else "unfinished"
    if not Path(model.folder, MANIFEST).exists():
        state = "not in its folder"
    return state + (f"; saw {model.records_gone:,} record(s) since forgotten or removed" if model.records_gone else "")


@contextmanager
def _progress() -> Iterator[Callable[[str, int, int], None]]:
    """Training can take hours, so a log file gets a line now and then."""
    last_label, last_at = "", 0.0

    def log(label: str, done: int, total: int) -> None:
        nonlocal last_label, last_at
        if label != last_label or done == total or time.monotonic() - last_at > _SECONDS_BETWEEN_LINES:
            complain(f"{label}: {done:,} of {total:,}")
            last_label, last_at = label, time.monotonic()

    with progress_bars() as draw:
        yield draw if sys.stderr.isatty() else log


def _print_examples(examples: "Examples") -> None:
    uses = {"train": examples.facts + examples.writings, "hold out": examples.questions + examples.held_out}
    rows = [(use, one.prompt, one.answer) for use, group in uses.items() for one in group]
    print_table(("Use", "Prompt", "Answer"), rows, "Nothing to train on yet.")


def _print_report(report: "Report") -> None:
    resumed = f", resumed after step {report.resumed_at:,}" if report.resumed_at else ""
    say(f"{report.steps:,} step(s) on {report.facts:,} fact example(s) and {report.writings:,} message(s){resumed}.")
    if report.newer_left_out:
        say("What arrived after training began was left out. Train with --overwrite to include it.")
    before, after = report.before, report.after
    measures = {
        f"Loss on {report.held_out:,} message(s) of held-out threads": (before.writing_loss, after.writing_loss),
        "Loss on reworded questions": (before.question_loss, after.question_loss),
    }
    rows = [
        (name, f"{old:.2f}", f"{new:.2f} ({new / old - 1:+.0%})")
        for name, (old, new) in measures.items()
        if old and new
    ]
    if report.questions:
        rows.append((f"Right answers to {report.questions} reworded questions", str(before.right), str(after.right)))
    print_table(("", "Base model", "Yours"), rows, "There was too little data to hold any out.")
    if after.right < before.right or (after.writing_loss or 0) > (before.writing_loss or 0):
        say("It does worse than the base model. Try other --steps, or a lower --learning-rate.")
