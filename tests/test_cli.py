import json
import subprocess
import sys

import pytest

from tests.exports import mail, said, write_mbox


def test_the_demo_tells_the_founding_case(hitherto):
    shown = json.loads(hitherto("demo", "--json").stdout)
    trips = {fact["value"]: fact for fact in shown["trips"]}
    assert trips["Bangkok, Thailand"]["status"] == "past"
    assert [one["basis"] for one in trips["Bangkok, Thailand"]["evidence"]] == ["statement", "booking"]
    assert trips["Turkey"]["status"] == "considered"
    assert [fact["value"] for fact in shown["retired"]] == ["Bristol"]
    assert ["Lisbon" in question["text"] for question in shown["questions"]] == [True]
    profile = shown["profile"]["text"]
    assert all(true in profile for true in ("Edinburgh", "vegetarian", "peanuts", "Greenfold Studio"))
    assert not any(false in profile for false in ("Turkey", "Doha", "Mars", "astronaut", "Toronto", "vegan", "parrot"))
    assert "0 stored, 21 unchanged" in hitherto("demo").stdout


def test_the_demo_keeps_out_of_a_real_memory(hitherto, memory):
    memory.add([said("Hello")])
    assert "holds other data" in hitherto("demo", check=False).stderr
    assert len(list(memory.records())) == 1


def test_from_export_to_profile(hitherto, tmp_path):
    chat = tmp_path / "WhatsApp Chat with Ada.txt"
    chat.write_text("2026-03-01, 10:00 - Ada: Where are you?\n2026-03-01, 10:01 - Sam Rivera: I live in Oslo.\n")
    first = hitherto("ingest", chat, "--no-consolidate")
    assert "2 stored" in first.stdout
    assert "In whatsapp, your own words may not count yet" in first.stderr
    assert "hitherto identify 'Sam Rivera'" in first.stderr
    assert json.loads(hitherto("status", "--json").stdout)["stages"]["embed"]["waiting"] == 2
    assert "consolidate" in hitherto("identify", "Sam Rivera").stdout
    assert "1 fact" in hitherto("consolidate").stdout
    for command in ["profile"], ["facts"], ["search", "Oslo"], ["context", "home"], ["sql", "SELECT value FROM facts"]:
        assert "Oslo" in hitherto(*command).stdout
        assert "Oslo" in json.dumps(json.loads(hitherto(*command, "--json").stdout))
    assert "whatsapp" in hitherto("status").stdout
    assert json.loads(hitherto("questions", "--json").stdout) == []


def test_the_likely_owner_of_a_mailbox_is_its_recipient(hitherto, tmp_path):
    box = write_mbox(tmp_path / "m", [mail("Hi", subject=f"Topic {n}") for n in range(3)])
    assert "identify 'Sam Rivera' sam@example.com" in hitherto("ingest", box, "--no-consolidate").stderr


@pytest.mark.parametrize(
    ("arguments", "environment", "advice"),
    [
        (["ingest", "no-such-file"], {}, "Check the path"),
        (["ingest", __file__], {}, "Nothing was imported"),
        (["search"], {}, "--help"),
        (["facts", "--as-of", "May"], {}, "YYYY-MM-DD"),
        (["sql", "SELECT nothing"], {}, "Give one SELECT"),
        (["identify", " "], {}, "cannot be empty"),
        (["status"], {"HITHERTO_TIMEZONE": "Mars/Olympus"}, "HITHERTO_TIMEZONE"),
        (["status"], {"HITHERTO_CONFIG": __file__}, "TOML"),
        (["status"], {"HITHERTO_HOME": __file__}, "Check the path"),
        (["status"], {"HITHERTO_DATABASE_URL": "sqlite://"}, "postgresql://"),
        (["status"], {"HITHERTO_DATABASE_URL": "postgresql://me:hush@/db?host=/no/such/folder"}, "Check that it is up"),
        (["run"], {"HITHERTO_REDIS_URL": "unix:///no/such/folder/socket"}, "Cannot reach Redis"),
    ],
)
def test_a_mistake_gets_one_line_of_advice(hitherto, arguments, environment, advice):
    result = hitherto(*arguments, check=False, **environment)
    assert result.returncode != 0
    [line] = result.stderr.splitlines()
    assert advice in line
    assert "hush" not in line


def test_stored_text_cannot_steer_the_terminal(hitherto, memory):
    memory.add([said("kayak \x1b]0;title\x07 [bold]x[/nope] \x9b2J")])
    for command in ["search", "kayak"], ["context", "kayak"], ["sql", "SELECT text FROM records"]:
        shown = hitherto(*command).stdout
        assert "[bold]x[/nope]" in shown
        assert not set(shown) & set("\x1b\x07\x9b")


def test_reading_the_facts_loads_no_model_runtime_and_no_http_library(new_memory):
    memory = new_memory(now=None)  # facts from another day would be resolved again
    memory.remember("I live in Lisbon.")
    program = """
import sys
from pipeline.cli import app
for command in "profile", "facts", "questions":
    app([command, "--user", sys.argv[1]], standalone_mode=False)
print(*sys.modules)
"""
    shown = subprocess.check_output([sys.executable, "-c", program, memory.user.name], text=True)
    assert "Lisbon" in shown
    loaded = set(shown.splitlines()[-1].split())
    assert not loaded & {"onnxruntime", "tokenizers", "numpy", "spacy", "torch"}
    assert not loaded & {"requests", "urllib3", "httpx", "huggingface_hub"}
    assert not loaded & {"alembic", "celery"}
