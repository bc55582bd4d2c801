"""Serve the page on the loopback address."""

import secrets
import signal
import socket
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn

from pipeline.errors import HithertoError
from pipeline.logs import log_as_json
from pipeline.memory import Memory
from pipeline.web.app import create_app
from pipeline.web.guard import HOST


def serve(memory: Memory, port: int | None, announce: Callable[[str], None], *, with_browser: bool) -> None:
    """Until a signal stops it."""
    log_as_json()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the folder is removed then too
    with _listen(port or 0) as listener, TemporaryDirectory(prefix="hitherto-") as folder:
        token, port = secrets.token_urlsafe(24), listener.getsockname()[1]
        config = uvicorn.Config(
            create_app(memory, token, port),
            access_log=False,
            log_config=None,
            server_header=False,
            proxy_headers=False,
            lifespan="off",
            ws="none",
        )
        address = f"http://{HOST}:{port}/{token}/"
        announce(address)
        if with_browser:
            _open_browser(address, Path(folder))
        uvicorn.Server(config).run([listener])


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError:
        raise HithertoError(f"Port {port} is not free. Give another, or leave --port out.") from None


def _open_browser(address: str, folder: Path) -> None:
    """Through a private file, since other users of the machine can read a browser's arguments."""
    file = folder / "open.html"
    file.touch(0o600)
    file.write_text(f'<!doctype html><title>Hitherto</title><meta http-equiv="refresh" content="0;url={address}">')
    threading.Thread(target=webbrowser.open, args=(file.as_uri(),), daemon=True).start()  # some wait until they close
