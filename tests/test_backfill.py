import json
import subprocess
import sys
from datetime import date

import pytest

from pipeline import HithertoError
from pipeline.ingest import backfills, importer
from pipeline.stages import run_batch
from pipeline.store.console import run_query
from pipeline.store.pending import Backlog
from pipeline.vocabulary import Stage
from tests.exports import OWNER, mail, said, statuses, write_jsonl, write_mbox
from tests.workers import eventually

DIES_AFTER_SOME_RECORDS = """
import os, sys
from pipeline import Memory
from pipeline.ingest import backfills, importer

importer.BATCH_ITEMS, take, seen = 4, importer.Importer.take, []

def take_or_die(self, item, origin):
    seen.append(item)
    return os._exit(9) if len(seen) > int(sys.argv[2]) else take(self, item, origin)

importer.Importer.take = take_or_die
backfills.work_off(Memory(sys.argv[1]).user)
"""


def die_after(memory, count):
    command = [sys.executable, "-c", DIES_AFTER_SOME_RECORDS, memory.user.name, str(count)]
    status = subprocess.run(command, check=False).returncode
    eventually(lambda: not memory.backfills()[0].running)  # Postgres notices a moment later
    return status


@pytest.fixture
def export(tmp_path):
    """Ten days in each of two months, and one bad line in each file."""
    for month in 3, 4:
        lines = [{"at": f"2026-0{month}-{day}T10:00:00Z", "text": f"Day {month}.{day}"} for day in range(10, 20)]
        write_jsonl(tmp_path / f"{month}.jsonl", *lines[:2], "{", *lines[2:])
    return tmp_path


def test_a_killed_backfill_resumes_where_it_stopped(memory, export):
    memory.backfill(export)
    assert [die_after(memory, 9), die_after(memory, 9)] == [9, 9]
    [job] = memory.backfills()
    assert (job.stored, job.rejected, job.finished) == (14, 2, False)
    assert job.seconds_left is not None
    memory.consolidate()
    [job] = memory.backfills()
    assert (job.stored, job.unchanged, job.rejected, job.finished) == (20, 0, 2, True)
    assert job.done_bytes == job.total_bytes
    assert len(list(memory.records())) == 20
    assert len(memory.rejected()) == 2


def test_a_backfill_says_whether_someone_has_it(memory, export):
    assert not memory.backfill(export).running
    seen = []
    backfills.work_off(memory.user, lambda *_: seen.append(memory.backfills()[0].running))
    assert set(seen) == {True} and not memory.backfills()[0].running


def test_a_backfill_starts_again_when_its_files_have_changed(memory, export):
    memory.backfill(export)
    die_after(memory, 9)
    write_jsonl(export / "1.jsonl", {"at": "2026-01-01T10:00:00Z", "text": "Sorts first"})
    memory.consolidate()
    assert len(list(memory.records())) == 21


def test_a_backfill_that_keeps_killing_its_worker_is_given_up(memory, export):
    memory.backfill(export)
    assert [die_after(memory, 0) for _ in range(4)] == [9, 9, 9, 0]
    assert "3 times" in memory.backfills()[0].error
    memory.backfill(export)
    memory.consolidate()
    assert [job.stored for job in memory.backfills()] == [20]


def test_a_period_and_a_dry_run(memory, export, monkeypatch):
    monkeypatch.setattr(importer, "BATCH_ITEMS", 3)
    period = {"since": date(2026, 3, 18), "until": date(2026, 4, 10)}
    dry = memory.ingest(export, export, dry_run=True, **period)
    assert (dry.stored, dry.unchanged) == (3, 3)
    assert (list(memory.records()), memory.rejected(), memory.status().sources) == ([], [], [])
    assert memory.ingest(export, export, **period) == dry
    assert [record.text for record in memory.records()] == ["Day 3.18", "Day 3.19", "Day 4.10"]
    assert memory.retry_rejected().stored == 0
    with pytest.raises(HithertoError, match="later than"):
        memory.backfill(export, since=period["until"], until=period["since"])


def test_the_command_does_the_work_when_no_worker_takes_it(hitherto, export):
    assert "would be: 10 stored" in hitherto("backfill", export, "--since", "2026-04-01", "--dry-run").stdout
    assert "Queued" in hitherto("backfill", export, "--no-wait").stdout
    assert "waiting" in hitherto("status").stdout
    assert "20 stored" in hitherto("backfill", export, HITHERTO_POLL_SECONDS="0.1").stdout
    assert [job["finished"] for job in json.loads(hitherto("backfill", "--json").stdout)] == [True]
    assert hitherto("backfill", __file__, check=False, HITHERTO_POLL_SECONDS="0.1").returncode == 1


def test_rejected_records_are_listed_and_retried(hitherto, memory, export):
    (export / "chat.txt").write_text("01/02/2026, 10:00 - Ada: Hello\n")
    memory.ingest(export)
    memory.ingest(export)
    assert [one.place.rsplit("/", 1)[1] for one in memory.rejected()] == [
        "3.jsonl, line 3",
        "4.jsonl, line 3",
        "chat.txt",
    ]
    assert "--date-order" in hitherto("rejected").stdout
    (export / "3.jsonl").write_text(
        (export / "3.jsonl").read_text().replace("{\n", '{"at": "2026-03-01", "text": "Mended"}\n')
    )
    (export / "4.jsonl").unlink()
    retried = hitherto("rejected", "--retry", "--date-order", "dmy", "--no-consolidate").stdout
    assert "2 stored, 10 unchanged, 1 skipped, 0 rejected" in retried
    assert [one.file for one in memory.rejected()] == [str(export / "4.jsonl")]


@pytest.mark.parametrize("stage", [stage for stage in Stage if stage != Stage.LLM])
def test_search_answers_alike_throughout_a_rebuild(memory, tmp_path, stage):
    memory.identify(*OWNER)
    memory.add([said("I live in Oslo."), said("The puppy chewed my slippers")])
    memory.ingest(write_mbox(tmp_path / "m", [mail("Interest rates rose, says Hannah Schmidt."), mail("Lunch?")]))
    memory.consolidate()

    def state():
        hits = [(hit.text, round(hit.score, 2)) for query in ("dog", "rates") for hit in memory.search(query)]
        return hits, memory.facts(), memory.entities()

    before = state()
    memory.rebuild(stage)
    assert memory.status().stages[stage].waiting
    assert state() == before
    run_batch(memory.user, stage, wait=True)
    assert state() == before
    memory.consolidate()
    assert state() == before
    assert set(memory.status().stages.values()) == {Backlog()}


def test_a_rebuild_applies_a_changed_rule(hitherto, memory, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("pipeline.extract.statements.is_plausible", lambda *_: False)
        patch.setattr("pipeline.index.terms._words", lambda text: ["misread"])
        memory.add([said("I live in Oslo.")])
        memory.consolidate()
    assert run_query(memory.user, "SELECT * FROM claims") == []
    hitherto("backfill", "--stage", "claims")
    assert statuses(memory, "lives_in") == {"Oslo": "current"}
    with pytest.raises(HithertoError, match="The stages are"):
        memory.rebuild("everything")
    assert not memory.search("Oslo", topic="Oslo")
    hitherto("backfill", "--stage", "index")
    assert memory.search("Oslo", topic="Oslo")


def test_the_command_follows_its_own_job_among_those_of_one_path(hitherto, memory, tmp_path):
    path = write_mbox(tmp_path / "a.mbox", [mail("Old", at="2019-01-01"), mail("New")])
    hitherto("backfill", path, "--until", "2020-01-01")
    hitherto("backfill", path)
    assert sorted(record.text.strip() for record in memory.records()) == ["New", "Old"]
