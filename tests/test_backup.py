import gzip
import json
import stat
import uuid
from pathlib import Path

import pytest
from sqlalchemy import insert, select

from pipeline import HithertoError, Memory
from pipeline.cli.demo import EXPORTS, OWNER, QUERY, TODAY
from pipeline.portable import backup, sections
from pipeline.store import tables
from tests.exports import mail, said, write_mbox


def rows(memory, table):
    columns = [column for column in table.c if column.name not in ("owner", "serial")]
    with memory.user.engine.connect() as connection:
        return sorted(map(repr, connection.execute(select(*columns).where(table.c.owner == memory.user.id))))


def saved_rows(memory):
    return {table.name: rows(memory, table) for table in sections.SAVED}


def put(memory, table, **values):
    with memory.user.engine.begin() as connection:
        connection.execute(insert(table).values(owner=memory.user.id, **values))


def texts(memory):
    return sorted(record.text for record in memory.records())


@pytest.fixture(scope="module")
def life(tmp_path_factory):
    """A memory with something in every saved table, and its backup."""
    memory = Memory(f"test-{uuid.uuid4().hex[:12]}", now=TODAY)
    memory.identify(*OWNER)
    memory.ingest(EXPORTS)
    memory.add([said("Grüße\u2028from 東京 \\n\t'; --"), said("The code word is Quillfeather.")])
    memory.forget(matching="Quillfeather")
    memory.exclude(sender="spam@example.org")
    memory.retain("telegram", 30)
    memory.remember("I am allergic to kiwi.")
    memory.consolidate()
    first = next(memory.records()).id
    put(memory, tables.llm_answers, digest=str(uuid.uuid4()), answer="{}", record_ids=[first])
    put(memory, tables.findings, record_id=first, model="m", found={"said": []})
    put(memory, tables.summaries, source="s", thread="t", text="Hi.", thread_size=6, record_ids=[first])
    put(memory, tables.trained_models, folder="/m", base_model="b", at=TODAY, record_ids=[first], report={"loss": 0.5})
    return memory, memory.backup(tmp_path_factory.mktemp("backups") / "life").path


def test_every_table_is_saved_rebuilt_or_left_out():
    classed = [*sections.SAVED, *sections.IN_HEADER, *sections.REBUILT, *sections.LEFT_OUT]
    assert sorted(table.name for table in classed) == sorted(table.name for table in tables.metadata.tables.values())


def test_every_column_of_a_saved_table_is_saved_or_rebuilt():
    unsaved = {
        f"{table.name}.{name}"
        for table, model in sections.SAVED.items()
        for name in {column.name for column in table.c} - {"owner", *model.model_fields}
    }
    of_records = {"records.conversation", "records.speaker", "records.by_owner", "records.may_claim"}
    assert unsaved == of_records | {"vectors.edition", "vectors.serial", "retention.applied_on"}


def test_a_round_trip_gives_the_same_memory_and_embeds_nothing(life, new_memory):
    original, file = life
    before, copy = saved_rows(original), new_memory(TODAY)
    assert all(before.values())
    restored = copy.restore(file)
    assert (restored.records, restored.kept_out, restored.user_id) == (len(before["records"]), 0, original.user.name)
    assert rows(copy, tables.vectors) == before["vectors"]
    copy.consolidate()
    assert saved_rows(original) == before
    assert saved_rows(copy) | {"retention": copy.retention()} == before | {"retention": original.retention()}
    for call in "identify", "facts", "questions", "profile", "edits", "entities", "exclusions":
        assert getattr(copy, call)() == getattr(original, call)() != [], call
    for query in QUERY, "flight", "東京":
        found, expected = copy.search(query), original.search(query)
        assert [hit.id for hit in found] == [hit.id for hit in expected]
        assert [hit.score for hit in found] == pytest.approx([hit.score for hit in expected], abs=1e-4)
    assert copy.add([said("Quillfeather again")]).stored == 0


def test_replacing_must_be_asked_for_and_leaves_nothing_in_caches(life, new_memory):
    original, file = life
    memory = new_memory(TODAY)
    memory.add([said("I live in Oslo.")])
    memory.consolidate()
    assert "Oslo" in str(memory.profile()) and "Oslo" in memory.search("Oslo")[0].text
    with pytest.raises(HithertoError, match=r"holds 1 record.*--replace"):
        memory.restore(file)
    assert texts(memory) == ["I live in Oslo."]
    memory.restore(file, replace=True)
    assert "Oslo" not in str(memory.profile())
    memory.consolidate()
    assert [hit.id for hit in memory.search("flight Oslo")] == [hit.id for hit in original.search("flight Oslo")]


def test_what_was_forgotten_or_excluded_since_stays_out(memory, tmp_path):
    memory.identify("Sam Rivera", "Sam Zorblatt")
    memory.add([said("I live in Oslo."), said("My partner is Zorblatt."), said("A secret.")])
    mails = [mail("Buy now", sender="ads@example.org"), mail("Lunch?")]
    memory.ingest(write_mbox(tmp_path / "Zorblatt.mbox", mails))
    memory.consolidate()
    put(memory, tables.llm_answers, digest=str(uuid.uuid4()), answer="A secret, it says", record_ids=[])
    file = memory.backup(tmp_path / "old").path
    memory.forget(matching="Zorblatt")
    memory.forget(record_id=next(record.id for record in memory.records() if "secret" in record.text))
    memory.exclude(sender="ads@example.org")
    restored = memory.restore(file, replace=True)
    assert (restored.records, restored.kept_out) == (2, 3)
    assert [text.strip() for text in texts(memory)] == ["I live in Oslo.", "Lunch?"]
    held = saved_rows(memory)
    assert (len(held["vectors"]), held["profiles"], held["llm_answers"]) == (2, [], [])
    assert "zorblatt" not in f"{held} {memory.identify()}".lower()
    assert len(memory.exclusions()) == 1 and memory.add([said("Zorblatt called.")]).stored == 0


def test_a_file_in_the_first_format_is_still_read(memory, tmp_path):
    """That file stands for the backups that people already have, so it must never be changed."""
    (file := tmp_path / "file").write_bytes(
        gzip.compress(Path(__file__).with_name("backup_format_1.jsonl").read_bytes())
    )
    assert memory.restore(file).accounts == ["sam@example.com"]
    [record] = memory.records()
    assert (record.text, record.by_owner, memory.identify()) == ("I live in Leeds.", True, ["sam"])
    counts = {name: len(found) for name, found in saved_rows(memory).items()}
    assert counts == dict.fromkeys(counts, 1) | {"findings": 0, "summaries": 0}  # sections that it lacks


def rewritten(change):
    return lambda packed: gzip.compress(b"".join(change(gzip.decompress(packed).splitlines(keepends=True))))


def with_header(**fields):
    return rewritten(lambda lines: [json.dumps(json.loads(lines[0]) | fields).encode() + b"\n", *lines[1:]])


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda packed: b"", "not a Hitherto backup"),
        (lambda packed: gzip.compress(b'{"at": "2026-01-01", "text": "Hi"}'), "not a Hitherto backup"),
        (lambda packed: packed[: len(packed) // 2], "cut off"),
        (gzip.decompress, "has been unpacked"),
        (lambda packed: packed[:-1], "cut off"),
        (lambda packed: packed[:-8] + bytes([packed[-8] ^ 1]) + packed[-7:], "not those that were written"),
        (lambda packed: packed[:3000] + bytes(50) + packed[3050:], "damaged"),
        (rewritten(lambda lines: lines[:-1]), "cut off"),
        (rewritten(lambda lines: [*lines, lines[-1]]), "more lines"),
        (rewritten(lambda lines: [lines[0], b"{}\n", *lines[2:]]), "line 2 is not valid"),
        (with_header(identities=["\x00"]), "cannot be stored"),
        (with_header(counts={}), "sections"),
        (with_header(hitherto_backup=sections.FORMAT + 1, counts=None), "Upgrade Hitherto"),
    ],
)
def test_a_bad_file_changes_nothing_and_names_the_cause(life, memory, tmp_path, spoil, cause):
    memory.add([said("Still here.")])
    (tmp_path / "bad").write_bytes(spoil(life[1].read_bytes()))
    with pytest.raises(HithertoError, match=cause):
        memory.restore(tmp_path / "bad", replace=True)
    assert texts(memory) == ["Still here."]


def test_a_write_during_a_backup_is_wholly_outside_it(memory, new_memory, tmp_path, monkeypatch):
    memory.add([said("Before.")])
    write = backup.write_archive
    monkeypatch.setattr(backup, "write_archive", lambda *arguments: (memory.add([said("During.")]), write(*arguments)))
    copy = new_memory()
    copy.restore(memory.backup(tmp_path / "file").path)
    assert (texts(memory), texts(copy)) == (["Before.", "During."], ["Before."])


def test_a_backup_that_does_not_read_back_leaves_the_earlier_one(memory, tmp_path, monkeypatch):
    memory.add([said("Hello.")])
    (file := tmp_path / "file").write_text("earlier")
    write = backup.write_archive
    monkeypatch.setattr(backup, "write_archive", lambda stream, header, entries: write(stream, header, []))
    with pytest.raises(HithertoError, match="cut off"):
        memory.backup(file, overwrite=True)
    assert list(tmp_path.iterdir()) == [file] and file.read_text() == "earlier"


def test_a_backup_is_private_and_goes_only_where_it_should(memory, tmp_path, home):
    file = memory.backup(tmp_path / "file").path
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    (tmp_path / "link").symlink_to(home)
    refusals = {file: "exists", tmp_path: "folder", tmp_path / "no/file": "no folder", tmp_path / "link/b": "outside"}
    for path, cause in refusals.items():
        with pytest.raises(HithertoError, match=cause):
            memory.backup(path)
    memory.add([said("Hello.")])
    assert memory.backup(file, overwrite=True).records == 1


def test_accounts_are_named_without_their_sign_ins(memory, new_memory, tmp_path):
    (tmp_path / "notes").mkdir()
    source = memory.connect("folder", path=tmp_path / "notes")
    file, copy = memory.backup(tmp_path / "file").path, new_memory()
    assert len(gzip.decompress(file.read_bytes()).splitlines()) == 1 and b"secret" not in gzip.decompress(
        file.read_bytes()
    )
    assert (copy.restore(file).accounts, copy.sources()) == ([source.name], [])
    with pytest.raises(HithertoError, match="1 connected account"):
        memory.restore(file)


def test_the_command_shows_what_it_would_replace(memory, hitherto, tmp_path):
    file = tmp_path / "file"
    assert json.loads(hitherto("backup", file, "--json").stdout)["records"] == 0
    memory.add([said("Later.")])
    refused = hitherto("restore", file, "--replace", check=False)
    assert refused.returncode == 1 and "would lose 1 record(s)" in refused.stderr and texts(memory) == ["Later."]
    assert "Restored 0 record(s)" in hitherto("restore", file, "--replace", "--yes").stdout
    assert texts(memory) == []
