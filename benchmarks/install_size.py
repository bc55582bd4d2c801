"""The size on disk of the base install, from nothing: `python -m benchmarks.install_size`.

Installs as the README says into a scratch folder, runs the demo with an empty cache, and fails if it is over the limit.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

LIMIT_MB = 800
SMALLEST_SHOWN_MB = 10
SOURCE = Path(__file__).parents[1]


def megabytes(path: Path) -> float:
    """As `du -m` counts them, before it rounds up."""
    return int(subprocess.check_output(["du", "-sk", path]).split()[0]) / 1024


def install(scratch: Path) -> tuple[Path, Path]:
    venv, cache = scratch / "venv", scratch / "cache"
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    command = re.search(r"bin/pip (install .*?) &&", (SOURCE / "README.md").read_text())[1]
    subprocess.run([venv / "bin/pip", *command.split()], cwd=SOURCE, check=True)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HITHERTO_")}
    environment |= {"HITHERTO_HOME": str(scratch / "home"), "HITHERTO_CACHE": str(cache)}
    quietly = {"cwd": scratch, "env": environment, "stdout": subprocess.DEVNULL}
    try:
        subprocess.run([venv / "bin/hitherto", "demo"], check=True, **quietly)
    finally:
        subprocess.run([venv / "bin/hitherto", "stop"], check=False, **quietly)
    return venv, cache


def report(folder: Path, parts: str) -> float:
    total = megabytes(folder)
    print(f"{total:6.0f} MB  {folder.name}")
    for size, name in sorted(((megabytes(part), part.name) for part in folder.glob(parts)), reverse=True):
        if size >= SMALLEST_SHOWN_MB:
            print(f"{size:6.0f} MB    {name}")
    return total


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        venv, cache = install(Path(scratch))
        total = report(venv, "lib/*/site-packages/*") + report(cache, "*")
    print(f"{total:6.0f} MB  in all, of at most {LIMIT_MB}")
    sys.exit(total >= LIMIT_MB)


if __name__ == "__main__":
    main()
