"""Fresh homes and processes, inputs, and timing."""

import json
import lzma
import os
import re
import resource
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import numpy as np

COMMAND = [sys.executable, "-m", "pipeline"]


@dataclass(frozen=True)
class Bench:
    shared: Path
    work: Path

    @contextmanager
    def home(self, name, *, keep=False):
        """With its Postgres started. One that is kept is used again by later parts."""
        folder = self.work / "homes" / name
        if not keep:
            shutil.rmtree(folder, ignore_errors=True)
        os.environ["HITHERTO_HOME"] = str(folder)
        subprocess.run([*COMMAND, "migrate"], check=True, capture_output=True)
        try:
            yield folder
        finally:
            subprocess.run([*COMMAND, "stop"], check=True, capture_output=True)

    def enron(self, count=None, every=1):
        path = self.work / f"enron-{count}-{every}.mbox"
        if not path.exists():
            whole = lzma.decompress((self.shared / "data/mail/enron.mbox.xz").read_bytes())
            path.write_bytes(b"".join(re.split(rb"(?<=\n\n)(?=From \S+ )", whole)[::every][:count]))
        return path

    def peer(self, name, script, *arguments):
        python = self.work / "peers/venvs" / name / "bin/python"
        out = self.work / "peer.json"
        subprocess.run(
            [python, script, *arguments, out], env=os.environ | {"M0_RERANK": "0"}, check=True, capture_output=True
        )
        return json.loads(out.read_text())

    def peers(self):
        return sorted(folder.name for folder in (self.work / "peers/venvs").iterdir())


def in_new_process(function, *arguments):
    """So that nothing is loaded or cached."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def seconds(call, *arguments, **options):
    started = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - started


def p50_p95(milliseconds):
    return [round(float(one), 1) for one in np.percentile(milliseconds, [50, 95])]


def latency(call, inputs, at_most=20):
    """In milliseconds, over as many of the inputs as fit in so many seconds."""
    times = []
    for one in inputs:
        times.append(1000 * seconds(call, one))
        if sum(times) > 1000 * at_most:
            break
    return p50_p95(times)


def peak_megabytes():
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
