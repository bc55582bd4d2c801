"""Trained models: which records each one saw, and which files in its folder are its own."""

import hashlib
import json
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, func, insert, literal, select, update

from pipeline.errors import HithertoError
from pipeline.store.database import among
from pipeline.store.tables import records, trained_models
from pipeline.store.users import Lock, User

MANIFEST = "hitherto-model.json"
WORK = ".hitherto-training"  # a subfolder for the checkpoint and for files that are not yet whole


@dataclass(frozen=True)
class TrainedModel:
    folder: str
    base_model: str
    at: datetime
    records: int
    records_gone: int  # forgotten or removed since it saw them
    report: dict[str, Any]  # empty until it is finished


@dataclass(frozen=True)
class Manifest:
    """It names a file before that file is there, and holds no personal text."""

    owner: str
    options: dict[str, Any]
    examples: str  # a digest
    files: list[str] = field(default_factory=list)

    @staticmethod
    def mark_of(user: User) -> str:
        """By name, since a user who was forgotten whole comes back with another id."""
        return hashlib.sha256(user.name.encode()).hexdigest()

    @classmethod
    def read(cls, folder: Path) -> "Manifest | None":
        try:
            return cls(**json.loads((folder / MANIFEST).read_bytes()))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (ValueError, TypeError):
            raise HithertoError(f"{folder / MANIFEST} is damaged. Delete the model's files yourself.") from None

    def write(self, folder: Path) -> None:
        with drafting(folder, MANIFEST) as draft:
            draft.write_text(json.dumps(asdict(self), indent=2), encoding="utf-8")


@contextmanager
def drafting(folder: Path, name: str) -> Iterator[Path]:
    """Write to the path that it gives. That lies in WORK, so deleting the model also removes what a crash left."""
    draft = folder / WORK / "draft"
    draft.parent.mkdir(0o700, exist_ok=True)
    draft.touch(0o600)
    yield draft
    put_in_place(draft, folder / name)


def put_in_place(draft: Path, target: Path) -> None:
    draft.chmod(0o600)
    with draft.open("rb") as file:
        os.fsync(file.fileno())
    target.parent.mkdir(0o700, exist_ok=True)
    draft.replace(target)


def that_saw(connection: Connection, user: User, record_ids: Collection[str] | None) -> list[str]:
    """The folders of the models, finished or not, that saw any of these records. None means all models."""
    column = trained_models.c
    query = select(column.folder).where(column.owner == user.id).order_by(column.folder)
    if record_ids is not None:
        query = query.where(column.record_ids.overlap(literal(list(record_ids), column.record_ids.type)))
    return list(connection.scalars(query))


def listed(user: User) -> list[TrainedModel]:
    """Newest first."""
    query = select(trained_models).where(trained_models.c.owner == user.id).order_by(trained_models.c.at.desc())
    with user.engine.connect() as connection:
        return [
            TrainedModel(
                row.folder,
                row.base_model,
                row.at,
                len(row.record_ids),
                _count_gone(connection, user, row.record_ids),
                row.report,
            )
            for row in connection.execute(query).all()
        ]


def records_behind(user: User, folder: Path) -> set[str]:
    with user.engine.connect() as connection:
        return set(connection.scalar(select(trained_models.c.record_ids).where(_at(user, folder))) or ())


def begin_model(user: User, folder: Path, base_model: str, record_ids: Collection[str]) -> None:
    """Replaces any model of the user's in the folder. Call it before anything is written there."""
    row = {"owner": user.id, "folder": str(folder), "base_model": base_model, "at": user.now()}
    with user.engine.begin() as connection:
        user.lock(connection, Lock.FACTS)  # so a forgetting either finds the row, or is over and is noticed here
        if _count_gone(connection, user, record_ids):
            raise HithertoError("A record was forgotten while the examples were chosen. Run the command again.")
        connection.execute(delete(trained_models).where(_at(user, folder)))
        _remove_files(user, folder)
        connection.execute(insert(trained_models).values(**row, record_ids=sorted(record_ids)))


@contextmanager
def writing(user: User, folder: Path, report: dict[str, Any] | None = None) -> Iterator[None]:
    """Write a model's files inside this. A deletion waits for it, and nothing is written after one.

    With a report, the model is finished afterwards.
    """
    with user.engine.begin() as connection:
        record_ids = connection.scalar(select(trained_models.c.record_ids).where(_at(user, folder)).with_for_update())
        if record_ids is None:
            raise HithertoError("Training has stopped, because its model was deleted.")
        if _count_gone(connection, user, record_ids):
            raise HithertoError("A record behind the examples was forgotten or removed. Start again with --overwrite.")
        yield
        if report:
            connection.execute(update(trained_models).where(_at(user, folder)).values(report=report))


def delete_model(user: User, folder: str | Path) -> bool:
    """Removes the row, if there is one, and the files that training wrote. False if the folder had none."""
    with user.engine.begin() as connection:
        connection.execute(delete(trained_models).where(_at(user, folder)))
        was_there = _remove_files(user, Path(folder))
    if was_there:
        with suppress(OSError):  # it holds something else too
            Path(folder).rmdir()
    return was_there


def _remove_files(user: User, folder: Path) -> bool:
    manifest = Manifest.read(folder)
    if manifest is None or manifest.owner != Manifest.mark_of(user):
        return False
    inside = folder.resolve()
    for file in (inside / name for name in manifest.files):
        if file.parent.resolve().is_relative_to(inside):
            file.unlink(missing_ok=True)
            with suppress(OSError):  # only a subfolder can be empty while the manifest is there
                file.parent.rmdir()
    with suppress(FileNotFoundError):
        shutil.rmtree(folder / WORK)
    (folder / MANIFEST).unlink()  # last, so that an interrupted deletion can be repeated
    return True


def _at(user: User, folder: str | Path) -> ColumnElement[bool]:
    return (trained_models.c.owner == user.id) & (trained_models.c.folder == str(folder))


def _count_gone(connection: Connection, user: User, record_ids: Collection[str]) -> int:
    kept = select(func.count()).where(records.c.owner == user.id, among(records.c.id, record_ids))
    return len(record_ids) - connection.scalars(kept).one()
