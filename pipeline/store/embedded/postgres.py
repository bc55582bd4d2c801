"""A private Postgres, reached through a Unix socket alone."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg

from pipeline.errors import HithertoError
from pipeline.settings import Settings
from pipeline.store.embedded import places

START_SECONDS = 120  # recovery after a crash replays the log first
_OPTIONS = {
    "listen_addresses": "''",
    "shared_buffers": "256MB",
    "work_mem": "32MB",
    "max_wal_size": "1GB",
    "wal_level": "minimal",
    "max_wal_senders": "0",
    "wal_recycle": "off",  # a recycled file keeps its old contents, which may have been forgotten
    "wal_init_zero": "off",
    "jit": "off",
    "default_toast_compression": "lz4",
    # Statements and error details can hold message text.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_min_messages": "log",
}


def connect(settings: Settings) -> psycopg.Connection:
    """Connect, first installing and starting the server if need be."""
    try:
        return _connect(settings)
    except psycopg.OperationalError:
        with places.start_lock(settings):
            _start(settings)
            return _connect_when_ready(settings)


def stop(settings: Settings) -> bool:
    """True if it was running."""
    if not (_data(settings) / "postmaster.pid").exists():
        return False
    with places.start_lock(settings):
        return _run(settings, "pg_ctl", "stop", "--mode=fast").returncode == 0


def _data(settings: Settings) -> Path:
    return settings.home / "postgres"


def _connect(settings: Settings) -> psycopg.Connection:
    return psycopg.connect(host=str(places.socket_folder(settings)), port=5432, user="hitherto", dbname="postgres")


def _connect_when_ready(settings: Settings) -> psycopg.Connection:
    deadline = time.monotonic() + START_SECONDS
    while True:
        try:
            return _connect(settings)
        except psycopg.OperationalError as error:
            if time.monotonic() > deadline or not _is_running(settings):
                raise HithertoError(f"Postgres did not start. See {_data(settings) / 'server.log'}.") from error
            time.sleep(0.05)


def _is_running(settings: Settings) -> bool:
    return _run(settings, "pg_ctl", "status").returncode == 0


def _start(settings: Settings) -> None:
    if not (_data(settings) / "PG_VERSION").exists():
        _create(settings)
    places.private_folder(settings, "postgres")
    if not _is_running(settings):
        options = _OPTIONS | {"unix_socket_directories": str(places.socket_folder(settings))}
        flags = " ".join(f"-c {name}={value}" for name, value in options.items())
        _run(settings, "pg_ctl", "start", "--log=server.log", f"--options={flags}")


def _create(settings: Settings) -> None:
    """Build the data folder aside, so that an interrupted start leaves none."""
    for abandoned in settings.home.glob("postgres-new-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    new = Path(tempfile.mkdtemp(prefix="postgres-new-", dir=settings.home))
    locale = "--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"
    result = _run(settings, "initdb", "--username=hitherto", "--auth=trust", *locale, folder=new)
    if result.returncode:
        cause = result.stderr.strip().partition("\n")[0]
        advice = "Run as an ordinary user, or set" if os.getuid() == 0 else "Fix that, or set"
        raise HithertoError(f"Cannot create the database ({cause}). {advice} HITHERTO_DATABASE_URL.")
    new.rename(_data(settings))


def _run(
    settings: Settings, name: str, *arguments: str, folder: Path | None = None
) -> subprocess.CompletedProcess[str]:
    # Postgres refuses root. In a user namespace it has another number, and its files stay root's.
    not_as_root = ["unshare", "--user", "--map-user=1000", "--map-group=1000"] if os.getuid() == 0 else []
    return subprocess.run(
        [*not_as_root, places.program(settings, name), *arguments, "--pgdata=."],
        cwd=folder or _data(settings),
        env={"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"},  # no PGPORT or the like
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        start_new_session=True,  # out of reach of Ctrl-C
        check=False,
    )
