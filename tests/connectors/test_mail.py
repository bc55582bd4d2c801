"""Mailboxes and single mails as records."""

import io
import lzma
import re
from base64 import b64encode
from codecs import BOM_UTF8
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.contract import ExportFile, Options, Party, Record, Rejected, Skipped, Voice
from connectors.mail import eml, mbox
from tests.connectors.mails import RECEIVED, mail, mailbox, multipart
from tests.connectors.reading import as_file, read_path

ROOT = Path(__file__).parents[2]
TAKEOUT = (ROOT / "samples/mail/takeout.mbox").read_bytes()
REPLY = (ROOT / "samples/mail/reply.eml").read_bytes()
REPORTS = Path(__file__).parent / "reports"
PUBLIC = ROOT.parent / "shared/data"
OPTIONS = Options(timezone=ZoneInfo("Asia/Tokyo"), now=datetime(2026, 10, 1, tzinfo=UTC))

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
needs_public_data = pytest.mark.skipif(not PUBLIC.is_dir(), reason="the public mail is not in ../shared")


def read(connector, content, place="export", options=OPTIONS):
    return list(connector.read(ExportFile(place, lambda: io.BytesIO(content)), options))


def one(content, place="mail.eml"):
    (item,) = read(eml, content, place)
    return item


def test_takeout_sample():
    received, sent, booking = read(mbox, TAKEOUT)
    assert (received.source, received.external_id) == ("mail", "news-1@example.org")
    assert received.author == Party("Sam Example", "sam@example.org")
    assert received.participants == (Party("Robin Example", "robin@example.com"),)
    assert received.text.endswith("April?\n\nFrom Monday I work at the library.")
    assert received.signature == "--\nSam Example, librarian"
    assert (received.voice, received.version) == (Voice.OTHER, "received")
    assert (sent.voice, sent.version) == (Voice.OWNER, "sent")
    assert sent.at == datetime(2026, 3, 2, 10, 30, tzinfo=UTC)
    assert sent.text == "Congratulations! I'm weighing Turkey against Thailand."
    assert sent.thread == received.thread == sent.details["in_reply_to"]
    assert booking.details["bulk"]
    assert booking.details["attachments"] == ["ticket.pdf"]
    assert booking.details["markup"][0]["reservationNumber"] == "QX7P2M"


def test_a_mail_is_the_same_record_in_either_format():
    assert one(REPLY) == replace(read(mbox, TAKEOUT)[1], voice=Voice.UNKNOWN, version="", filed_under=())


@pytest.mark.parametrize(
    ("connector", "other", "content"), [(mbox, eml, TAKEOUT), (eml, mbox, REPLY)], ids=["mbox", "eml"]
)
@pytest.mark.parametrize(
    "resave",
    [
        pytest.param(lambda content: content.replace(b"\n", b"\r\n"), id="crlf"),
        pytest.param(lambda content: BOM_UTF8 + content, id="bom"),
        pytest.param(lambda content: b"\n\n" + content + b"\n\n", id="blank lines"),
        pytest.param(lambda content: re.sub(rb"(?<=.)\n", b" \n", content), id="trailing spaces"),
        pytest.param(bytes.rstrip, id="no final newline"),
    ],
)
def test_saving_a_file_again_changes_nothing(connector, other, content, resave):
    assert connector.recognises(as_file(resave(content)))
    assert not other.recognises(as_file(resave(content)))
    assert read(connector, resave(content)) == read(connector, content)


@pytest.mark.parametrize(
    "head",
    [
        b"",
        b'[{"from": 1}]',
        b"BEGIN:VCALENDAR\nVERSION:2.0\n",
        b"From here on\nit: rains",
        b"2/3/26, 10:00 - Sam: From: me",
    ],
)
def test_other_files_are_not_recognised(head):
    assert not mbox.recognises(as_file(head))
    assert not eml.recognises(as_file(head))


@pytest.mark.parametrize(
    "separator",
    [
        b"From 1833215653612141880@xxx Mon May 26 20:18:05 +0000 2025\n",
        b"From - Mon Mar 02 12:00:00 2026\n",
        b"From sam at example.org  Mon Mar  2 12:00:00 2026\n",
        "From søren@example.org Mon Mar  2 12:00:00 2026\n".encode(),
        b"From MAILER-DAEMON Mon Mar  2 12:00:00 2026\n\n",
        b"From \n",
    ],
)
def test_separators(separator):
    content = (separator + mail()) * 2
    assert mbox.recognises(as_file(content))
    assert [record.text for record in read(mbox, content)] == ["Hello.", "Hello."]


def test_an_unescaped_from_line_starts_no_mail():
    body = "News.\n\nFrom Monday I work in York.\nAddress: to follow"
    assert [record.text for record in read(mbox, mailbox(mail(body)))] == [body]


def test_a_quoted_line_that_begins_with_from_stays_quoted():
    (record,) = read(mbox, mailbox(mail("Good.\n\n>News.\n>From Monday I work in York.")))
    assert record.text == "Good."


@seeded
@given(st.integers(1, 3000))
def test_block_size_changes_nothing(size):
    content = TAKEOUT + b"\n" + mailbox(mail(X_Gmail_Labels="Spam"))
    whole = read(mbox, content)
    with patch.object(mbox, "BLOCK_BYTES", size):
        assert read(mbox, content) == whole
    assert whole[-1] == Skipped(f"export, mail 4 at byte {len(TAKEOUT) + 1}", "spam")


def test_a_mailbox_is_read_only_as_far_as_needed():
    stream = io.BytesIO(mailbox(mail("word " * 1000)) * 1000)
    items = mbox.read(ExportFile("export", lambda: stream), OPTIONS)
    next(items)
    assert stream.tell() < 2 * mbox.BLOCK_BYTES


def test_a_mail_over_the_size_limit_is_refused_alone(monkeypatch):
    monkeypatch.setattr(mbox, "MAX_MAIL_BYTES", 1000)
    monkeypatch.setattr(eml, "MAX_MAIL_BYTES", 1000)
    large = mail("word " * 1000)
    before, refused, after = read(mbox, mailbox(mail(), large, mail()))
    assert before.text == after.text == "Hello."
    assert refused.reason == one(large).reason == "the mail is larger than 100 MiB"


def test_a_bad_mail_is_rejected_alone_and_not_quoted():
    bad, good = read(mbox, mailbox(mail("secret!?*", Content_Transfer_Encoding="base64"), mail()))
    assert isinstance(bad, Rejected)
    assert "secret" not in repr(bad)
    assert good.text == "Hello."


@seeded
@given(st.lists(st.tuples(st.integers(0, len(TAKEOUT)), st.integers(0, 40), st.binary(max_size=8)), max_size=6))
def test_damage_never_raises(edits):
    content = bytearray(TAKEOUT)
    for start, length, inserted in edits:
        content[start : start + length] = inserted
    for item in read(mbox, bytes(content)) + read(eml, bytes(content)):
        assert not isinstance(item, Record) or item.at.tzinfo


@seeded
@given(st.lists(st.sampled_from(["From here", ">From there", "> old", "", "café", "a  b "]), max_size=8), st.booleans())
def test_the_key_survives_mbox_escaping(lines, escapes):
    content = mail("\n".join(lines))
    stored = content.replace(b"\nFrom ", b"\n>From ") if escapes else content
    assert read(mbox, mailbox(stored))[0].key == one(content).key


@pytest.mark.parametrize(
    "change",
    [
        {"body": "Other."},
        {"Subject": "Other"},
        {"From": "kim@example.org"},
        {"Message_ID": "<2@example.org>"},
        {"Date": "Mon, 02 Mar 2026 09:00:01 +0000"},
    ],
)
def test_different_mails_have_different_keys(change):
    assert one(mail(**change)).key != one(mail()).key


@pytest.mark.parametrize(
    "change", [{"Bcc": "kim@example.org"}, {"X_Gmail_Labels": "Sent"}, {"Date": "Mon, 02 Mar 2026 10:00:00 +0100"}]
)
def test_copies_of_a_mail_share_a_key(change):
    assert one(mail(**change)).key == one(mail()).key


def test_without_an_id_recipients_tell_mails_apart():
    first, second = one(mail(Message_ID=None)), one(mail(Message_ID=None, To="kim@example.org"))
    assert first.key != second.key
    assert first.external_id != second.external_id


def test_threads():
    assert one(mail(References="<root@x>\n <parent@x>", In_Reply_To="<parent@x>")).thread == "root@x"
    assert one(mail(In_Reply_To="<parent@x> (Sam's message)")).thread == "parent@x"
    assert one(mail()).thread == "1@example.org"
    news, answer, other = (
        one(mail(Message_ID=None, Subject=title)) for title in ("News", "AW: [club] Re: news", "Tea")
    )
    assert news.thread == answer.thread != other.thread


@pytest.mark.parametrize("date", [None, "soon", "Thu, 01 Jan 1970 00:00:00 +0000", "Fri, 01 Jan 2038 00:00:00 +0000"])
def test_a_missing_or_absurd_date_falls_back_on_arrival(date):
    assert one(mail(Date=date, Received=RECEIVED)).at == datetime(2026, 3, 2, 9, 5, tzinfo=UTC)


def test_the_separator_is_the_last_resort_for_a_date():
    (record,) = read(mbox, mailbox(mail(Date=None)))
    assert record.at == datetime(2026, 3, 2, 12, tzinfo=OPTIONS.timezone)
    assert record.details["assumed_timezone"] == "Asia/Tokyo"
    assert record.key == read(mbox, mailbox(mail(Date=None)), options=replace(OPTIONS, timezone=UTC))[0].key
    assert "no readable date" in one(mail(Date=None)).reason


@pytest.mark.parametrize(
    ("place", "labels", "voice"),
    [
        ("All mail Including Spam and Trash.mbox", "Archived,Sent", Voice.OWNER),
        ("Inbox.mbox", "Inbox,Sent", Voice.OWNER),
        ("all.mbox", "=?UTF-8?Q?Archiv=C3=A9s,Envoy=C3=A9?=", Voice.OWNER),
        ("all.mbox", 'Archived,"Parcels, sent"', Voice.OTHER),
        ("Sent Messages.mbox/mbox", None, Voice.OWNER),
        ("mail.zip/Gesendet/2026/all.mbox", None, Voice.OWNER),
        ("Sent/Inbox.mbox", None, Voice.OTHER),
        ("Sent/club/all.mbox", None, Voice.UNKNOWN),
        ("All mail Including Spam and Trash.mbox", None, Voice.UNKNOWN),
    ],
)
def test_voice(place, labels, voice):
    assert read(mbox, mailbox(mail(X_Gmail_Labels=labels)), place)[0].voice is voice


def test_a_single_mail_takes_its_voice_from_its_folder_not_its_name():
    assert one(mail(), "Sent Items/news.eml").voice is Voice.OWNER
    assert one(mail(), "saved/Sent.eml").voice is Voice.UNKNOWN


def test_a_sender_cannot_label_a_mail_as_sent():
    assert one(mail(Received=RECEIVED, X_Gmail_Labels="Sent"), "Inbox/1.eml").voice is Voice.OTHER
    assert one(mail(X_Gmail_Labels="Sent", Received=RECEIVED), "Inbox/1.eml").voice is Voice.OWNER


@pytest.mark.parametrize(
    ("place", "headers", "reason"),
    [
        ("1.eml", {"X_Gmail_Labels": "Spam,Unread"}, "spam"),
        ("1.eml", {"X_Gmail_Labels": "Sent,Trash"}, "in the trash"),
        ("1.eml", {"X_Gmail_Labels": "Drafts"}, "a draft"),
        ("1.eml", {"X_Unsent": "1"}, "a draft"),
        ("1.eml", {"X_Mozilla_Status": "0009"}, "in the trash"),
        ("Junk/1.eml", {}, "spam"),
    ],
)
def test_spam_trash_and_drafts_are_skipped(place, headers, reason):
    assert one(mail(**headers), place) == Skipped(place, reason)


@pytest.mark.parametrize(
    ("headers", "details"),
    [
        ({"X_Gmail_Labels": "Inbox,Private"}, {}),
        ({"List_Unsubscribe": "<mailto:leave@example.org>"}, {"bulk": True}),
        ({"Precedence": "Bulk"}, {"bulk": True}),
        ({"Auto_Submitted": "no"}, {}),
        ({"Authentication_Results": "mx; spf=pass;\n dmarc=fail (p=NONE)"}, {"dmarc_failed": True}),
        ({"Authentication_Results": "mx; arc=pass (i=1 dmarc=fail); dmarc=pass"}, {}),
    ],
)
def test_details(headers, details):
    assert one(mail(**headers)).details == details


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("=?UTF-8?Q?S=C3=B8ren?= <sam@example.org>", "Søren"),
        ("Example, Sam <sam@example.org>", "Example, Sam"),
        ("sam@example.org (Sam)", "Sam"),
        ("SAM@example.org", ""),
    ],
)
def test_senders(written, name):
    assert one(mail(From=written)).author == Party(name, "sam@example.org")


def test_one_malformed_recipient_does_not_cost_the_others():
    assert Party(address="kim@example.org") in one(mail(To='kim@example.org, "broken <')).participants


def test_the_declared_charset_is_used():
    encoded = b64encode("שלום".encode("iso-8859-8")).decode()
    content = mail(encoded, Content_Type="text/plain; charset=iso-8859-8-i", Content_Transfer_Encoding="base64")
    assert one(content).text == "שלום"


def test_one_alternative_is_read():
    def text(plain, html):
        parts = f"Content-Type: text/plain\n\n{plain}", f"Content-Type: text/html\n\n<p>{html}</p>"
        return one(multipart(*parts, kind="alternative")).text

    assert text("Hello *you*.", "Hello <b>you</b>.") == "Hello *you*."
    assert text("View this in a browser.", "Your booking. " * 20).startswith("Your booking.")


def test_attached_words_are_not_the_authors():
    markup = '<script type="application/ld+json">{"@type": "Order"}</script>'
    attached = mail(f"{markup}<p>I am a pilot.</p>", Content_Type="text/html").decode()
    note = "Content-Type: text/plain\nContent-Disposition: inline; filename=note.txt\n\nI am a vet."
    record = one(multipart("Content-Type: text/plain\n\nLook.", note, f"Content-Type: message/rfc822\n\n{attached}"))
    assert record.text == "Look."
    assert "I am a pilot." in record.quoted
    assert "I am a vet." in record.quoted
    assert record.details["markup"] == [{"@type": "Order"}]


def test_a_damaged_attachment_does_not_cost_the_mail():
    damaged = "Content-Type: application/pdf; name=a.pdf\nContent-Transfer-Encoding: base64\n\n!?*"
    record = one(multipart("Content-Type: text/plain\n\nLook.", damaged))
    assert (record.text, record.details["attachments"]) == ("Look.", ["a.pdf"])


def test_reported_mails():
    first, _ = read_path(REPORTS / "01-unescaped-from.mbox")
    assert first.text.endswith("From Monday I work in York.")
    assert [record.voice for record in read_path(REPORTS / "03-french-labels.mbox")] == [Voice.OWNER]
    assert [record.text for record in read_path(REPORTS / "04-hebrew-charset.eml")] == ["שלום"]


@pytest.mark.parametrize(
    "odd",
    [
        mail(From='"Example, Sam" <sam@example.org>', To='"Example, Robin" <robin@example.com>, kim@example.org'),
        mail(Subject="=?unknown-8bit?Q?caf=E9?="),
        mail(Subject="=?utf-16be?B?2D0=?="),  # half of a surrogate pair
        mail("Hello.\0", Subject="a\0b"),
        mail().replace(b"Hello.", b"Hello.\xed\xa0\xbd"),
        *(mail(Content_Type=f'text/plain; charset="{name}"') for name in ("unknown-8bit", "binary", "cp-850", "")),
    ],
)
def test_odd_names_charsets_and_characters_cost_no_mail(odd):
    record, following = read(mbox, mailbox(odd, mail()))
    assert record.text.startswith("Hello.") and following.text == "Hello."
    assert record.author.address == "sam@example.org"
    assert f"{record.title}{record.text}".encode()


@pytest.mark.parametrize(
    ("sent", "others"),
    [
        ("Išsiųsti", "Šlamštas,Šiukšliadėžė,Juodraščiai"),
        ("GÖNDERİLENLER", "İstenmeyen,Çöp Kutusu,Taslaklar"),
        ("Đã gửi", "Thư rác,Thùng rác,Thư nháp"),
        ("भेजे गए", "स्पैम,ट्रैश,ड्राफ़्ट"),
        ("Απεσταλμένα", "Ανεπιθύμητα,Κάδος απορριμμάτων,Πρόχειρα"),
    ],
)
def test_labels_in_other_languages(sent, others):
    assert one(mail(X_Gmail_Labels=sent)).voice is Voice.OWNER
    reasons = [one(mail(X_Gmail_Labels=label)).reason for label in others.split(",")]
    assert reasons == ["spam", "in the trash", "a draft"]


def test_mail_with_labels_in_an_unknown_language_is_kept_but_is_not_the_owners():
    assert one(mail(X_Gmail_Labels="Senditaj", From="robin@example.com")).voice is Voice.OTHER


def test_a_label_of_ones_own_that_is_a_foreign_word_for_sent_or_draft():
    delivered = {"Delivered_To": "robin@example.com"}
    assert one(mail(X_Gmail_Labels="Inbox,Enviados", **delivered)).voice is Voice.UNKNOWN
    assert one(mail(X_Gmail_Labels="Inbox,Skice", **delivered)).voice is Voice.OTHER
    assert one(mail(X_Gmail_Labels="Enviados", From="robin@example.com", **delivered)).voice is Voice.OWNER


@needs_public_data
def test_public_mime_samples_fail_only_for_want_of_a_date():
    paths = sorted((PUBLIC / "formats/mail").glob("mime-*/*/*.eml"))
    items = [
        item for path in paths for item in read(eml, path.read_bytes()) if eml.recognises(as_file(path.read_bytes()))
    ]
    assert items
    assert all("no readable date" in item.reason for item in items if isinstance(item, Rejected))


@needs_public_data
@pytest.mark.parametrize(("name", "count"), [("enron", 27_832), ("r-package-devel", 3_702)])
def test_public_mailboxes_read_whole(name, count):
    file = ExportFile(name, lambda: lzma.open(PUBLIC / f"mail/{name}.mbox.xz"))  # noqa: SIM115
    assert [type(item) for item in mbox.read(file, OPTIONS)] == [Record] * count


@pytest.mark.parametrize(
    ("headers", "voice"),
    [
        ({"Resent_From": "robin@example.com"}, Voice.OTHER),
        ({"Resent_Sender": "Robin <robin@example.com>"}, Voice.OTHER),
        ({"Sender": "robin@example.com"}, Voice.OTHER),
        ({"Resent_From": "sam@example.org", "Sender": "<SAM@example.org>"}, Voice.OWNER),
        ({"Sender": "Sam Example <alias@example.net>"}, Voice.OWNER),
    ],
)
def test_redirected_mail_is_not_the_owners(headers, voice):
    assert one(mail(X_Gmail_Labels="Sent", **headers)).voice is voice
    assert [each.voice for each in read(mbox, mailbox(mail(**headers)), "Sent.mbox")] == [voice]


@pytest.mark.parametrize(
    ("written", "time"),
    [
        ("Mon, 6 Jul 2026 10:00:00 CEST", "10:00+0200"),
        ("MON, 6 JUL 26 10:00:00 JST", "10:00+0900"),
        ("Mon Jul 6 10:00:00 MESZ 2026", "10:00+0200"),
        ("Mon, 6 Jul 2026 10:00:00 +05:30", "10:00+0530"),
        ("Mon, 6 Jul 2026 10:00:00 -03", "10:00-0300"),
        ("Mon, 6 Jul 2026 10:00:00 GMT+0200 (CEST)", "10:00+0200"),
        ("Mon, 6 Jul 2026 10:00:00 GMT +0200", "10:00+0200"),
        ("Mon, 6 Jul 2026 10:00:00 +0200 (GMT +2)", "10:00+0200"),
        ("Mon, 6 Jul 2026 10:00:00 PM CST", "22:00-0600"),
        ("Mon, 6 Jul 2026 12:10am -0400", "00:10-0400"),
        ("2026/07/06 10:00 PM +0100", "22:00+0100"),
        ("Monday, July 6, 2026 10:00 PM", "22:00 assumed"),
        ("Mon, 6 Jul 2026 10:00:00 IST", "10:00 assumed"),
    ],
)
def test_dates_outside_the_standard(written, time):
    record = one(mail(Date=written))
    zone = " assumed" if "assumed_timezone" in record.details else f"{record.at:%z}"
    assert f"{record.at:%F %R}{zone}" == f"2026-07-06 {time}"
    assert (
        read(eml, mail(Date=written), options=replace(OPTIONS, timezone=ZoneInfo("Asia/Kolkata")))[0].key == record.key
    )


def test_raw_bytes_in_a_quoted_printable_part_are_kept():
    text, labels = (
        "Müller zahlt 50 € f=C3=BCr Привет",
        "Content-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: ",
    )
    alone = mail(text, Content_Type="text/plain; charset=utf-8", Content_Transfer_Encoding="quoted-printable")
    assert one(alone).text.strip() == "Müller zahlt 50 € für Привет"
    parts = multipart(f"{labels}quoted-printable\n\n{text}", f"{labels}8bit\n\nGrüße")
    assert one(parts).text.split() == ["Müller", "zahlt", "50", "€", "für", "Привет", "Grüße"]
