"""A real llama.cpp server on 127.0.0.1, with a small real model."""

import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import pytest
import requests
from filelock import FileLock

from pipeline.settings import load_settings

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_START_SECONDS = 120


@dataclass(frozen=True)
class RealLLM:
    url: str
    model: str = MODEL


@contextmanager
def llama_server(log):
    if not (program := shutil.which("llama-server")):
        pytest.skip("llama-server is not on PATH; conda-forge's llama.cpp has it")
    command = [program, "--model", _model_file(), "--alias", MODEL, "--ctx-size", "4096", "--parallel", "1"]
    command += ["--n-predict", "120"]  # so small a model rambles until it is stopped
    command += [
        "--threads",
        "1",
        "--offline",
        "--no-warmup",
        "--host",
        "127.0.0.1",
        "--port",
        str(port := _free_port()),
    ]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            _wait_for(process, f"http://127.0.0.1:{port}/health", log)
            yield RealLLM(f"http://127.0.0.1:{port}/v1")
        finally:
            process.kill()


def _model_file():
    file = load_settings().cache / "tests" / "smollm2-135m-instruct-q8_0.gguf"
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{file}.lock"):
        if not file.exists():
            for package in ("gguf", "safetensors", "torch"):
                pytest.importorskip(package, reason=f"converting the test model needs {package}")
            from tests.llm.smol import convert

            convert(MODEL, file)
    return file


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _wait_for(process, url, log):
    deadline = time.monotonic() + _START_SECONDS
    with requests.Session() as session:
        session.trust_env = False
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(requests.RequestException):
                if session.get(url, timeout=5).ok:
                    return
            time.sleep(0.05)
    pytest.fail(f"llama-server did not start:\n{log.read_text(errors='replace')[-2000:]}")
