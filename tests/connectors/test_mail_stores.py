"""Maildir and Apple Mail."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.formats.mail import WRITERS, pdf
from connectors.contract import Rejected, Skipped, Voice
from connectors.mail import eml, emlx
from tests.connectors.mails import WORDS, as_emlx, attached, mail, mailbox, multipart, write
from tests.connectors.reading import SAMPLES, only, public, quick, read_content, read_path, records, unfiled, zipped

DATA = "6B1F0C52-7A3E-4D19-9E44-2C8A5D7F0B13/Data/3/1"
UNIQUE = "1770022800.M1P1.host,S=120"


def outcome(items):
    [item] = items
    return item.reason if isinstance(item, Skipped | Rejected) else item.voice


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        (f"Maildir/cur/{UNIQUE}:2,S", Voice.OTHER),
        (f".maildir/new/{UNIQUE}", Voice.OTHER),
        (f"Maildir/cur/{UNIQUE}:2,Sdt", Voice.OTHER),
        (f"Maildir/.Sent/cur/{UNIQUE};2,S", Voice.OWNER),
        (f"Maildir/.Sent.2025/cur/{UNIQUE}!2,S", Voice.OWNER),
        (f"Maildir/.INBOX.Envoy&AOk-s/cur/{UNIQUE}:2,", Voice.OWNER),
        (f"account/[Gmail].Sent Mail/cur/{UNIQUE}:2,S", Voice.OWNER),
        (f"Maildir/.Friends.Kim/cur/{UNIQUE}:2,S", Voice.UNKNOWN),
        (f"account/Archive/cur/{UNIQUE}:2,S", Voice.UNKNOWN),
        ("Downloads/new/1.eml", Voice.UNKNOWN),
        ("home/tmp/1.eml", Voice.UNKNOWN),
        (f"Maildir/.Sent/cur/{UNIQUE}:2,DS", "a draft"),
        (f"Maildir/cur/{UNIQUE};2,STln", "in the trash"),
        (f"Maildir/.Trash.Old/cur/{UNIQUE}!2,S", "in the trash"),
        (f"Maildir/.Junk/new/{UNIQUE}", "spam"),
        (f"Maildir/.Sent/tmp/{UNIQUE}", "in a Maildir's tmp folder, so not yet delivered"),
    ],
)
def test_maildir(place, expected):
    assert outcome(read_content(eml, mail(), place)) == expected


def test_a_flag_outranks_labels():
    assert outcome(read_content(eml, mail(X_Gmail_Labels="Inbox"), f"Maildir/cur/{UNIQUE}:2,T")) == "in the trash"


@pytest.mark.parametrize(
    ("folder", "flags", "expected"),
    [
        ("INBOX.mbox", 1, Voice.OTHER),
        ("[Gmail].mbox/Sent Mail.mbox", 1, Voice.OWNER),
        ("Club.mbox", "damaged", Voice.UNKNOWN),
        ("Deleted Messages.mbox/Club.mbox", 0, "in the trash"),
        ("INBOX.mbox", 1 << 1, "in the trash"),
        ("Sent Messages.mbox", 1 << 6, "a draft"),
        ("INBOX.mbox", 1 << 24, "spam"),
        ("INBOX.mbox", 3 << 24, Voice.OTHER),
    ],
)
def test_apple_mail(folder, flags, expected):
    assert outcome(read_content(emlx, as_emlx(mail(), flags=flags), f"{folder}/{DATA}/Messages/1.emlx")) == expected


def test_an_emlx_is_dated_by_its_arrival_as_a_last_resort():
    [record] = read_content(emlx, as_emlx(mail(Date=None), **{"date-received": 1772445600}))
    assert record.at.isoformat() == "2026-03-02T10:00:00+00:00"


def test_an_emlx_with_other_line_ends_or_cut_short():
    content = as_emlx(mail(), flags=1)
    assert read_content(emlx, content.replace(b"\n", b"\r\n")) == read_content(emlx, content)
    assert outcome(read_content(emlx, content[: content.index(b"llo.")])) == "the mail is cut short"


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("disposition", ["attachment", "inline"])
def test_a_mail_has_one_key_in_every_container(disposition, packed, tmp_path):
    files = {"a.pdf": (pdf("Gate 12"), "application/pdf"), "b/c.txt": (b"I am a vet.", "text/plain")}
    whole = multipart(WORDS, *(attached(name, *file, disposition) for name, file in files.items()))
    partial = multipart(WORDS, *(attached(name, b"", kind, disposition) for name, (_, kind) in files.items()))
    export = {
        "INBOX.mbox/mbox": mailbox(whole),
        "INBOX.mbox/table_of_contents": b"\0\r\xba\xa0",
        "Inbox/news.eml": whole,
        f"Maildir/cur/{UNIQUE};2,S": whole,
        "Maildir/dovecot-uidlist": b"3 V1 N2\n",
        f"V10/INBOX.mbox/{DATA}/Attachments/2/2/a.pdf": files["a.pdf"][0],
        f"V10/INBOX.mbox/{DATA}/Attachments/2/3/b_c.txt": files["b/c.txt"][0],
        f"V10/INBOX.mbox/{DATA}/Messages/1.emlx": as_emlx(whole),
        f"V10/INBOX.mbox/{DATA}/Messages/2.partial.emlx": as_emlx(partial),
        f"V10/INBOX.mbox/{DATA}/Messages/3.partial.emlx": as_emlx(partial),
    }
    items = read_path(write(tmp_path, {"mail.zip": zipped(export)} if packed else export))
    *complete, bare = unfiled(items)
    assert complete == [complete[0]] * 5 and len(only(Skipped, items)) == 4
    assert complete[0].quoted == "a.pdf:\nGate 12\n\nb/c.txt:\nI am a vet."
    assert (bare.key, bare.text, bare.quoted) == (complete[0].key, "Look.", "")
    assert bare.version < complete[0].version


def test_a_detached_attachment_is_not_read_as_the_owners_file(tmp_path):
    calendar = (SAMPLES / "calendar/robin@example.com.ics").read_bytes()
    write(tmp_path, {"Attachments/7/2/a.ics": calendar})
    assert records(read_path(tmp_path))
    write(tmp_path, {"Messages/7.partial.emlx": as_emlx(mail())})
    assert [record.source for record in records(read_path(tmp_path))] == ["mail"]


def test_the_reported_partial_emlx():
    [record] = read_path(Path(__file__).parent / "reports/07-apple.partial.emlx")
    assert (record.text, record.quoted, record.details["attachments"]) == ("Invoice attached.", "", ["a.pdf"])


@quick
@given(st.integers(0, 500), st.integers(0, 40), st.binary(max_size=8))
def test_damage_to_an_emlx_never_raises(start, length, filler):
    content = as_emlx(mail(), flags=1)
    assert len(read_content(emlx, content[:start] + filler + content[start + length :])) == 1


def test_public_emlx_samples():
    items = read_path(public("mail/emlx"))
    assert len(records(items)) == len(items) == 8
    assert not any("plist" in record.text + record.quoted + record.signature for record in items)


@pytest.mark.parametrize("name", WRITERS)
def test_synthetic_exports_read_whole(name, tmp_path):
    WRITERS[name](tmp_path, 40)
    items = read_path(tmp_path)
    assert len({record.key for record in records(items)}) == 40 and not only(Skipped | Rejected, items)
