import json
import os
import shutil

import pytest

from pipeline import HithertoError
from pipeline.store.console import run_query
from tests.exports import write_jsonl


def texts(memory):
    memory.sync(wait=1)
    return sorted(record.text for record in memory.records())


def test_a_note_follows_its_file_and_an_export_outlasts_its_own(memory, tmp_path):
    note = tmp_path / "garden.md"
    note.write_text("Leeks")
    export = write_jsonl(tmp_path / "chat.jsonl", {"at": "2026-03-01", "text": "Hello"})
    write_jsonl(tmp_path / "other.jsonl.part", {"at": "2026-03-01", "text": "Half"})
    memory.connect("folder", path=tmp_path)
    assert texts(memory) == ["Hello", "Leeks"]
    note.write_text("Leeks and kale")
    assert texts(memory) == ["Hello", "Leeks and kale"]
    note.write_text("Restored")
    os.utime(note, (1e9, 1e9))
    assert texts(memory) == ["Hello", "Restored"]
    note = note.rename(tmp_path / "vegetables.md")
    assert texts(memory) == ["Hello", "Restored"]
    note.unlink()
    export.unlink()
    assert texts(memory) == ["Hello"]


def test_one_source_never_removes_what_another_holds(memory, tmp_path):
    for name in "a", "b":
        (tmp_path / name).mkdir()
        (tmp_path / name / "same.md").write_text("In both")
        (tmp_path / name / "notes.md").write_text(f"Only in {name}")
        memory.connect("folder", path=tmp_path / name)
    assert texts(memory) == ["In both", "Only in a", "Only in b"]
    for note in (tmp_path / "a").iterdir():
        note.unlink()
    assert texts(memory) == ["In both", "Only in b"]


@pytest.mark.parametrize(("decision", "left"), [("keep-missing", 8), ("remove-missing", 2)])
def test_a_relisting_that_would_remove_much_asks_first(hitherto, memory, tmp_path, decision, left):
    for number in range(8):
        (tmp_path / f"{number}.md").write_text(f"Note {number}")
    memory.connect("folder", path=tmp_path)
    assert len(texts(memory)) == 8
    for number in range(6):
        (tmp_path / f"{number}.md").unlink()
    assert len(texts(memory)) == 8
    checked = hitherto("status", "--check", check=False)
    assert checked.returncode == 1 and "6 records are no longer listed" in checked.stdout
    hitherto("sources", decision, "folder")
    assert len(texts(memory)) == left
    assert [source.state for source in memory.sources()] == ["ok"]


def test_a_missing_folder_removes_nothing_and_stops_no_other_source(memory, tmp_path):
    for name in "a", "b":
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.md").write_text(name)
        memory.connect("folder", path=tmp_path / name)
    texts(memory)
    shutil.rmtree(tmp_path / "a")
    (tmp_path / "b" / "c.md").write_text("c")
    assert texts(memory) == ["a", "b", "c"]
    states = run_query(memory.user, "SELECT state, error FROM sync_status WHERE state IS NOT NULL ORDER BY source")
    assert [row["state"] for row in states] == ["needs you", "ok"]
    assert "put it back" in states[0]["error"]
    with pytest.raises(HithertoError, match="Not connected"):
        memory.connect("folder", path=tmp_path / "a")


def test_connect_pause_sync_and_remove_at_the_terminal(hitherto, memory, tmp_path):
    (tmp_path / "garden.md").write_text("Leeks")
    write_jsonl(tmp_path / "chat.jsonl", {"at": "2026-03-01", "text": "Hello"}, "{")
    assert "a test read worked" in hitherto("connect", "folder", "--set", f"path={tmp_path}").stdout
    assert "paused" in hitherto("sources", "pause", "folder").stdout
    assert texts(memory) == []
    memory.pause_source("folder", paused=False)
    [source] = json.loads(hitherto("sync", "--no-consolidate", "--json").stdout)
    assert (source["state"], source["waiting"]) == ("ok", 0)
    assert ["JSON" in rejection.reason for rejection in memory.rejected()] == [True]
    assert memory.retry_rejected().skipped == 0 and memory.sources()[0].waiting == 1
    assert "No account" in hitherto("sources", "remove", "folder", "--delete-records").stdout
    assert texts(memory) == []


def test_removing_a_folder_with_its_records_spares_what_also_came_from_elsewhere(memory, tmp_path):
    both, own = ({"at": "2026-03-01", "text": text, "id": text} for text in ("Both", "Own"))
    (tmp_path / "drop").mkdir()
    write_jsonl(tmp_path / "drop" / "chat.jsonl", both, own)
    (tmp_path / "dropped").mkdir()
    memory.ingest(write_jsonl(tmp_path / "dropped" / "chat.jsonl", both))
    memory.connect("folder", path=tmp_path / "drop")
    assert texts(memory) == ["Both", "Own"]
    memory.remove_source("folder", delete_records=True)
    assert texts(memory) == ["Both"]
