"""A training run: curate, format, train, evaluate and merge."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from pipeline.errors import HithertoError
from pipeline.personal.curate import Examples, curate
from pipeline.personal.folder import ModelFolder
from pipeline.personal.options import Device, Options, require_extra
from pipeline.personal.report import Report
from pipeline.store.trained_models import MANIFEST
from pipeline.store.users import User

CHECKPOINT_SECONDS = 30
OnProgress = Callable[[str, int, int], None]  # what is being done, how much is done, and how much in all


def train(
    user: User,
    path: str | Path,
    options: Options,
    device: Device = Device.AUTO,
    *,
    overwrite: bool = False,
    on_progress: OnProgress = lambda *_: None,
) -> Report:
    """An unfinished run in the folder is resumed."""
    require_extra()
    folder = ModelFolder(user, Path(path))
    options = _with_checked_base(options)
    with folder.held():
        known = folder.records_to_resume(options, overwrite=overwrite)
        on_progress("Choosing examples", 0, 1)
        examples = latest = curate(user, options.max_writings)
        if known is not None:
            examples = curate(user, options.max_writings, known)
            folder.check_unchanged(examples)
        if not (examples.facts or examples.writings):
            raise HithertoError("There is nothing to train on. Import your mail or chats, and `identify` yourself.")
        on_progress("Choosing examples", 1, 1)
        return _fit(folder, examples, options, device, on_progress, is_new=known is None, is_behind=latest != examples)


def _fit(
    folder: ModelFolder,
    examples: Examples,
    options: Options,
    device: Device,
    on_progress: OnProgress,
    *,
    is_new: bool,
    is_behind: bool,
) -> Report:
    on_progress("Loading the base model", 0, 1)
    from pipeline.personal.chat_model import ChatModel  # torch is slow to import, so the refusals come first
    from pipeline.personal.evaluate import evaluate
    from pipeline.personal.lora import Training

    model = ChatModel(options.base, device)
    training = Training(model, examples, options)
    on_progress("Loading the base model", 1, 1)
    if is_new:
        folder.begin(options, examples)
    elif folder.checkpoint.exists():
        training.restore(folder.checkpoint)

    resumed_at, checkpoint_due = training.done, 0.0
    while training.done < training.steps:
        training.step()
        if time.monotonic() >= checkpoint_due or training.done == training.steps:
            folder.save_checkpoint(training.save)
            checkpoint_due = time.monotonic() + CHECKPOINT_SECONDS
        on_progress(f"Training on {model.device}", training.done, training.steps)

    with training.without_adapters():
        before = evaluate(model, examples, partial(on_progress, "Testing the base model"))
    training.merge()
    after = evaluate(model, examples, partial(on_progress, "Testing your model"))
    counts = {name: len(group) for name, group in vars(examples).items()}
    report = Report(training.steps, resumed_at, is_behind, **counts, before=before, after=after)
    folder.finish(model.save, report)
    return report


def _with_checked_base(options: Options) -> Options:
    base = Path(options.base).expanduser()
    if (base / MANIFEST).exists():
        raise HithertoError("A personal model cannot be the base: `forget` would lose track of what it saw.")
    return replace(options, base=str(base.resolve())) if base.is_dir() else options
