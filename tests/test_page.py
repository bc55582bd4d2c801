import json
import os
import socket
import stat
import subprocess
import sys
from datetime import date
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
import requests

from pipeline.store.trained_models import begin_model
from pipeline.web import paging
from pipeline.web.app import MAX_BODY_BYTES, ROUTES
from pipeline.web.views.timeline import Scale
from tests.conftest import COMMAND
from tests.exports import mail, said, statuses, write_jsonl, write_mbox
from tests.page import ORIGIN, PORT, TOKEN, client_for, shown, submit

VIEWS = [path[1:] for method, path, _ in ROUTES if method == "GET" and "{" not in path]


@pytest.fixture
def client(memory):
    return client_for(memory)


def texts(memory):
    return {record.text.strip() for record in memory.records()}


def test_every_route_needs_the_token_and_the_host(client):
    for method, path, _ in [*ROUTES, ("GET", "/static/page.css", None), ("GET", "/nowhere", None)]:
        refused = [client.request(method, f"{ORIGIN}{start}{path}") for start in ("", "/wrong", f"/{TOKEN}x", "/é")]
        for host in (f"rebound.example:{PORT}", "127.0.0.1", f"127.0.0.1:{PORT + 1}"):
            refused.append(client.request(method, path[1:], headers={"Host": host}))
        assert {response.status_code for response in refused} == {403}
        assert not any(TOKEN in response.text for response in refused)


def test_a_write_is_a_post_from_the_page_itself(client, memory):
    note = {"text": "The key is under the pot"}
    assert client.get("remember", params=note).status_code == 405
    del client.headers["Origin"]
    for path in [path[1:] for method, path, _ in ROUTES if method == "POST"]:
        assert client.post(path, data=note).status_code == 403
        for origin in ("null", "http://elsewhere.example", f"http://127.0.0.1:{PORT + 1}"):
            assert client.post(path, data=note, headers={"Origin": origin}).status_code == 403
    assert memory.edits() == []


def test_every_answer_is_private_and_an_empty_memory_has_every_view(client):
    pages = [client.get(path) for path in VIEWS]
    assert {page.status_code for page in pages} == {200}
    assert "hitherto ingest PATH" in shown(pages[0])
    for response in [*pages, client.get("static/page.css"), client.get("nowhere"), client.get(ORIGIN)]:
        assert "default-src 'none'" in response.headers["content-security-policy"]
        assert "frame-ancestors 'none'" in response.headers["content-security-policy"]
        assert response.headers["cache-control"] == "no-store"
        assert response.headers["referrer-policy"] == "same-origin"
        assert "set-cookie" not in response.headers


@pytest.mark.parametrize(
    ("path", "form", "status", "advice"),
    [
        ("records/%00", None, 404, "no such record"),
        ("facts/gone", None, 404, "no such fact"),
        ("facts?page=-1", None, 400, "whole number"),
        ("search", {"query": "tea", "since": "May"}, 400, "YYYY-MM-DD"),
        ("remember", {"text": "x" * MAX_BODY_BYTES}, 413, "too much text"),
        ("correct", {"fact_id": "gone", "value": " "}, 400, "what it should say"),
        ("forget", {"matching": " "}, 400, "one thing to forget"),
        ("forget", {"matching": "tea", "everything": "yes"}, 400, "one thing to forget"),
        ("confirm", {"key": "never-previewed"}, 404, "Ask for a new one"),
        ("exclude", {"kind": "dry_run", "value": "x"}, 400, "Name a sender"),
        ("retain", {"source": "mail", "days": "0"}, 400, "whole number"),
    ],
)
def test_a_mistake_gets_advice(client, path, form, status, advice):
    response = client.get(path) if form is None else client.post(path, data=form)
    assert response.status_code == status
    assert advice in shown(response, "[role=alert]")


def test_a_fault_shows_none_of_its_text(client, memory, monkeypatch):
    monkeypatch.setattr(memory, "facts", lambda: {}["Quillon"])
    response = client.get("facts")
    assert response.status_code == 500
    assert "Quillon" not in response.text


def test_forgetting_takes_only_what_the_preview_showed(client, memory):
    memory.add([said("Lunch with Quillon"), said("Tea at four")])
    search = client.post("search", data={"query": "Quillon"})
    preview = client.post("forget", data={"matching": "Quillon"})
    assert "1 record and" in shown(preview)
    memory.add([said("Quillon rang", at="2026-08-02")])

    again = submit(client, preview, "confirm")
    assert "Not done yet" in shown(again)
    assert len(texts(memory)) == 3

    done = submit(client, again, "confirm")
    assert "2 records and" in shown(done)
    assert submit(client, again, "confirm").text == done.text  # a double click
    assert texts(memory) == {"Tea at four"}
    for earlier in (search, preview, again, done):
        assert "Quillon" not in f"{earlier.url} {shown(earlier, 'title')} {client.get(earlier.url).text}"


def test_forgetting_says_what_is_out_of_reach(client, memory, tmp_path):
    memory.add([said(f"Call me {memory.user.name}")])
    begin_model(memory.user, tmp_path, "base", [record.id for record in memory.records()])
    preview = client.post("forget", data={"matching": memory.user.name})
    for response in (preview, submit(client, preview, "confirm")):
        assert "The user's id holds it" in shown(response, ".warn")
        assert str(tmp_path) in shown(response, ".warn")


@pytest.mark.parametrize("form", [{"source": "diary"}, {"everything": "yes"}])
def test_a_source_or_everything_can_be_forgotten(client, memory, tmp_path, form):
    memory.ingest(write_jsonl(tmp_path / "a.jsonl", {"at": "2026-01-01T10:00Z", "text": "Rain", "source": "diary"}))
    assert "0 facts went" in shown(submit(client, client.post("forget", data=form), "confirm"))
    assert texts(memory) == set()
    assert {client.get(path).status_code for path in VIEWS} == {200}


def test_senders_and_old_records_are_kept_out(client, memory, tmp_path):
    mails = mail("Old", at="2020-01-01"), mail("New", at="2026-08-30"), mail("Offer", sender="shop@example.net")
    memory.ingest(write_mbox(tmp_path / "mail.mbox", mails))
    previews = {"exclude": {"kind": "sender", "value": "shop@example.net"}, "retain": {"source": "mail", "days": "30"}}
    for path, form in previews.items():
        before = len(texts(memory))
        preview = client.post(path, data=form)
        assert len(texts(memory)) == before
        submit(client, preview, "confirm")
    assert texts(memory) == {"New"}

    sources = client.get("sources")
    assert "shop@example.net" in shown(sources)
    assert "Mail is kept for 30 days" in shown(sources)
    submit(client, submit(client, sources, "include"), "keep")
    assert not memory.exclusions()
    assert not memory.retention()


def test_an_account_is_paused_and_resumed(client, memory, tmp_path):
    memory.connect("folder", path=tmp_path)
    paused = submit(client, client.get("sources"), "pause")
    assert shown(paused, ".tag") == memory.sources()[0].state == "paused"
    submit(client, paused, "pause")
    assert memory.sources()[0].state != "paused"


def test_an_assistants_edit_waits_for_approval(client, memory):
    memory.add([said("I live in Leeds.")])
    memory.consolidate()
    memory.for_assistant("Helpful").remember("I live in Porto.")
    assert "1 edit by an assistant" in shown(client.get(""))
    edits = client.get("edits")
    assert "waits for your approval" in shown(edits)
    submit(client, edits, "approve")
    assert statuses(memory, "lives_in")["Porto"] == "current"


def test_long_lists_come_in_pages(client, memory, monkeypatch):
    monkeypatch.setattr(paging, "PAGE_SIZE", 1)
    memory.remember("I live in Leeds and I'm vegetarian.")
    values = [shown(client.get("facts", params={"page": page}), "summary bdi") for page in (1, 2, 99)]
    assert values == ["Leeds", "vegetarian", "vegetarian"]


def test_bars_stay_visible_and_on_the_scale():
    assert Scale(2024, 2025).bar(date(2025, 1, 1), date(2025, 12, 31)) == pytest.approx((50, 50), abs=0.2)
    left, width = Scale(1950, 2026).bar(date(2026, 12, 30), date(2026, 12, 31))
    assert width > 1
    assert left + width == pytest.approx(100)
    assert len(Scale(1950, 2026).ticks()) == 6


def test_the_command_serves_on_loopback_and_keeps_its_token_private(memory, tmp_path):
    os.mkfifo(opened := tmp_path / "opened")
    browser = tmp_path / "browser"
    browser.write_text(f"#!{sys.executable}\nimport json, sys\njson.dump(sys.argv[1:], open({str(opened)!r}, 'w'))\n")
    browser.chmod(0o700)
    environment = os.environ | {"BROWSER": str(browser), "DISPLAY": ":none"}
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([*COMMAND, "ui", "--user", memory.user.name], env=environment, **output) as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            [argument] = json.loads(subprocess.check_output(["cat", opened], timeout=60))
            file = Path(urlsplit(argument).path)
            assert urlsplit(address).path not in argument
            assert address in file.read_text()
            assert stat.S_IMODE(file.stat().st_mode) == 0o600
            with requests.Session() as session:
                session.trust_env = False
                assert memory.user.name in session.get(address, timeout=60).text
            sockets = psutil.Process(process.pid).net_connections()
            assert [one.laddr.ip for one in sockets if one.status == "LISTEN"] == ["127.0.0.1"]
        finally:
            process.terminate()
        assert process.stdout.read().splitlines()[1:] == []
    assert not file.exists()


def test_a_taken_port_gets_advice(hitherto):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is not free" in hitherto("ui", "--no-browser", "--port", taken.getsockname()[1], check=False).stderr
