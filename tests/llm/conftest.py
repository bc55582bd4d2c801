"""Ask for `fake_llm` or `real_llm`, and every `Memory` and command of that test uses it."""

import pytest

from pipeline.llm.client import rejected_by
from tests.llm.fake import fake_server
from tests.llm.llama import llama_server


@pytest.fixture
def fake_llm():
    with fake_server() as server:
        yield server
    rejected_by.cache_clear()  # a later server may get the same port


@pytest.fixture(scope="session")
def real_llm(home, tmp_path_factory):
    with llama_server(tmp_path_factory.mktemp("llama") / "log") as server:
        yield server


@pytest.fixture(autouse=True)
def llm_settings(request, monkeypatch):
    """Autouse, so that it comes before `memory` reads the settings."""
    for name in ("real_llm", "fake_llm"):
        if name in request.fixturenames:
            server = request.getfixturevalue(name)
            monkeypatch.setenv("HITHERTO_LLM_URL", server.url)
            monkeypatch.setenv("HITHERTO_LLM_MODEL", server.model)


@pytest.fixture
def new_memory(new_memory):
    """Each URL makes new settings, and so a new pool, whose connections would add up."""
    opened = []

    def tracked(*arguments, **options):
        opened.append(new_memory(*arguments, **options))
        return opened[-1]

    yield tracked
    for memory in opened:
        memory.user.engine.dispose()
