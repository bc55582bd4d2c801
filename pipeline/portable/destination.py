"""Write a file of personal data: private, and whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkstemp
from typing import IO

from pipeline.errors import HithertoError
from pipeline.ingest.files import AnyPath
from pipeline.store.users import User


def destination(user: User, path: AnyPath, *, overwrite: bool) -> Path:
    file = Path(os.path.realpath(Path(path).expanduser()))
    if file.is_relative_to(user.settings.home):
        raise HithertoError(
            f"Choose a place outside {user.settings.home}. A copy there would be lost with the data, "
            "and would keep what you later forget."
        )
    if file.exists() and not file.is_file():
        raise HithertoError(f"{path} is a folder or a device. Name a file.")
    if file.exists() and not overwrite:
        raise HithertoError(f"{path} exists. Choose another name, or pass --overwrite.")
    if not file.parent.is_dir():
        raise HithertoError(f"There is no folder {file.parent}.")
    return file


@contextmanager
def whole_file(file: Path, *, overwrite: bool) -> Iterator[IO[bytes]]:
    """A draft, which can also be read. It takes the file's name if the block ends without an error."""
    try:
        descriptor, draft = mkstemp(prefix=".hitherto-", suffix=".partial", dir=file.parent)
        try:
            with os.fdopen(descriptor, "w+b") as stream:
                yield stream
                stream.flush()
                os.fsync(descriptor)
            if not overwrite:
                file.touch(0o600, exist_ok=False)  # a hard link would do too, but not on a memory stick
            Path(draft).replace(file)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise HithertoError(f"Cannot write {file}: {error.strerror}.") from error
