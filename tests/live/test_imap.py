"""IMAP against a real Dovecot."""

import logging
import uuid
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from imapclient import DELETED, DRAFT, IMAPClient

from connectors.contract import Rejected, Voice
from connectors.live.contract import CursorExpired, Link, NeedsPerson, Unavailable
from connectors.live.imap import download, listing
from connectors.live.imap import mail as imap
from connectors.mail.filing import Filing
from connectors.mail.folders import Role
from connectors.mail.message import read_mail
from tests.live.direct import OPTIONS, Answers
from tests.live.dovecot import PASSWORD, running_dovecot


def letter(subject, text="We meet at noon."):
    headers = f"From: Ada <ada@example.com>\nTo: bo@example.com\nMessage-ID: <{subject}@example.com>\n"
    return f"{headers}Date: Mon, 3 Aug 2026 09:00:00 +0000\nSubject: {subject}\n\n{text}\nSee you.\n".encode()


class Mailbox:
    """An account, and the mail program of its owner."""

    def __init__(self, server):
        self.server, username = server, f"{uuid.uuid4().hex}@example.com"
        self.answers = {"host": "127.0.0.1", "port": str(server.port), "security": "none"}
        self.answers |= {"username": username, "password": PASSWORD}
        self.program = IMAPClient("127.0.0.1", server.port, ssl=False, timeout=30)
        self.program.plain_login(username, PASSWORD)

    def sign_in(self, **changed):
        return imap.sign_in(Answers(**self.answers | changed))

    def session(self, **changed):
        return imap.open_session(Link(self.sign_in(**changed).settings, OPTIONS))

    def put(self, folder, *subjects, **how):
        if not self.program.folder_exists(folder):
            self.program.create_folder(folder)
        for subject in subjects:
            self.program.append(folder, letter(subject), **how)

    def opened(self, folder="INBOX"):
        self.program.select_folder(folder)
        return self.program


@pytest.fixture(scope="module")
def dovecot(tmp_path_factory):
    with running_dovecot(tmp_path_factory.mktemp("dovecot")) as server:
        yield server


@pytest.fixture
def box(dovecot):
    mailbox = Mailbox(dovecot)
    yield mailbox
    mailbox.program.logout()


def ids(page):
    return [entry.id for entry in page.entries]


def uids(entry_ids):
    return [int(entry.partition(":")[2]) for entry in entry_ids]


def contents(session, scope):
    return [item for got in session.fetch(scope, ids(session.changes(scope, None))) for item in got.items]


def test_folders_say_whose_mail_it_is(box):
    left_out = ("Rubbish", "Rubbish/Old", "Junk", "Entwürfe", "Everything", "Team/Sent", "Private", "Private/Deep")
    for folder in ("INBOX", "Out", "Out/2020", "Éléments envoyés", "Trips/Ski", *left_out):
        box.put(folder, "hello")
    with box.session(skip="Private") as session:
        voices = {scope: contents(session, scope)[0].voice for scope in session.scopes()}
    sent = dict.fromkeys(("Out", "Out/2020", "Éléments envoyés"), Voice.OWNER)
    assert voices == {**sent, "INBOX": Voice.OTHER, "Trips/Ski": Voice.UNKNOWN}
    assert list(voices)[3] == "INBOX"


def test_mail_is_the_exported_record_and_stays_unread_and_unlogged(box, caplog):
    arrived = datetime(2026, 8, 3, 9, 5, tzinfo=UTC)
    box.put("INBOX", "hello", msg_time=arrived)
    with caplog.at_level(logging.DEBUG), box.session() as session:
        assert session.changes("INBOX", None).entries[0].at == arrived.timestamp()
        filing = Filing(Role.RECEIVED, names=("INBOX",))
        assert contents(session, "INBOX") == list(read_mail(letter("hello"), "", filing, OPTIONS))
    assert "noon" not in caplog.text
    assert box.opened().get_flags([1]) == {1: (rb"\Recent",)}


def test_arrivals_expunges_and_flags(box):
    box.put("INBOX", "one", "two", "three", "four")
    box.put("INBOX", "unsent", flags=[DRAFT])
    with box.session() as session:
        first = session.changes("INBOX", None)
        assert uids(ids(first)) == [4, 3, 2, 1]
        box.opened().delete_messages([2])
        box.program.expunge()
        box.put("INBOX", "six")
        second = session.changes("INBOX", first.cursor)
        assert (uids(ids(second)), uids(second.removed), second.cursor["known"]) == ([6], [2], "1,3:4,6")
        assert session.changes("INBOX", first.cursor) == second

        box.program.delete_messages([3])
        expunged, flagged = session.fetch("INBOX", [ids(first)[2], ids(first)[1]])
        assert (expunged.items, expunged.failed, flagged.items, flagged.failed) == ((), False, (), True)
        third = session.changes("INBOX", second.cursor)
        assert (ids(third), uids(third.removed)) == ([], [3])
        box.program.remove_flags([3], [DELETED])
        assert uids(ids(session.changes("INBOX", third.cursor))) == [3]


def test_a_quiet_folder_costs_one_command(box, monkeypatch):
    box.put("INBOX", "one")
    with box.session() as session:
        cursor = session.changes("INBOX", None).cursor
    with box.session() as session:
        session.scopes()
        sent, send = [], session._client._imap.send
        monkeypatch.setattr(session._client._imap, "send", lambda line: (sent.append(line.split()[1]), send(line)))
        page = session.changes("INBOX", cursor)
        assert (sent, page.cursor, page.entries, page.removed) == ([b"EXAMINE"], cursor, [], [])


def test_a_listing_in_pages_follows_changes_meanwhile(box, monkeypatch):
    monkeypatch.setattr(listing, "PAGE_SIZE", 2)
    monkeypatch.setattr(listing, "SEARCH_SIZE", 2)
    box.put("INBOX", *"abcde")
    with box.session() as session:
        pages = [session.changes("INBOX", None)]
        box.opened().delete_messages([2, 5])
        box.put("INBOX", "f")
        while pages[-1].more:
            pages.append(session.changes("INBOX", pages[-1].cursor))
    assert [(uids(ids(page)), uids(page.removed)) for page in pages] == [([5, 4], []), ([6, 3], [5]), ([1], [])]


def test_a_renumbered_folder_is_listed_again_and_old_ids_fetch_nothing(box):
    box.put("Trips", "old")
    with box.session() as session:
        before = session.changes("Trips", None)
    box.program.delete_folder("Trips")
    with box.session() as session:
        assert session.changes("Trips", before.cursor).removed == ()
    box.put("Trips", "new")
    with box.session() as session:
        with pytest.raises(CursorExpired):
            session.changes("Trips", before.cursor)
        assert [got.failed for got in session.fetch("Trips", ids(before))] == [True]
        assert ids(session.changes("Trips", None)) != ids(before)


def test_oversize_mail_is_not_downloaded(box, monkeypatch):
    monkeypatch.setattr(download, "MAX_MAIL_BYTES", 5000)
    monkeypatch.setattr(download, "GROUP_BYTES", 200)
    box.put("INBOX", "one", "two")
    box.program.append("INBOX", letter("large", "many words\n" * 1000))
    spent = []
    link = replace(Link(box.sign_in().settings, OPTIONS), spend=spent.append)
    with imap.open_session(link) as session:
        large, *small = contents(session, "INBOX")
    assert isinstance(large, Rejected)
    assert ([record.title for record in small], spent) == (["two", "one"], [1, 1])


@pytest.mark.parametrize("security", ["tls", "starttls"])
def test_tls_is_verified(box, security):
    over_tls = {"security": security, "port": str(box.server.tls_port if security == "tls" else box.server.port)}
    with box.session(**over_tls, ca_file=box.server.certificate) as session:
        assert session.changes("INBOX", None).entries == []
    with pytest.raises(Unavailable, match="certificate"):
        box.sign_in(**over_tls)


def test_signing_in(box):
    signed_in, address = box.sign_in(), box.answers["username"]
    assert (signed_in.label, signed_in.owner_names) == (f"{address}/127.0.0.1", (address,))
    assert imap.quota(signed_in.settings) is None
    with pytest.raises(NeedsPerson, match="sign in again"):
        box.sign_in(password="wrong")


def test_mail_follows_its_moves_through_the_engine(box, memory):
    def titles():
        assert [source.state for source in memory.sync(wait=0)] == ["ok"]
        return sorted(record.title for record in memory.records())

    box.put("INBOX", "filed", "binned", "kept")
    box.put("Trips")
    box.put("Rubbish")
    memory.connect("imap", **box.answers)
    assert titles() == ["binned", "filed", "kept"]
    box.opened().move([1], "Trips")
    box.program.move([2], "Rubbish")
    assert titles() == ["filed", "kept"]
    box.opened("Rubbish").move([1], "INBOX")
    assert titles() == ["binned", "filed", "kept"]
