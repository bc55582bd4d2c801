import json
import subprocess
import sys
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from connectors import jsonl
from connectors.contract import STORED_ID, Account, Party, Record, Rejected, Voice
from tests.connectors.reading import ROOT, as_file, quick, read_content

LINE = {"at": "2026-07-02T09:15:00", "text": "Hello"}
STATEMENT = {"attribute": "lives_in", "value": "Leeds", "stance": "now", "quote": "I live in Leeds."}
UUID = "0a1b2c3d-0000-4000-8000-00000000000f"


def read(*lines):
    return read_content(jsonl, "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines))


def test_a_time_and_a_text_are_enough():
    [record] = read(LINE)
    assert (record.at, record.voice) == (datetime(2026, 7, 2, 8, 15, tzinfo=UTC), Voice.UNKNOWN)
    assert record.details == {"assumed_timezone": "Europe/London"}


def test_people_are_names_addresses_or_both():
    [record] = read(LINE | {"author": "Sam@Example.org", "participants": ["Kim", {"name": "Bo", "address": "bo@b.c"}]})
    assert (record.author, *record.participants) == (Party("", "sam@example.org"), Party("Kim"), Party("Bo", "bo@b.c"))


def test_the_same_words_twice_are_two_records_in_any_order():
    other = LINE | {"at": "2026-07-03"}
    assert len({record.key for record in read(LINE, LINE)}) == 2
    assert {record.key for record in read(LINE, other)} == {record.key for record in read(other, LINE)}


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("{", "JSON"),
        ({"text": "Hi"}, "`at` is missing"),
        (LINE | {"at": "02/07/2026"}, "write it as"),
        ("[" * 9999, "JSON"),
    ],
    ids=["syntax", "no time", "local date", "nesting"],
)
def test_a_bad_line_fails_alone(bad, cause):
    first, refusal, last = read(LINE, bad, LINE)
    assert isinstance(first, Record) and isinstance(last, Record)
    assert cause in refusal.reason and refusal.place == "export, line 2"


def test_an_exported_record_is_read_as_it_was_stored():
    details = {"end": "2026-07-04", "start_day": "2026-07-02", "status_before_deletion": "tentative"}
    fields = {"signature": "Kim", "position": 7, "version": "0003", "details": details}
    whole = {
        "at": "2026-07-02T00:00:00Z",
        "kind": "event",
        "stored_id": UUID,
        "handles": ["kim"],
        "identities": ["kim"],
    }
    account, record = read(LINE | whole | fields)
    assert account == Account(("kim",))
    assert (record.key, record.handles) == (STORED_ID + UUID, ("kim",))
    assert {name: getattr(record, name) for name in fields} == fields


def test_a_thread_cannot_pass_for_a_stored_id():
    [record] = read(LINE | {"thread": STORED_ID})
    assert not record.key.startswith(STORED_ID)


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"stored_id": UUID.upper()}, "stored_id"),
        ({"stored_id": UUID.replace("-", "")}, "stored_id"),
        ({"position": 2**31}, "position"),
        ({"version": "1\x00"}, "version"),
        ({"version": "\ud800"}, "version"),
        ({"kind": "event", "end": "2026-07-02T09:00:00+23:00"}, "end"),
        ({"details": {"end": "soon"}}, "details.end"),
        ({"details": {"status": "Canceled"}}, "details.status"),
        ({"details": {"end": "2026-02-30"}}, "details.end"),
        ({"details": {"end": "2026-W10-1"}}, "details.end"),
        ({"details": {"created": "2026-07-02T09:00:00"}}, "details.created"),
        ({"details": {"start_day": "Monday"}}, "details.start_day"),
        ({"details": {"attachments": "a.pdf"}}, "details.attachments"),
        ({"details": {"latitude": 91, "longitude": 0}}, "details.latitude"),
        ({"details": {"latitude": 50}}, "details"),
        ({"details": {"markup": [{"price": float("nan")}]}}, "details"),
        ({"details": {"other": json.loads("[" * 300 + "]" * 300)}}, "details"),
        ({"details": {"card": {"birthday": 4}}}, "details.card"),
        ({"details": {"edit": {"action": "remember", "statements": [{"value": "Leeds"}]}}}, "details.edit"),
        ({"details": {"edit": {"action": "remember", "statements": [STATEMENT | {"ends": "May"}]}}}, "details.edit"),
    ],
)
def test_a_value_that_later_stages_could_not_read_rejects_its_line(fields, named):
    refusal, record = read(LINE | fields, LINE)
    assert refusal.reason.startswith(f"`{named}") and isinstance(record, Record)


def test_other_logs_are_not_taken_for_it():
    assert not jsonl.recognises(as_file('{"time": "2026-03-01", "text": "Started"}\n'))


@quick
@given(
    st.dictionaries(
        st.sampled_from(list(jsonl._Line.model_fields)),
        st.recursive(st.none() | st.booleans() | st.floats() | st.text(), lambda inner: st.lists(inner), max_leaves=3),
    )
)
def test_any_values_give_a_record_or_a_rejection(fields):
    *_, item = read(LINE | fields)
    assert isinstance(item, Rejected) or item.at.utcoffset() is not None


def test_an_installed_connector_is_found(tmp_path):
    (tmp_path / "diary.py").write_text(
        "from connectors.contract import Skipped\n"
        "def recognises(file): return file.head.startswith(b'DIARY')\n"
        "def read(file, options): yield Skipped(file.place, 'seen by the diary')\n"
    )
    (tmp_path / "diary-1.dist-info").mkdir()
    (tmp_path / "diary-1.dist-info/METADATA").write_text("Name: diary\nVersion: 1\n")
    (tmp_path / "diary-1.dist-info/entry_points.txt").write_text("[hitherto.connectors]\ndiary = diary\n")
    (tmp_path / "export").write_text("DIARY")
    program = f"import sys; sys.path.append({str(tmp_path)!r}); from tests.connectors.reading import *; "
    program += "print(read_path(Path(sys.path[-1], 'export')))"
    assert b"seen by the diary" in subprocess.check_output([sys.executable, "-c", program], cwd=ROOT)
