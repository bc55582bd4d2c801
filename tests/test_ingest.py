import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import pytest
from sqlalchemy import select, text

from pipeline import HithertoError
from pipeline.store import tables
from tests.conftest import COMMAND
from tests.exports import ME, OWNER, mail, said, statuses, write_chatgpt, write_ics, write_mbox


def counts(report):
    return report.stored, report.unchanged, report.skipped, report.rejected


def test_overlapping_exports_store_nothing_twice(memory, tmp_path):
    mails = [mail(f"Note number {n}") for n in range(5)]
    assert counts(memory.ingest(write_mbox(tmp_path / "a.mbox", mails[:3]))) == (3, 0, 0, 0)
    assert counts(memory.ingest(write_mbox(tmp_path / "b.mbox", mails[1:]))) == (2, 2, 0, 0)
    assert counts(memory.ingest(tmp_path)) == (0, 7, 0, 0)
    assert len(list(memory.records())) == 5


def test_the_report_names_what_was_not_stored(memory, tmp_path):
    write_mbox(tmp_path / "mail.mbox", [mail("Kept"), mail("Junk", X_Gmail_Labels="Spam")])
    (tmp_path / "photo.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(50))
    (tmp_path / "broken.zip").write_bytes(b"PK\x03\x04" + bytes(50))
    report = memory.ingest(tmp_path)
    assert counts(report) == (1, 0, 2, 1)
    assert ["broken.zip" in one.place for one in report.omissions if one.outcome == "rejected"] == [True]
    assert all(one.reason for one in report.omissions)


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_an_edited_conversation_ends_the_same_in_any_order(memory, tmp_path, order):
    files = [
        write_chatgpt(tmp_path / "old.json", [("a", "I live in Oslo."), ("b", "Fjords")], updated=10),
        write_chatgpt(tmp_path / "new.json", [("c", "I live in Madrid."), ("d", "Tapas")], updated=20),
    ]
    for index in order:
        memory.ingest(files[index])
        memory.consolidate()
    assert [record.external_id for record in memory.records()] == ["c", "d"]
    assert statuses(memory, "lives_in") == {"Madrid": "current"}
    with memory.user.engine.connect() as connection:
        terms = set(connection.scalars(select(tables.postings.c.term).where(tables.postings.c.owner == memory.user.id)))
        vectors = connection.execute(select(tables.vectors).where(tables.vectors.c.owner == memory.user.id)).all()
    assert "madrid" in terms
    assert "oslo" not in terms
    assert len(vectors) == 2


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_moved_event_ends_the_same_in_any_order(memory, tmp_path, order):
    files = [
        write_ics(tmp_path / f"{n}.ics", f"UID:1\nSEQUENCE:{n}\nDTSTART:2026091{n}T090000Z\nSUMMARY:Dentist")
        for n in range(2)
    ]
    for index in order:
        memory.ingest(files[index])
    assert [record.at.day for record in memory.records()] == [11]


def test_no_table_holds_a_secret(memory, tmp_path):
    secret = "zq7xv9plum"
    memory.ingest(
        write_mbox(
            tmp_path / "m", [mail(f"> password: {secret}\n\nok", subject=f"password: {secret}", markup={"pin": secret})]
        )
    )
    memory.ingest(write_ics(tmp_path / "c.ics", f"UID:1\nDTSTART:20260910\nSUMMARY:Call\nLOCATION:Passcode: {secret}"))
    memory.add([said(f"I live in Oslo and my password is {secret}")])
    memory.consolidate()
    with memory.user.engine.connect() as connection:
        for table in tables.metadata.sorted_tables:
            assert not connection.scalar(text(f"SELECT count(*) FROM {table} t WHERE t::text ILIKE '%{secret}%'"))
    assert len(list(memory.records())) == 3


def test_a_bad_message_fails_alone(memory):
    messages = [said("nul \x00 and \ud800 survive"), {"content": "no role"}, said("x") | {"at": "soon"}]
    report = memory.add([*messages, {"role": "system", "content": "Be brief"}, said("old", "0001-01-01")])
    assert counts(report) == (1, 0, 1, 3)
    assert [record.text for record in memory.records()] == ["nul \ufffd and \ufffd survive"]
    with pytest.raises(HithertoError, match="list of messages"):
        memory.add("hello")


def test_the_same_words_again_are_a_new_turn_unless_they_have_an_id_or_a_time(memory):
    for _ in range(2):
        memory.add([{"role": "user", "content": "yes"}, {"role": "user", "content": "no", "id": 7}, said("maybe")])
    memory.add([{"role": "user", "content": [{"type": "text", "text": "never"}], "id": 7}])
    assert sorted(record.text for record in memory.records()) == ["maybe", "never", "yes", "yes"]


def test_identify_corrects_what_is_already_stored(memory, tmp_path):
    forged = mail("I live in Lima.", sender=ME, X_Gmail_Labels="Inbox")
    namesake = mail("I live in Quito.", sender="Sam Rivera <other@example.net>")
    memory.ingest(write_mbox(tmp_path / "m", [mail("I live in Oslo.", sender=ME), forged, namesake]))
    memory.consolidate()
    assert memory.facts() == []
    memory.identify(*OWNER)
    memory.consolidate()
    assert statuses(memory, "lives_in") == {"Oslo": "current"}
    memory.identify("Someone Else", replace=True)
    memory.consolidate()
    assert memory.facts() == []


def test_concurrent_writers_lose_nothing(memory):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda n: memory.add([said(f"word{n % 10}x")]), range(40)))
    assert [memory.search(f"word{n}x")[0].text for n in range(10)] == [f"word{n}x" for n in range(10)]
    assert len(list(memory.records())) == 10


def test_a_killed_import_ends_like_a_clean_one(memory, new_memory, tmp_path):
    random = Random(1)
    vocabulary = [f"term{n}" for n in range(300)]
    lines = [
        f"2026-03-{1 + n // 1440:02}, {n // 60 % 24:02}:{n % 60:02} - Ada: {' '.join(random.sample(vocabulary, 8))}"
        for n in range(9000)
    ]
    chat = tmp_path / "WhatsApp Chat with Ada.txt"
    chat.write_text("\n".join(lines))
    importing = subprocess.Popen([*COMMAND, "ingest", chat, "--user", memory.user.name])
    while importing.poll() is None and not memory.status().sources:
        time.sleep(0.01)
    importing.kill()
    assert importing.wait() == -signal.SIGKILL
    assert 0 < memory.ingest(chat).stored < len(lines)
    clean = new_memory()
    clean.ingest(chat)
    assert list(memory.records()) == list(clean.records())
    assert len(list(memory.records())) == len(lines)
    for query in "term1", "term20 term299":
        assert memory.search(query, 30) == clean.search(query, 30)


def test_a_large_export_is_read_in_a_second_process_with_the_same_result(new_memory, monkeypatch):
    samples, here, ahead = Path(__file__).parents[1] / "samples", new_memory(), new_memory()
    report = here.ingest(samples)
    monkeypatch.setattr("connectors.ahead.LARGE_BYTES", 1)
    assert ahead.ingest(samples) == report
    assert list(ahead.records()) == list(here.records())


def test_an_import_fails_aloud_if_that_process_dies(memory, monkeypatch, tmp_path):
    monkeypatch.setattr("connectors.ahead.LARGE_BYTES", 1)
    monkeypatch.setattr("sys.executable", "false")
    with pytest.raises(ChildProcessError):
        memory.ingest(write_mbox(tmp_path / "a.mbox", [mail("Hello")]))
