"""IMAP servers that are not Dovecot."""

import traceback
from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from connectors.contract import Skipped, Voice
from connectors.live.contract import Link, NeedsPerson, Unavailable, Wait
from connectors.live.imap import mail as imap
from connectors.live.imap.connection import check_security
from connectors.live.imap.ranges import pack, unpack
from tests.live.direct import OPTIONS, Answers
from tests.live.fake_imap import HANG_UP, scripted_imap

MAIL = "From: ada@example.com\r\nSubject: Hello\r\n\r\nWe meet at noon.\r\n"
IDS = ["7:1", "7:2", "7:3"]


def ok(*lines):
    return "".join(f"* {line}\r\n" for line in lines) + "$ OK done"


def fetched(parts_by_uid):
    return ok(*(f"{uid} FETCH (UID {uid} {parts})" for uid, parts in parts_by_uid.items()))


BODY = f"BODY[] {{{len(MAIL)}}}\r\n{MAIL}"
OUTLINE = 'FLAGS () INTERNALDATE "03-Aug-2026 09:00:00 +0200" RFC822.SIZE 60'
PLAIN_SERVER = {
    "CAPABILITY": ok("CAPABILITY IMAP4rev1"),
    "LOGIN": ok(),
    "LOGOUT": ok("BYE"),
    "LIST": ok('LIST () "/" INBOX'),
    "EXAMINE": ok("3 EXISTS", "OK [UIDVALIDITY 7] ok", "OK [UIDNEXT 4] ok"),
    "UID SEARCH": ok("SEARCH 1 2 3"),
    "UID FETCH": fetched(dict.fromkeys((1, 2, 3), OUTLINE)),
    r"UID FETCH \S+ \(BODY.PEEK": fetched(dict.fromkeys((1, 2, 3), BODY)),
}


@pytest.fixture
def server():
    with scripted_imap(PLAIN_SERVER) as server:
        yield server


def sign_in(server, **changed):
    answers = {"host": "127.0.0.1", "port": str(server.server_address[1]), "security": "none"}
    return imap.sign_in(Answers(**answers | {"username": "ada", "password": "hunter2"} | changed))


def session_with(server, options=OPTIONS):
    return imap.open_session(Link(sign_in(server).settings, options))


def test_gmail_is_read_once_through_all_mail(server):
    folders = {"INBOX": "", "Trips": "", "[Gmail]/Alle": r"\All", "[Gmail]/Gesendet": r"\Sent"}
    labels = {1: r'"\\Sent" "\\Inbox"', 2: 'Gesendet 2026 "Health/&AMQ-rzte &- Co"', 3: r"\Draft"}
    server.script |= {
        "CAPABILITY": ok("CAPABILITY IMAP4rev1 X-GM-EXT-1"),
        "LIST": ok(*(f'LIST ({marks}) "/" "{name}"' for name, marks in folders.items())),
        ".*X-GM-LABELS": fetched({uid: f"{OUTLINE} X-GM-LABELS ({names})" for uid, names in labels.items()}),
    }
    with session_with(server) as session:
        assert session.scopes() == ["[Gmail]/Alle"]
        sent, received, draft = (item for got in session.fetch("[Gmail]/Alle", IDS) for item in got.items)
    assert (sent.voice, received.voice, type(draft)) == (Voice.OWNER, Voice.OTHER, Skipped)
    assert sent.filed_under == ("Sent", "Inbox", "[Gmail]/Alle")
    assert received.filed_under == ("Gesendet", "2026", "Health/Ärzte & Co", "[Gmail]/Alle")
    assert sent.at.isoformat() == "2026-08-03T09:00:00+02:00"
    assert imap.quota(sign_in(server).settings).units == 2_000_000


def test_folders_are_named_with_slashes_whatever_the_server_uses(server):
    server.script["LIST"] = ok('LIST () "." "INBOX.&AMQ-rzte.2026"')
    with session_with(server) as session:
        filings = {item.filed_under for got in session.fetch(*session.scopes(), IDS) for item in got.items}
    assert filings == {("INBOX/Ärzte/2026",)}


def test_without_condstore_flags_are_checked_hourly(server):
    with session_with(server) as session:
        cursor = session.changes("INBOX", None).cursor
        server.script["UID SEARCH"] = ok("SEARCH 1 3")
        assert session.changes("INBOX", cursor).removed == []
    with session_with(server, replace(OPTIONS, now=OPTIONS.now + timedelta(hours=1))) as session:
        assert session.changes("INBOX", cursor).removed == ["7:2"]


def test_one_unreadable_mail_costs_only_itself(server):
    server.script[r"UID FETCH \S*2\S* \(BODY"] = "$ NO Some messages could not be FETCHed"
    with session_with(server) as session:
        assert [got.failed for got in session.fetch("INBOX", IDS)] == [False, True, False]


def test_a_folder_that_is_not_ours_holds_nothing_up(server):
    server.script["EXAMINE"] = "$ NO [NOPERM] Permission denied"
    with session_with(server) as session:
        assert session.changes("INBOX", None).entries == ()


@pytest.mark.parametrize(
    ("command", "answer", "expected"),
    [
        ("LOGIN", "$ NO [AUTHENTICATIONFAILED] hunter2 is wrong", NeedsPerson),
        ("LOGIN", "$ NO [UNAVAILABLE] hunter2", Unavailable),
        ("LOGIN", "$ NO [ALERT] Too many simultaneous connections", Wait),
        ("LOGIN", HANG_UP, Unavailable),
        ("LIST", ok(), Unavailable),
        ("EXAMINE", "$ NO hunter2", Unavailable),
        ("EXAMINE", ok("3 EXISTS"), Unavailable),
        ("UID SEARCH", "$ NO hunter2", Unavailable),
        ("UID SEARCH", HANG_UP, Unavailable),
        (".*BODY", HANG_UP, Unavailable),
        (".*BODY", ok("1 FETCH (UID 1 hunter2)"), Unavailable),
        (".*BODY", "* BYE [OVERQUOTA] Account exceeded command or bandwidth limits\r\n$ NO", Wait),
    ],
)
def test_failures_quote_nothing(server, command, answer, expected):
    server.script[command] = answer
    with pytest.raises(expected) as caught, session_with(server) as session:
        session.changes("INBOX", None)
        list(session.fetch("INBOX", IDS))
    assert "hunter2" not in "".join(traceback.format_exception(caught.value, limit=0))


def test_no_password_is_sent_when_starttls_is_missing(server):
    with pytest.raises(NeedsPerson, match="STARTTLS"):
        sign_in(server, security="starttls")
    assert set(server.commands) == {"CAPABILITY"}


@pytest.mark.parametrize("changed", [{"port": "imap"}, {"port": "70000"}, {"security": "ssl"}, {"username": " "}])
def test_bad_answers(server, changed):
    with pytest.raises(NeedsPerson):
        sign_in(server, **changed)


@pytest.mark.parametrize("host", ["mail.invalid", "localhost.invalid", "192.0.2.1"])
def test_plain_text_is_for_this_machine_only(host):
    with pytest.raises(NeedsPerson, match="without TLS"):
        check_security(host, "none")


@given(st.sets(st.integers(1, 40)))
def test_ranges_hold_exactly_their_uids(uids):
    assert unpack(pack(uids)) == uids
