"""Mailboxes in one file: Google Takeout, Thunderbird, Apple Mail's export, list archives."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from connectors.contract import ExportFile, Item, Options, Rejected
from connectors.mail.filing import Filing, in_maildir
from connectors.mail.folders import role_of_mailbox
from connectors.mail.labels import names_of_mailbox
from connectors.mail.message import MAX_MAIL_BYTES, TOO_LARGE, read_mail

BLOCK_BYTES = 1 << 20
_OVERLAP = 1024  # longer than any separator with its lookahead, so that none is missed between blocks

_HEADER_NAME = rb"[A-Za-z][\w.-]{0,70}:"
_DATE = rb"[A-Z][a-z]{2},? {1,2}(?:[A-Z][a-z]{2} {1,2}\d\d?|\d\d? [A-Z][a-z]{2} \d{4}) \d\d?:\d\d[\w :+-]{0,30}"
# Not every writer escapes "From " in bodies, so a separator needs a date (or to be bare) and a header after it.
_DATED = rb"(?:[^\n]{0,300}? )?(?P<date>%b)(?:\r?\n){1,3}" % _DATE
_BARE = rb"(?:-|MAILER-DAEMON|[^\s@]{1,100}@\S{1,100})? ?\r?\n"
_SEPARATOR = re.compile(rb"\nFrom (?:%b|%b)(?=%b)" % (_DATED, _BARE, _HEADER_NAME))
_ESCAPED_FROM = re.compile(rb">+From ")


@dataclass(frozen=True, slots=True)
class _Entry:
    offset: int
    delivered: str
    content: bytes | None  # None when over the size limit


def recognises(file: ExportFile) -> bool:
    return _SEPARATOR.match(b"\n" + file.head.removeprefix(BOM_UTF8).lstrip()) is not None


def read(file: ExportFile, options: Options) -> Iterator[Item]:
    filing = in_maildir(file.place) or Filing(role_of_mailbox(file.place), names=names_of_mailbox(file.place))
    with file.open() as stream:
        for number, entry in enumerate(_entries(stream), start=1):
            place = f"{file.place}, mail {number} at byte {entry.offset}"
            if entry.content is None:
                yield Rejected(place, TOO_LARGE)
            else:
                yield from read_mail(_unescape(entry.content), place, filing, options, delivered=entry.delivered)


def _entries(stream: IO[bytes]) -> Iterator[_Entry]:
    offset, delivered, size = 0, "", 0
    kept: list[bytes] = []
    for piece in _pieces(stream):
        if isinstance(piece, bytes):
            size += len(piece)
            if size <= MAX_MAIL_BYTES:
                kept.append(piece)
            continue
        content = b"".join(kept) if size <= MAX_MAIL_BYTES else None
        if content is None or (content and not content.isspace()):
            yield _Entry(offset, delivered, content)
        (offset, delivered), size, kept = piece, 0, []


def _pieces(stream: IO[bytes]) -> Iterator[bytes | tuple[int, str]]:
    """Runs of content, and the offset and date of each separator. The end of the file counts as one."""
    opening = stream.read(len(BOM_UTF8))
    buffer = b"\n" + opening.removeprefix(BOM_UTF8)
    buffer_offset = len(opening) - len(buffer)
    while block := stream.read(BLOCK_BYTES):
        buffer += block
        start = 0
        for separator in _SEPARATOR.finditer(buffer):
            yield buffer[start : separator.start() + 1]
            yield buffer_offset + separator.start() + 1, (separator["date"] or b"").decode()
            start = separator.end()
        settled = max(start, len(buffer) - _OVERLAP)
        yield buffer[start:settled]
        buffer, buffer_offset = buffer[settled:], buffer_offset + settled
    yield buffer
    yield buffer_offset + len(buffer), ""


def _unescape(content: bytes) -> bytes:
    """Undo ">From ", except among quoted lines: older writers leave a quoted "From " looking just the same."""
    if b">From " not in content:
        return content
    lines = [b"", *content.split(b"\n"), b""]
    return b"\n".join(
        line[1:] if _is_escaped(line, before, after) else line
        for before, line, after in zip(lines, lines[1:], lines[2:], strict=False)
    )


def _is_escaped(line: bytes, *neighbours: bytes) -> bool:
    if not line.startswith(b">From "):
        return _ESCAPED_FROM.match(line) is not None
    return not any(other.startswith(b">") and not other.startswith(b">From ") for other in neighbours)
