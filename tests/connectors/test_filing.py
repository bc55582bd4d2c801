"""The labels and folders that a record is filed under."""

import gzip
from dataclasses import replace
from pathlib import Path

import pytest

from connectors.calendar import ics
from connectors.contract import Kind
from connectors.mail import eml, emlx, mbox
from pipeline.ingest.rows import fingerprint
from tests.connectors.mails import RECEIVED, WORDS, as_emlx, mail, mailbox, multipart, write
from tests.connectors.reading import read_content, read_path, records, tarred, zipped
from tests.connectors.test_mail_chats import talk
from tests.connectors.test_mail_invitations import START, calendar

APPLE = "0A1B2C3D-0000-4000-8000-0123456789AB/Data/3/Messages/1.emlx"
LINE = b'{"at": "2026-03-01", "text": "Hello"}\n'


def filings(items):
    return [record.filed_under for record in records(items)]


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Inbox,Category Updates,Health/Dr Rao", ("Inbox", "Category Updates", "Health/Dr Rao")),
        ('"Bills, paid", "The ""big"" move",,Inbox', ("Bills, paid", 'The "big" move', "Inbox")),
        ("=?UTF-8?Q?Archiviert,=C3=84rzte/Z=C3=A4hne?=", ("Archiviert", "Ärzte/Zähne")),
        ("Inbox,Very\n private", ("Inbox", "Very private")),
    ],
)
def test_takeouts_labels(header, expected):
    assert filings(read_content(eml, mail(X_Gmail_Labels=header))) == [expected]


def test_a_sender_cannot_label_a_mail():
    assert filings(read_content(eml, mail(Received=RECEIVED, X_Gmail_Labels="Health"))) == [()]


@pytest.mark.parametrize(
    ("connector", "place", "expected"),
    [
        (mbox, "/disk/Local Folders/Health.sbd/Doctors.sbd/Dr. Rao", ("Health/Doctors/Dr. Rao",)),
        (mbox, "/disk/INBOX.sbd/&AMQ-rzte &- Co", ("INBOX/Ärzte & Co",)),
        (mbox, "/disk/R&D-2026.mbox.gz", ("R&D-2026",)),
        (mbox, "/disk/Health.mbox/2026.mbox/mbox", ("Health/2026",)),
        (emlx, f"/disk/V10/Health.mbox/2026.mbox/{APPLE}", ("Health/2026",)),
        (eml, "/disk/Maildir/.Health.&AMQ-rzte/cur/1.host:2,S", ("Health/Ärzte", "Health.Ärzte")),
        (eml, "/disk/Health/new/1.host", ("Health",)),
        (eml, "/disk/Health.sbd/Doctors/cur/1.eml", ("Health/Doctors",)),
        (eml, "/disk/Downloads/1.eml", ()),
        (eml, "/disk/new/1.eml", ()),
    ],
)
def test_mail_programs_folders(connector, place, expected):
    content = {mbox: mailbox, emlx: as_emlx, eml: bytes}[connector](mail())
    assert filings(read_content(connector, content, place)) == [expected]


def test_what_comes_out_of_a_mail_is_filed_with_it():
    invitation = multipart(WORDS, f"Content-Type: text/calendar\n\n{calendar(START)}", X_Gmail_Labels="Health")
    found = records(read_content(mbox, mailbox(invitation), "All mail.mbox"))
    assert [record.kind for record in found] == [Kind.MAIL, Kind.EVENT]
    assert filings(found) == [("Health", "All mail")] * 2
    assert filings(talk(X_Gmail_Labels="Chat,Old")) == [("Chat", "Old", "export")] * 2


def test_a_calendars_name():
    named = calendar(START).replace("METHOD:REQUEST", "X-WR-CALNAME:Therapy\\, weekly")
    assert filings(read_content(ics, named)) == [("Therapy, weekly",)]
    assert filings(read_content(ics, calendar(START))) == [()]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("Private/v1.2 log.jsonl", LINE, ("root/Private/v1.2 log",)),
        ("Private/log.jsonl.gz", gzip.compress(LINE), ("root/Private/log",)),
        ("a.zip", zipped({"b.tar": tarred({"c/d.jsonl": LINE})}), ("root/a.zip/b.tar/c/d", "root/a/b/c/d")),
        ("Health.sbd/Dr. Rao", mailbox(mail()), ("Health/Dr. Rao", "root/Health.sbd/Dr. Rao")),
    ],
    ids=["folder", "compressed", "archives", "mail"],
)
def test_the_path_begins_at_what_was_imported(tmp_path, name, content, expected):
    assert filings(read_path(write(tmp_path / "root", {name: content}))) == [expected]


def test_the_root_is_named_however_it_is_given(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path / "root", {"inner/log.jsonl": LINE}) / "inner")
    for given, expected in (("log.jsonl", "log"), (".", "inner/log"), ("..", "root/inner/log")):
        assert filings(read_path(Path(given))) == [(expected,)]


def test_filing_makes_no_other_record():
    one, other = (read_content(mbox, mailbox(mail(X_Gmail_Labels=name)), name)[0] for name in ("Health", "Work"))
    assert one.filed_under != other.filed_under
    assert replace(one, filed_under=other.filed_under) == other
    assert fingerprint(one) == fingerprint(other)
