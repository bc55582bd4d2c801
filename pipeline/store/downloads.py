"""Programs and models from conda-forge, fetched once into the cache folder."""

import asyncio
import shutil
import subprocess
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from pipeline.errors import HithertoError

if TYPE_CHECKING:
    from rattler import Gateway

CHANNEL = "conda-forge"


def installed(folder: Path, *specs: str, without: Sequence[str] = (), stripped: Sequence[str] = ()) -> Path:
    """A folder that holds these packages and all that they need.

    What matches a pattern in `without` is left out, and what matches one in `stripped` loses its debugging data.
    """

    async def install(scratch: Path) -> None:
        import rattler

        gateway = rattler.Gateway(scratch)
        records = await rattler.solve([CHANNEL], specs, gateway, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, folder, cache_dir=scratch / "packages", show_progress=False)
        _prune(folder, without)
        if stripped:
            with suppress(Exception):  # it only saves space, and not every platform has the tool
                await _strip(gateway, scratch, folder, stripped)

    return _fetch_once(folder, install)


def unpacked(folder: Path, spec: str) -> Path:
    """A folder that holds the files of one platform-independent package, without its dependencies."""

    async def unpack(scratch: Path) -> None:
        import rattler

        await _unpack(rattler.Gateway(scratch), "noarch", spec, folder)

    return _fetch_once(folder, unpack)


async def _unpack(gateway: "Gateway", platform: Any, spec: str, folder: Path) -> None:
    import rattler
    from rattler.package_streaming import download_and_extract

    [found] = await gateway.query([CHANNEL], [platform], [spec], recursive=False)
    newest = max(found)
    await download_and_extract(rattler.Client(), newest.url, folder, newest.sha256)


async def _strip(gateway: "Gateway", scratch: Path, folder: Path, patterns: Sequence[str]) -> None:
    from rattler import Platform

    tools, smaller = scratch / "binutils", scratch / "stripped"
    await _unpack(gateway, Platform.current(), f"binutils_impl_{Platform.current()} 2.*", tools)
    strip = next(tools.glob("bin/*-strip"))
    libraries = {"LD_LIBRARY_PATH": str(folder / "lib")}  # it needs zstd, as Postgres does
    for file in {path.resolve() for pattern in patterns for path in folder.glob(pattern)}:
        subprocess.run([strip, "--strip-debug", "-o", smaller, file], env=libraries, capture_output=True, check=True)
        shutil.copymode(file, smaller)
        smaller.replace(file)


def _prune(folder: Path, patterns: Sequence[str]) -> None:
    for path in [path for pattern in patterns for path in folder.glob(pattern)]:  # first, while every link resolves
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _fetch_once(folder: Path, fetch: Callable[[Path], Coroutine[Any, Any, None]]) -> Path:
    complete = folder / ".complete"
    if complete.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if complete.exists():
            return folder
        shutil.rmtree(folder, ignore_errors=True)  # what an interrupted install left
        scratch = Path(f"{folder}.download")
        try:
            with ThreadPoolExecutor(1) as thread:  # the caller may be inside an event loop
                thread.submit(asyncio.run, fetch(scratch)).result()
        except Exception as error:  # rattler's errors share no base class
            cause = str(error).partition("\n")[0]
            raise HithertoError(
                f"First use downloads {folder.name} from {CHANNEL}. Check the network: {cause}"
            ) from error
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        complete.touch()
    return folder
