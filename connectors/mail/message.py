"""The bytes of one mail, from any container, as a record."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

from fast_mail_parser import DecodeError, HeaderParseError, ParseError, PyLazyMail, parse_email

from connectors.contract import Details, Item, Kind, Options, Record, Rejected, Skipped, Voice, content_hash
from connectors.filing import also_under, distinct
from connectors.mail import chats, dates
from connectors.mail.attachments import Detached
from connectors.mail.body import Body, read_body
from connectors.mail.filing import Filing
from connectors.mail.folders import Role, role_of_labels
from connectors.mail.headers import Headers
from connectors.mail.invitations import read_invitations
from connectors.mail.labels import names_in_header
from connectors.mail.raw_bytes import with_raw_bytes_escaped

SOURCE = "mail"
MAX_MAIL_BYTES = 100 << 20  # the parser's own limit
TOO_LARGE = f"the mail is larger than {MAX_MAIL_BYTES >> 20} MiB"

# The parser takes "base64 " for an unknown encoding, and would pass the text on undecoded.
_PADDED_ENCODING = re.compile(rb"\n((?i:content-transfer-encoding): ?[\w-]+)[ \t]+(?=\r?\n)")
_INLINE_FILE = re.compile(rb"(\ncontent-disposition: ?)inline(?=;\s{0,9}filename)", re.IGNORECASE)
_LEFT_OUT = {
    Role.UNFINISHED: "in a Maildir's tmp folder, so not yet delivered",
    Role.SPAM: "spam",
    Role.TRASH: "in the trash",
    Role.DRAFT: "a draft",
}
_VOICES = {Role.SENT: Voice.OWNER, Role.RECEIVED: Voice.OTHER, None: Voice.UNKNOWN}
# The parser's own messages can quote the mail.
_PARSE_FAILURES: dict[type[ParseError], str] = {
    HeaderParseError: "the mail's headers cannot be read",
    DecodeError: "the mail's text is not valid base64 or quoted-printable",
}


def read_mail(
    content: bytes,
    place: str,
    filing: Filing,
    options: Options,
    *,
    delivered: str = "",
    detached: Detached | None = None,
) -> Iterator[Item]:
    """The mail, then the events that it invites to. Or the messages of a chat that Gmail kept as a mail."""
    try:
        mail, content = _parse(content)
    except ParseError as error:
        yield Rejected(place, _PARSE_FAILURES.get(type(error), "the mail's MIME structure is broken"))
        return
    headers = Headers(mail)
    role = filing.flag or _role(headers, filing.folder)
    if role is Role.SENT and headers.was_passed_on():
        role = Role.RECEIVED
    if role in _LEFT_OUT:
        yield Skipped(place, _LEFT_OUT[role])
        return
    labels = headers.first("x-gmail-labels") if headers.added_on_export("x-gmail-labels") else ""
    names = distinct(names_in_header(labels) + filing.names)
    if transcript := chats.transcript(mail, headers):
        yield from also_under(names, chats.read_transcript(transcript, headers, place))
        return

    received = headers.every("received")
    times = dates.stated_times(headers.first("date"), received, delivered)
    if (stated := next(times, None)) is None:
        yield Rejected(place, "the mail has no readable date in a Date or Received header")
        return
    at = dates.most_credible(stated, times, received, options)
    body = read_body(mail, content, says_forwarded=headers.says_forwarded(), detached=detached)
    record = _record(headers, body, role, names, stated, at, options)
    if chats.is_one_message(headers):
        yield chats.as_message(record, headers, place)
        return
    yield record
    if body.calendars:
        events = read_invitations(body.calendars, record, place, options, says_forwarded=headers.says_forwarded())
        yield from also_under(names, events)


def _parse(content: bytes) -> tuple[PyLazyMail, bytes]:
    content = with_raw_bytes_escaped(_PADDED_ENCODING.sub(rb"\n\1", content))
    try:
        return parse_email(content, mode="lazy"), content
    except DecodeError:  # the parser decodes inline text files with the body, and one of those may be at fault
        content = _INLINE_FILE.sub(rb"\1attachment", content)
        return parse_email(content, mode="lazy"), content


def _record(
    headers: Headers,
    body: Body,
    role: Role | None,
    names: tuple[str, ...],
    stated: datetime,
    at: datetime,
    options: Options,
) -> Record:
    details = _details(headers, body)
    if at.tzinfo is None:
        details["assumed_timezone"] = str(options.timezone)
    message_id, sender, recipients = headers.message_id(), headers.sender(), headers.recipients()
    key = content_hash(
        message_id,
        sender.address or sender.name,
        "" if message_id else " ".join(sorted(party.address for party in recipients)),
        _instant(stated),
        headers.subject,
        " ".join(body.whole.replace(">", "").split()),  # mbox escaping of ">From " cannot always be undone
    )
    return Record(
        source=SOURCE,
        key=key,
        external_id=message_id or key,
        kind=Kind.MAIL,
        thread=headers.thread() or key,
        at=dates.with_zone(at, options),
        author=sender,
        voice=_VOICES[role],
        title=headers.subject,
        text=body.text,
        quoted=body.quoted,
        signature=body.signature,
        participants=recipients,
        filed_under=names,
        version=_version(role, body),
        details=details,
    )


def _version(role: Role | None, body: Body) -> str:
    """The sent copy wins, then the received one. Between equals, the one with the text of more attachments."""
    return (role.value if role else "") + (f"+{body.files_read:02}" if body.files_read else "")


def _role(headers: Headers, folder: Role | None) -> Role | None:
    if headers.first("x-unsent") == "1":
        return Role.DRAFT
    # Thunderbird only flags a deleted mail (bit 0x8) until the folder is compacted.
    if headers.first("x-mozilla-status").lower().endswith(tuple("89abcdef")):
        return Role.TRASH
    if not (labels := headers.first("x-gmail-labels")):
        return folder
    role = role_of_labels(labels, from_elsewhere=headers.came_from_elsewhere())
    if not headers.added_on_export("x-gmail-labels"):
        return folder or (None if role is Role.SENT else role)
    # A chat's transcript holds both people's words, whoever it is said to be from.
    return Role.RECEIVED if role is Role.SENT and ".chat@" in headers.first("message-id") else role


def _instant(stated: datetime) -> str:
    """A time without a zone stays as written, so that keys do not change with the settings."""
    return (stated.astimezone(UTC) if stated.tzinfo else stated).isoformat()


def _details(headers: Headers, body: Body) -> Details:
    details = Details()
    if headers.is_bulk():
        details["bulk"] = True
    if headers.failed_dmarc():
        details["dmarc_failed"] = True
    if parent := headers.in_reply_to():
        details["in_reply_to"] = parent
    if body.attachments:
        details["attachments"] = body.attachments
    if body.markup:
        details["markup"] = body.markup
    return details
