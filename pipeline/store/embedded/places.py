"""Where the embedded servers keep their programs, data and sockets."""

import hashlib
import os
import re
import stat
from pathlib import Path

from filelock import FileLock

from pipeline.errors import HithertoError
from pipeline.settings import Settings
from pipeline.store import downloads

POSTGRES_MAJOR = 18  # the data folder's format depends on it
_FITS_A_SOCKET_ADDRESS = re.compile(r"[\w./-]{1,80}", re.ASCII)
# Headers, manuals and other packages' tools. Postgres's own tools stay, for backups and repairs.
_UNUSED = (
    "conda-meta", "include", "man", "sbin",
    "bin/ecpg", "bin/ldap*", "bin/openssl", "bin/redis-benchmark",
    "lib/*.a", "lib/libgomp.*", "lib/libitm.*", "lib/libquadmath.*", "lib/pgxs", "lib/terminfo",
    "share/doc", "share/gtk-doc", "share/info", "share/locale", "share/man", "share/terminfo",
)  # fmt: skip
_MOSTLY_DEBUGGING_DATA = "bin/redis-cli", "bin/redis-server", "lib/libjemalloc.so.*", "lib/libstdc++.so.6"


def program(settings: Settings, name: str) -> Path:
    specs = f"postgresql {POSTGRES_MAJOR}.*", "pgvector", "redis-server"
    folder = settings.cache / f"servers-{POSTGRES_MAJOR}"
    return downloads.installed(folder, *specs, without=_UNUSED, stripped=_MOSTLY_DEBUGGING_DATA) / "bin" / name


def private_folder(settings: Settings, name: str) -> Path:
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return _private(settings.home / name)


def socket_folder(settings: Settings) -> Path:
    if _FITS_A_SOCKET_ADDRESS.fullmatch(str(settings.home)):
        return private_folder(settings, "run")
    # Not TMPDIR: it can be long too, and can differ between two processes that share a home.
    digest = hashlib.blake2b(os.fsencode(settings.home), digest_size=8).hexdigest()
    return _private(Path("/tmp") / f"hitherto-{os.getuid()}-{digest}")


def start_lock(settings: Settings) -> FileLock:
    return FileLock(private_folder(settings, "run") / "start.lock")


def _private(folder: Path) -> Path:
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid():
        raise HithertoError(f"{folder} is not a folder of yours. Remove it, or set HITHERTO_HOME to another place.")
    if found.st_mode & 0o077:  # as after a copy or a restore
        folder.chmod(0o700)
    return folder
