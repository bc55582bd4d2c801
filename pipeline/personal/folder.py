"""The folder of a model in training."""

import fcntl
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path

from pipeline.errors import HithertoError
from pipeline.personal.curate import Examples
from pipeline.personal.options import Options, flag
from pipeline.personal.report import Report
from pipeline.store import trained_models
from pipeline.store.trained_models import WORK, Manifest, drafting, put_in_place
from pipeline.store.users import User

CONFIG = "config.json"  # comes last, so that a folder which has it is whole
_CHECKPOINT = f"{WORK}/checkpoint.pt"
_AGAIN = "Start again with --overwrite."


class ModelFolder:
    def __init__(self, user: User, path: Path) -> None:
        self._user, self.path = user, path.expanduser().resolve()
        self.checkpoint = self.path / _CHECKPOINT
        if self.path.is_relative_to(user.settings.home):
            raise HithertoError(
                f"A model cannot forget, so it is kept outside Hitherto's data in {user.settings.home}."
            )
        if not str(self.path).isprintable():
            raise HithertoError("Choose a folder whose name is printable text.")

    @contextmanager
    def held(self) -> Iterator[None]:
        """Against a second run in the same folder."""
        is_new = not self.path.exists()
        self.path.mkdir(0o700, parents=True, exist_ok=True)
        descriptor = os.open(self.path, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise HithertoError(f"A model is being trained in {self.path} now.") from None
            yield
        finally:
            os.close(descriptor)
            if is_new:
                with suppress(OSError):  # it goes only if the run was refused
                    self.path.rmdir()

    def records_to_resume(self, options: Options, *, overwrite: bool) -> set[str] | None:
        """None if the run is a new one."""
        manifest = Manifest.read(self.path)
        if manifest is None:
            if any(entry.name != WORK for entry in self.path.iterdir()):
                raise HithertoError(f"{self.path} holds other files. Name a new or empty folder.")
            return None
        if manifest.owner != Manifest.mark_of(self._user):
            raise HithertoError(f"{self.path} holds another user's model. Name a new or empty folder.")
        if overwrite:
            return None
        model = next((one for one in trained_models.listed(self._user) if one.folder == str(self.path)), None)
        if model is None or model.report:
            raise HithertoError(f"{self.path} holds a model. Name another folder, or replace it with --overwrite.")
        if model.records_gone:
            raise HithertoError(f"The unfinished model saw a record that has since been forgotten or removed. {_AGAIN}")
        for name, value in asdict(options).items():
            if (earlier := manifest.options.get(name)) != value:
                begun = f"without {flag(name)}" if earlier is None else f"with {flag(name)} {earlier}"
                raise HithertoError(f"The unfinished run began {begun}. Resume it so, or start again with --overwrite.")
        return trained_models.records_behind(self._user, self.path)

    def check_unchanged(self, examples: Examples) -> None:
        if self._manifest().examples != examples.digest:
            raise HithertoError(f"Your facts or messages have changed since this run began. {_AGAIN}")

    def begin(self, options: Options, examples: Examples) -> None:
        self.path.chmod(0o700)
        trained_models.begin_model(self._user, self.path, options.base, examples.record_ids)
        with trained_models.writing(self._user, self.path):
            shutil.rmtree(self.path / WORK, ignore_errors=True)
            Manifest(Manifest.mark_of(self._user), asdict(options), examples.digest).write(self.path)

    def save_checkpoint(self, write: Callable[[Path], None]) -> None:
        with trained_models.writing(self._user, self.path), drafting(self.path, _CHECKPOINT) as draft:
            write(draft)

    def finish(self, write: Callable[[Path], None], report: Report) -> None:
        drafts = self.path / WORK / "merged"
        with trained_models.writing(self._user, self.path, asdict(report)):
            shutil.rmtree(drafts, ignore_errors=True)
            write(drafts)
            manifest = self._manifest()
            names = sorted(str(file.relative_to(drafts)) for file in drafts.rglob("*") if file.is_file())
            for name in names:
                if name not in manifest.files and os.path.lexists(self.path / name):
                    raise HithertoError(f"{self.path / name} is in the way. Move it, and run the command again.")
            replace(manifest, files=names).write(self.path)
            for name in sorted(names, key=CONFIG.__eq__):
                put_in_place(drafts / name, self.path / name)
        shutil.rmtree(self.path / WORK, ignore_errors=True)

    def _manifest(self) -> Manifest:
        if manifest := Manifest.read(self.path):
            return manifest
        raise HithertoError(f"The model's files have gone from {self.path}. Run the command again.")
