import json
import os
import subprocess
import threading
from datetime import timedelta
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import text

from pipeline import Advisor, HithertoError, Memory
from pipeline.ingest.phrases import Haystack, Phrase
from pipeline.store import broker, tables
from pipeline.vocabulary import Stage
from tests.conftest import COMMAND, NOW
from tests.exports import ME, OWNER, flight, mail, said, statuses, write_ics, write_jsonl, write_mbox
from tests.workers import eventually

NAME = "Quillfeather"
STEM = b"quillfeath"


@pytest.fixture
def export(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    sender = f"Zora {NAME} <zquillfeather@example.org>"
    mails = [mail(f"Lunch number {n}? " + "Long enough to be stored apart. " * 100, sender=sender) for n in range(40)]
    mails += [mail(f"Sure.\n\n> {NAME} wrote this", sender=ME), mail("The boiler is fixed.", subject="Boiler")]
    write_mbox(folder / "all.mbox", mails)
    write_ics(folder / "a.ics", f"UID:1\nDTSTART:20260105T100000Z\nRRULE:FREQ=WEEKLY\nSUMMARY:Chess with {NAME}")
    chat = f"13/03/2026, 10:00 - Zora {NAME}: hi\n13/03/2026, 10:01 - Sam Rivera: hello\n"
    (folder / f"WhatsApp Chat with Zora {NAME}.txt").write_text(chat)
    write_jsonl(folder / f"{NAME}.jsonl", {"at": "2026-01-01T10:00:00Z", "text": "A kettle."}, "{damaged")
    return folder


def fill(memory, export):
    memory.identify(*OWNER)
    memory.ingest(export)
    memory.add([said(f"My sister Zora {NAME} is visiting."), said("I live in Lisbon.")], session_id="s")


def texts(memory):
    return sorted(record.text.strip() for record in memory.records())


def tables_holding(user, word):
    with user.engine.connect() as connection:
        return [
            table.name
            for table in tables.metadata.sorted_tables
            if connection.scalar(
                text(f"SELECT count(*) FROM {table.fullname} t WHERE t::text ILIKE :w"), {"w": f"%{word}%"}
            )
        ]


def files_holding(home, word):
    found = []
    for path in home.rglob("*"):
        try:
            found += [path.name] * (path.is_file() and word in path.read_bytes().lower())
        except FileNotFoundError:  # a busy server's passing file
            continue
    return found


def test_a_forgotten_name_is_nowhere_even_with_busy_workers_and_after_another_import(start_workers, tmp_path, export):
    memory, other = Memory("sam"), Memory("kim")
    start_workers()
    other.add([said("I live in Oslo.")])
    fill(memory, export)
    eventually(lambda: NAME in str(memory.profile()))
    memory.context("my sister", session_id="s")
    redis = broker.running_client(memory.user.settings, timeout=10)
    with memory.user.reader.connect() as connection:
        connection.execute(text("ANALYZE"))
        connection.execute(text("CHECKPOINT"))
    assert len(files_holding(tmp_path, STEM)) > 5
    assert any(NAME.encode() in redis.get(key) for key in redis.scan_iter("hitherto:turns:*"))
    for stage in Stage:
        memory.rebuild(stage)

    forgotten = memory.forget(NAME)

    assert files_holding(tmp_path, STEM) == []
    assert forgotten.remains == []
    assert not any(NAME.encode() in redis.get(key) for key in redis.scan_iter("hitherto:turns:*"))
    report = memory.ingest(export)
    assert (report.stored, report.unchanged) == (0, 2)
    memory.backfill(export / f"{NAME}.jsonl")
    eventually(lambda: memory.backfills()[0].finished)
    memory.consolidate()
    assert tables_holding(memory.user, STEM.decode()) == []
    assert texts(memory) == ["A kettle.", "I live in Lisbon.", "The boiler is fixed."]
    assert memory.search("boiler")[0].title == "Boiler"
    assert texts(other) == ["I live in Oslo."]

    memory.forget(everything=True)
    assert files_holding(tmp_path, b"lisbon") == files_holding(tmp_path, b"sam@example.com") == []
    assert texts(memory) == []
    other.consolidate()
    assert statuses(other, "lives_in") == {"Oslo": "current"}


def test_an_old_transaction_cannot_keep_the_bytes_on_disk(memory, home):
    memory.add([said("Xylobrandt called.")])
    with memory.user.engine.connect() as old:
        old.execution_options(isolation_level="REPEATABLE READ").execute(text("SELECT 1"))
        forgetting = threading.Thread(target=memory.forget, args=["Xylobrandt"])
        forgetting.start()
        eventually(lambda: not texts(memory))
        forgetting.join(0.5)
    forgetting.join()
    assert files_holding(home, b"xylobrandt") == []


def test_a_dry_run_says_what_would_go_and_changes_nothing(memory, export):
    fill(memory, export)
    memory.consolidate()
    before = texts(memory), memory.facts()
    preview = memory.forget(NAME.lower(), dry_run=True)
    assert preview.count == len(before[0]) - 3
    assert "family" in {fact.attribute for fact in preview.facts}
    assert "lives_in" not in {fact.attribute for fact in preview.facts}
    assert (texts(memory), memory.facts()) == before


def test_old_records_stay_out_in_any_form_and_later_ones_get_in(memory, export, tmp_path):
    fill(memory, export)
    memory.forget(NAME)
    then = Memory(memory.user.name, now=NOW + timedelta(100))
    then.ingest(export, write_mbox(tmp_path / "b.mbox", [mail(f"Never imported before, {NAME.upper()}S.")]))
    assert len(texts(then)) == 3
    assert then.add([said(f"{NAME} is back.", "2026-10-01")]).stored == 1
    then.allow_forgotten()
    assert then.ingest(export).stored > 40


def test_nothing_derived_outlives_a_forgotten_source(memory, new_memory, export):
    """Faults 13 and 15."""
    other = new_memory()
    for one in memory, other:
        one.identify(*OWNER)
        one.add([said("I work at Brightwater Labs with Odile Marchetti.")], session_id="s")
        one.consolidate()
    assert memory.forget(source="chat").count == 1
    assert (memory.facts(), memory.entities(), memory.profile_versions(), memory.threads()) == ([], [], [], [])
    with memory.user.reader.connect() as connection:
        for table in tables.chunks, tables.postings, tables.vectors, tables.mentions, tables.claims, tables.pending:
            assert connection.execute(table.select().where(table.c.owner == memory.user.id)).all() == []
    assert other.facts()
    assert other.search("Brightwater")


def test_a_forgotten_fact_does_not_come_back(memory, tmp_path):
    """Fault 14."""
    days = [said("I'm allergic to peanuts.", f"2026-03-{day:02}") for day in range(1, 21)]
    memory.add([*days, said("I live in Lisbon.")], session_id="s")
    memory.for_assistant().remember("The user is allergic to peanuts.")
    memory.consolidate()
    [allergy] = [fact for fact in memory.facts() if fact.attribute == "health"]
    assert memory.forget(fact_id=allergy.id).count == 21
    assert memory.add(days, session_id="s").skipped == 20
    memory.rebuild("claims")
    memory.consolidate()
    assert [fact.value for fact in memory.facts()] == ["Lisbon"]


def test_forgetting_a_trip_takes_its_booking(memory, tmp_path):
    memory.identify(*OWNER)
    booking = mail("Your flight", markup=[flight("LHR", "BKK", "2026-11-02T10:00:00Z")])
    memory.ingest(write_mbox(tmp_path / "a.mbox", [booking, mail("Hello")]))
    memory.consolidate()
    [trip] = memory.facts()
    assert trip.id in memory.forget("Thailand", dry_run=True).remains[0]
    memory.forget(fact_id=trip.id)
    assert (memory.facts(), texts(memory)) == ([], ["Hello"])


def test_a_correction_does_not_keep_the_forgotten_value(memory):
    memory.add([said("I work at Vantablue."), said("Just kidding!")], session_id="s")
    memory.consolidate()
    memory.forget(record_id=next(memory.records()).id)
    assert "Vantablue" not in repr((memory.claims(), memory.facts()))


def test_a_conversation_that_is_sent_again_whole_does_not_bring_a_turn_back(memory):
    advisor, messages = Advisor(memory, "s"), [{"role": "user", "content": "Ask Wendeline."}]

    def create(**_):
        return SimpleNamespace(choices=[{"message": {"content": "Yes."}}])

    advisor.chat(create, messages)
    memory.forget("Wendeline")
    advisor.chat(create, [*messages, {"role": "assistant", "content": "Yes."}, {"role": "user", "content": "Thanks."}])
    assert texts(memory) == ["Thanks.", "Yes.", "Yes."]


def test_the_same_words_can_be_said_again(memory):
    memory.add([{"role": "user", "content": "yes"}])
    assert memory.forget("user default").count == 0
    memory.forget(source="chat")
    assert Memory(memory.user.name).add([{"role": "user", "content": "yes"}]).stored == 1


def test_a_note_stays_gone_when_it_is_copied_or_renamed(memory, tmp_path):
    for name, words in ("a.md", "Met Xanthippe at the lake."), ("b.md", "The safe is behind the clock."):
        (tmp_path / name).write_text(words)
    memory.ingest(tmp_path)
    memory.forget("Xanthippe")
    memory.forget(record_id=next(memory.records()).id)
    (tmp_path / "c.md").write_text("Met Xanthippe at the lake. Bought milk.")
    (tmp_path / "b.md").rename(tmp_path / "d.md")
    assert memory.ingest(tmp_path).stored == 0


def test_a_series_goes_on_when_one_occurrence_is_forgotten(memory, tmp_path):
    series = "UID:1\nDTSTART:20260105T100000Z\nRRULE:FREQ=WEEKLY;COUNT=%d\nSEQUENCE:%d\nSUMMARY:Chess"
    memory.ingest(write_ics(tmp_path / "a.ics", series % (3, 0)))
    memory.forget(record_id=next(memory.records()).id)
    memory.ingest(write_ics(tmp_path / "a.ics", series % (5, 1)))
    assert len(texts(memory)) == 4


def test_the_command_asks_first(memory, hitherto):
    memory.add([said("Ask Wendeline.")])
    command = [*COMMAND, "forget", "--matching", "wendeline", "--user", memory.user.name]
    for reply in "", "n\n":
        refused = subprocess.run(command, input=reply, capture_output=True, text=True, env=os.environ, check=False)
        assert (refused.returncode, texts(memory)) == (1, ["Ask Wendeline."])
        assert "Ask Wendeline." in refused.stdout
    assert json.loads(hitherto("forget", "--matching", "wendeline", "--yes", "--json").stdout)["count"] == 1
    assert texts(memory) == []


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"matching": ""},
        {"matching": "%"},
        {"source": "nope"},
        {"record_id": "x"},
        {"matching": "ab", "source": "chat"},
    ],
)
def test_an_unclear_request_removes_nothing(memory, arguments):
    memory.add([said("Hello, 100% sure.")])
    with pytest.raises(HithertoError):
        memory.forget(**arguments)
    assert len(texts(memory)) == 1


@pytest.mark.parametrize(
    ("phrase", "written", "is_found"),
    [
        ("Ann", "Ann's planning", True),
        ("Ann", "annual planning with Joann", False),
        ("Zoë Müller", "ZOE\n> MULLER", True),
        ("Maria Lopez", "Lopez, Maria", True),
        ("Maria Lopez", "mlmarialopez84@example.org", True),
        ("Maria Lopez", "Maria met Lopez", False),
        ("zoe marsh", "Marsh, Zoe", True),
        ("Zoë Marsh", "Zoe B. Marsh", True),
        ("Zoë Marsh", "example.org/Zo%C3%AB%20Mar\u00adsh", True),
        ("Jørgen", "Jorgen", True),
        ("07700 900123", "+44 7700 900 123", True),
        ("555 0142", "call 5550142", True),
        ("山田", "昨日山田さんに会った", True),
    ],
)
def test_what_a_phrase_matches(phrase, written, is_found):
    assert Phrase(phrase).is_in(Haystack(written)) == is_found


@given(
    st.text("abé ", min_size=2, max_size=9).filter(lambda one: len(one.replace(" ", "")) > 1),
    st.text("abeÉ山 .\n"),
    st.booleans(),
)
def test_a_digest_finds_just_what_its_phrase_finds(words, around, is_inside):
    phrase, haystack = Phrase(words), Haystack(around + words * is_inside + around)
    assert any(digest.is_in(haystack) for digest in phrase.digests()) == phrase.is_in(haystack)
