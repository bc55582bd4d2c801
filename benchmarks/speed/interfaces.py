"""Commands, tools, pages and a worker, cold and warm, on the 25,000 mails of the part `mail_search`."""

import os
import subprocess
import time
from statistics import median

from benchmarks.speed.harness import COMMAND, in_new_process, latency, seconds
from benchmarks.speed.mail import questions

COMMANDS = [
    ["--help"], ["profile"], ["facts"], ["questions"], ["edits"], ["status"], ["sources"], ["consolidate"], ["topics"],
    ["entities"], ["sql", "SELECT count(*) FROM records"], ["export", "markdown"], ["search", "gas prices"],
    ["context", "gas prices"], ["remember", "I live in Porto"], ["forget", "--matching", "Zyzzyva", "--dry-run"],
]  # fmt: skip


def measure(bench):
    with bench.home("enron", keep=True):
        commands = {words[0]: _milliseconds(words) for words in COMMANDS}
        return {
            "commands": commands,
            "mcp": in_new_process(_tools),
            "page": in_new_process(_pages),
            "worker": in_new_process(_worker),
        }


def _milliseconds(words):
    return round(
        1000 * median(seconds(subprocess.run, [*COMMAND, *words], check=True, capture_output=True) for _ in range(3))
    )


def _first_then_warm(calls):
    return {
        name: [round(1000 * seconds(call, "power")), *latency(call, questions()[:30], 3)]
        for name, call in calls.items()
    }


def _tools():
    from anyio.from_thread import start_blocking_portal
    from mcp import Client, StdioServerParameters

    server, started = (
        StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "mcp"], env=dict(os.environ)),
        time.perf_counter(),
    )
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:

        def tool(name, **arguments):
            assert not portal.call(client.call_tool, name, arguments).is_error

        return {"initialize": round(1000 * (time.perf_counter() - started))} | _first_then_warm(
            {
                "context": lambda query: tool("context", query=query),
                "search_by_topic": lambda query: tool("search_by_topic", query=query),
                "search_by_period": lambda _: tool("search_by_period", since="2001-10-01", until="2001-10-31"),
                "profile": lambda _: tool("profile"),
                "open_questions": lambda _: tool("open_questions"),
                "remember": lambda query: tool("remember", text=query),
            }
        )


def _pages():
    from pipeline import Memory
    from tests.page import client_for

    client = client_for(Memory())
    views = {
        f"/{path}": lambda _, path=path: client.get(path).raise_for_status()
        for path in ("", "facts", "timeline", "questions", "edits", "sources")
    }
    return _first_then_warm(
        views | {"/search": lambda query: client.post("search", data={"query": query}).raise_for_status()}
    )


def _worker():
    """From `add` to the stored profile."""
    from pipeline import Memory

    memory = Memory(f"fresh-{time.time()}")

    def arrives(town):
        memory.add([{"role": "user", "content": f"I just moved to {town}."}])
        while not any(town in version.text for version in memory.profile_versions(1)):
            time.sleep(0.02)

    with subprocess.Popen([*COMMAND, "run"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as workers:
        try:
            return [
                round(1000 * seconds(arrives, "Oslo")),
                *latency(arrives, ["Bergen", "Lyon", "Turin", "Ghent", "Porto"]),
            ]
        finally:
            workers.terminate()
