import io
import traceback
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from connectors.contract import ExportFile, Options, Voice
from connectors.live.contract import CursorExpired, Link, NeedsPerson, Quota, Unavailable, Wait
from connectors.live.google import gmail
from connectors.mail import mbox
from tests.conftest import NOW
from tests.live.fake_gmail import FakeGmail
from tests.live.fake_google import error
from tests.live.google_sessions import Mirror, mail

SEPARATOR = b"From 1@xxx Mon Aug 03 08:00:00 +0000 2026\r\n"


@pytest.fixture
def fake():
    with FakeGmail() as server:
        yield server


@pytest.fixture
def mirror(fake):
    return Mirror(gmail, fake.answers)


def takeout(mail_id, labels, raw):
    return SEPARATOR + f"X-GM-THRID: {int(mail_id, 16)}\r\nX-Gmail-Labels: {labels}\r\n".encode() + raw


def test_lists_newest_first_through_empty_pages(fake, mirror):
    fake.page_size, fake.empty_pages = 2, True
    ids = [fake.add(mail(f"m{number}")) for number in range(5)]
    for label in ("SPAM", "TRASH", "DRAFT"):
        fake.add(mail(label), [label])
    assert mirror.sync() == ["m0", "m1", "m2", "m3", "m4"]
    assert [mail_id for mail_id in mirror.items if mail_id in ids][-1] == ids[0]


def test_changes_during_the_listing_are_not_missed(fake, mirror):
    fake.page_size = 1
    fake.add(mail("old"))
    listed = fake.add(mail("listed"))
    with mirror.session() as session:
        cursor = session.changes("mail", None).cursor
        new = fake.add(mail("new"))
        fake.delete(listed)
        cursor = session.changes("mail", cursor).cursor
        first = session.changes("mail", cursor)
        assert first == session.changes("mail", cursor)
        assert first.cursor["since"] == cursor["since"]
        assert [entry.id for entry in first.entries] == [new]
        assert session.changes("mail", first.cursor).removed == [listed]


@pytest.mark.parametrize(("bare", "page_size"), [(False, 500), (True, 1)])
def test_follows_the_history(fake, mirror, bare, page_size):
    fake.bare_history, fake.page_size = bare, page_size
    read, trashed, deleted, back = (fake.add(mail(name)) for name in ("read", "trashed", "deleted", "back"))
    rescued = fake.add(mail("rescued"), ["SPAM"])
    mirror.sync()
    fake.relabel(read, add=["STARRED"], remove=["INBOX"])
    fake.trash(trashed)
    fake.delete(deleted)
    fake.trash(back)
    fake.untrash(back)
    fake.relabel(rescued, remove=["SPAM"])
    fake.add(mail("draft"), ["DRAFT"])
    fake.delete(fake.add(mail("fleeting")))
    fake.add(mail("new"))
    assert mirror.sync() == ["back", "new", "read", "rescued"]
    assert fake.fetches[read] == fake.fetches[trashed] == 1
    mirror.spent.clear()
    mirror.sync()
    assert mirror.spent == [2]


@pytest.mark.parametrize(
    ("labels", "exported", "raw", "voice"),
    [
        (["SENT", "INBOX"], "Inbox,Sent", mail("sent", "me@example.com"), Voice.OWNER),
        ([], "Archived", mail("archived", "me@example.com"), Voice.OTHER),
        (["INBOX"], "Inbox", mail("forged", "me@example.com", "X-Gmail-Labels: Sent\r\n"), Voice.OTHER),
        (["INBOX"], "Inbox", b"From: ana@example.org\nSubject: undated\n\nHello\n", Voice.OTHER),
        (["CHAT"], "Chat", b"From: ana@example.org\r\n\r\nHello\r\n", Voice.UNKNOWN),
    ],
)
def test_gives_the_record_that_takeout_gives(fake, mirror, labels, exported, raw, voice):
    mail_id = fake.add(raw, labels, at=datetime(2026, 8, 3, 8, tzinfo=UTC))
    mirror.sync()
    file = ExportFile("All mail.mbox", lambda: io.BytesIO(takeout(mail_id, exported, raw)))
    (record,) = mbox.read(file, Options(UTC, NOW))
    assert mirror.records == [replace(record, filed_under=tuple(exported.split(",")))]
    assert mirror.records[0].voice is voice


def test_labels_are_named_at_one_request_a_session_and_followed(fake, mirror):
    doctors = fake.label("Health/Ärzte")
    fake.add(mail("first"), [doctors, "CATEGORY_UPDATES"])
    fake.add(mail("second"), [doctors, "Label_deleted"])
    later = fake.add(mail("later"))
    mirror.sync()
    assert mirror.spent == [1, 5, 180, 1]
    fake.relabel(later, add=[fake.label("Trash")])
    mirror.sync()
    assert {record.title: record.filed_under for record in mirror.records} == {
        "first": ("Category Updates", "Health/Ärzte"),
        "second": ("Health/Ärzte",),
        "later": ("Inbox", "Trash"),
    }


def test_no_mail_comes_without_its_labels_and_a_full_quota_wastes_no_batch(fake, mirror):
    def spend(units):
        if units == 1:
            raise Wait(60)

    mail_id = fake.add(mail("one"), [fake.label("Health")])
    fake.broken.add("labels")
    with gmail.open_session(Link(mirror.settings, Options(UTC, NOW), spend)) as session:
        with pytest.raises(Unavailable):
            next(session.fetch("mail", [mail_id]))
        fake.broken.clear()
        assert [item.filed_under for got in session.fetch("mail", [mail_id]) for item in got.items] == [("Health",)]


def test_stale_cursors_expire(fake, mirror):
    mirror.sync()
    fake.expire_history()
    with pytest.raises(CursorExpired):
        mirror.sync()
    with mirror.session() as session, pytest.raises(CursorExpired):
        session.changes("mail", {"since": "1", "listing": True, "page": "stale"})


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ("403", Wait),
        ("429", Wait),
        ("500", Unavailable),
        ("drop", Unavailable),
        ("portal", Unavailable),
        ((200, {}, {}), Unavailable),
        ((302, {}, {"Location": "/elsewhere"}), Unavailable),
        ("400", NeedsPerson),
        (error(403, "domainPolicy"), NeedsPerson),
        (error(403, "dailyLimitExceeded"), NeedsPerson),
        (error(403, "insufficientPermissions"), NeedsPerson),
    ],
)
def test_faults_become_errors_that_quote_nothing(fake, mirror, fault, expected):
    mail_id = fake.add(mail("one"))
    with mirror.session() as session:
        listing = {"since": "1", "listing": True}
        for call in (lambda: session.changes("mail", listing), lambda: list(session.fetch("mail", [mail_id]))):
            fake.fail_next(fault)
            with pytest.raises(expected) as raised:
                call()
            assert "private@" not in "".join(traceback.format_exception(raised.value))
    assert mirror.sync() == ["one"]


def test_waits_as_long_as_gmail_says(fake, mirror):
    later = datetime.now(UTC) + timedelta(hours=3)
    fake.fail_next("429", retry_after=17)
    fake.fail_next(error(429, "rateLimitExceeded", f"User-rate limit exceeded.  Retry after {later:%FT%T}.000Z"))
    for seconds in (17, 3 * 3600):
        with pytest.raises(Wait) as raised:
            mirror.sync()
        assert raised.value.seconds == pytest.approx(seconds, rel=0.05)


def test_parts_of_a_batch_fail_alone(fake, mirror):
    good, broken, deleted, throttled = ids = [fake.add(mail(name)) for name in "abcd"]
    fake.broken.add(broken)
    fake.delete(deleted)
    fake.fail_part("429", retry_after=3)
    found = {}
    with mirror.session() as session, pytest.raises(Wait) as raised:
        for fetched in session.fetch("mail", ids):
            found[fetched.id] = len(list(fetched.items)), fetched.failed
    assert found == {good: (1, False), broken: (0, True), deleted: (0, False)}
    assert (raised.value.seconds, mirror.spent, fake.fetches[throttled]) == (3, [240], 0)


def test_fetches_singly_where_there_are_no_batches(fake, mirror):
    ids = [fake.add(mail(name)) for name in "ab"]
    fake.fail_next(error(404, "notFound"))
    with mirror.session() as session:
        assert [len(list(fetched.items)) for fetched in session.fetch("mail", [*ids, "unknown"])] == [1, 1, 0]


def test_refreshes_a_token_once_and_keeps_it(fake, mirror):
    fake.add(mail("one"))
    fake.expire_access_tokens()
    mirror.sync()
    mirror.sync()
    assert fake.refreshes == 2
    fake.add(mail("two"))
    fake.fail_part("401")
    assert mirror.sync() == ["one", "two"]
    fake.fail_next("401")
    fake.fail_next("401")
    with pytest.raises(NeedsPerson, match="sign in again"):
        mirror.sync()


def test_an_outage_of_the_sign_in_service_is_not_a_revoked_token(fake, mirror):
    fake.revoke()
    for fake.token_status, expected in ((502, Unavailable), (429, Wait), (200, NeedsPerson)):
        with pytest.raises(expected) as raised:
            mirror.sync()
    assert "sign in again" in str(raised.value)


def test_the_quota_can_be_changed_and_a_batch_fits_it(fake):
    mirror = Mirror(gmail, fake.answers | {"quota_units": "25", "fetch_units": "10", "quota_seconds": "0.5"})
    for name in "abc":
        fake.add(mail(name))
    mirror.sync()
    assert (gmail.quota(mirror.settings), mirror.spent) == (Quota(25, 0.5, 10), [1, 5, 20, 10])
    assert gmail.quota({"limits": {}}) == Quota(6000, 60, 60)
