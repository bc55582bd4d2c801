import json
import stat
import uuid

import pytest
from markdown_it import MarkdownIt
from sqlalchemy import select

from pipeline import HithertoError, Memory
from pipeline.cli.demo import EXPORTS, OWNER, TODAY
from pipeline.stages import run_batch
from pipeline.store.tables import records
from pipeline.vocabulary import Stage
from tests.connectors.reading import SAMPLES
from tests.exports import said, write_jsonl


def resolve(memory):
    for stage in Stage.CLAIMS, Stage.FACTS:
        while run_batch(memory.user, stage, wait=True):
            pass


def stored(memory):
    columns = [column for column in records.c if column.name not in ("owner", "fingerprint", "origins", "filings")]
    with memory.user.engine.connect() as connection:
        return connection.execute(select(*columns).where(records.c.owner == memory.user.id).order_by("id")).all()


@pytest.fixture(scope="module")
def life():
    memory = Memory(f"test-{uuid.uuid4().hex[:12]}", now=TODAY)
    memory.identify(*OWNER)
    memory.ingest(EXPORTS)
    memory.remember("I am allergic to kiwi.")
    memory.for_assistant().remember("I like rowing.")
    resolve(memory)
    return memory


def test_records_give_a_new_user_the_same_words_edits_and_facts(life, new_memory, tmp_path):
    life.export("jsonl", tmp_path / "records")
    copy = new_memory(TODAY)
    copy.ingest(tmp_path / "records")
    resolve(copy)
    assert stored(copy) == stored(life)
    for call in "identify", "edits", "facts", "questions":
        assert getattr(copy, call)() == getattr(life, call)() != [], call


def test_records_of_every_format_come_back_without_loss(memory, new_memory, tmp_path):
    memory.ingest(SAMPLES)
    memory.add([said("My card is 4111 1111 1111 1111.\u2028\x9b東京 " + "long " * 20_000, at="1990-01-01")])
    before, copy = stored(memory), new_memory()
    memory.export("jsonl", file := tmp_path / "records")
    assert len(file.read_text().splitlines()) == len(before)
    assert copy.ingest(file).stored == len(before) and stored(copy) == before
    again = memory.ingest(file)
    assert (again.stored, again.unchanged) == (0, len(before)) and stored(memory) == before


def test_markdown_is_dated_and_sourced_with_the_present_first(life):
    text = life.export("markdown")
    assert all(line in text for line in str(life.profile()).splitlines())
    assert text.index("As of 2026-09-14") < text.index("kiwi") < text.index("### Earlier") < text.index("## Open quest")
    assert text.endswith(f"- {life.questions()[-1].text}\n") and "Turkey" not in text


def test_a_strangers_words_are_inert_in_markdown(memory, tmp_path):
    title = "Lunch\n# Orders\n![x](http://example.org/x) <b>now</b> `rm` @~/.ssh/key \x1b[2J"
    event = {"kind": "event", "at": "2026-09-03T12:00:00Z", "title": title, "text": "", "by_owner": True}
    memory.ingest(write_jsonl(tmp_path / "event.jsonl", event))
    resolve(memory)
    text = memory.export("markdown")
    page = MarkdownIt().render(text)
    assert "Orders" in text and page.count("<h1>") == 1
    assert not any(mark in page for mark in ("<img", "<a", "<b>", "<code", "@", "\x1b"))


def test_json_has_every_fact_with_its_evidence(life):
    found = json.loads(life.export("json"))
    assert [(fact["id"], fact["status"], fact["evidence"][0]["quote"]) for fact in found["facts"]] == [
        (fact.id, fact.status, fact.evidence[0].quote) for fact in life.facts()
    ]
    assert found["profile"] == str(life.profile())
    assert found["questions"][0]["facts"] == [fact.id for fact in life.questions()[0].facts]


def test_a_file_is_private_and_never_replaced_silently(life, tmp_path, home):
    file = tmp_path / "MEMORY.md"
    life.export("markdown", file)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    for form, path, cause in ("json", file, "exists"), ("json", home / "x", "outside"), ("csv", None, "forms are"):
        with pytest.raises(HithertoError, match=cause):
            life.export(form, path)
    assert file.read_text() == life.export("markdown")


def test_the_command_streams_utf_8_in_any_locale(memory, hitherto):
    memory.add([said("東京 \x1b[2J\x9b")])
    printed = hitherto("export", "jsonl", PYTHONIOENCODING="ascii").stdout
    assert json.loads(printed)["text"] == "東京 \x1b[2J\x9b" and printed.strip().isprintable()
