"""Google's accounts through the whole pipeline."""

from datetime import timedelta

from pipeline import Memory
from tests.conftest import NOW
from tests.live.fake_gmail import FakeGmail
from tests.live.fake_google_calendar import FakeGoogleCalendar
from tests.live.google_sessions import mail
from tests.live.test_gmail import takeout
from tests.live.test_google_calendar import TAKEOUT, cancel, hour


def titles(memory):
    return sorted(record.title for record in memory.records())


def test_gmail_joins_takeout_and_outlasts_faults(memory, tmp_path):
    with FakeGmail() as fake:
        both, trashed, deleted = (fake.add(mail(name)) for name in ("both", "trashed", "deleted"))
        (tmp_path / "All mail.mbox").write_bytes(takeout(both, "Inbox", mail("both")))
        assert memory.ingest(tmp_path / "All mail.mbox").stored == 1
        memory.connect("gmail", **fake.answers)
        for fault in ("429", "403", "500", "drop", "hang up", "part"):
            fake.fail_next(fault)
        memory.sync(wait=5)
        assert titles(memory) == ["both", "deleted", "trashed"]

        fake.trash(trashed)
        memory.sync(wait=5)
        assert titles(memory) == ["both", "deleted"]

        fake.untrash(trashed)
        fake.delete(deleted)
        fake.expire_history()
        memory.sync(wait=5)
        assert titles(memory) == ["both", "trashed"]
        assert fake.fetches[both] == 1

        fake.revoke()
        (source,) = memory.sync(wait=0)
        assert source.state == "needs you" and "sign in again" in source.error


def test_a_live_calendar_overrules_its_export(memory, tmp_path):
    (tmp_path / "me.ics").write_text(TAKEOUT, encoding="utf-8")
    memory.ingest(tmp_path / "me.ics")
    with FakeGoogleCalendar() as fake:
        fake.put("trip", summary="Porto", start={"date": "2026-10-01"}, end={"date": "2026-10-04"})
        fake.put("choir", summary="Choir", recurrence=["RRULE:FREQ=WEEKLY;COUNT=2"], **hour("2026-10-20"))
        memory.connect("google-calendar", **fake.answers)
        memory.sync(wait=5)
        assert titles(memory) == ["Choir", "Choir", "Lunch; then, coffee", "Porto"]

        cancel(fake, "choir", "2026-10-20T19:00:00+02:00")
        Memory(memory.user.name, now=NOW + timedelta(hours=1)).sync(wait=5)
        assert titles(memory) == ["Choir", "Lunch; then, coffee", "Porto"]


def test_an_excluded_label_keeps_mail_out_whenever_it_is_given(memory):
    memory.exclude(label="arzte")
    with FakeGmail() as fake:
        doctors = fake.label("Health/Ärzte")
        fake.add(mail("early"), ["INBOX", doctors])
        late = fake.add(mail("late"))
        fake.add(mail("kept"), [fake.label("Health")])
        memory.connect("gmail", **fake.answers)
        memory.sync(wait=5)
        assert titles(memory) == ["kept", "late"]

        fake.relabel(late, add=[doctors])
        memory.sync(wait=5)
        assert titles(memory) == ["kept"]
