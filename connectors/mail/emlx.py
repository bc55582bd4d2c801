"""Apple Mail's own store: a byte count, the mail, then a property list."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import replace

from connectors.contract import ExportFile, Item, Options, Rejected
from connectors.documents import as_time
from connectors.mail import eml
from connectors.mail.detached import detached_from
from connectors.mail.filing import Filing
from connectors.mail.folders import Role, role_of_folder
from connectors.mail.labels import names_of_folder
from connectors.mail.message import MAX_MAIL_BYTES, TOO_LARGE, read_mail
from connectors.mail.plists import read_plist

_COUNT = re.compile(rb"(?:%b)?(\d{1,10})[ \t]*\r?\n" % BOM_UTF8)
_PLIST = re.compile(rb"<\?xml[^<>]*>\s*(?:<!DOCTYPE plist[^<>]*>\s*)?<plist")
_FLAGS = {1 << 24: Role.SPAM, 1 << 1: Role.TRASH, 1 << 6: Role.DRAFT}
_NOT_JUNK = 1 << 25


def recognises(file: ExportFile) -> bool:
    count = _COUNT.match(file.head)
    return count is not None and eml.recognises(replace(file, head=file.head[count.end() :]))


def read(file: ExportFile, options: Options) -> Iterator[Item]:
    with file.open() as stream:
        content = stream.read(MAX_MAIL_BYTES + 1)
    if len(content) > MAX_MAIL_BYTES:
        yield Rejected(file.place, TOO_LARGE)
        return
    if (parts := _split(content)) is None:
        yield Rejected(file.place, "the mail is cut short")
        return
    mail, properties = parts[0], read_plist(parts[1])
    received = as_time(properties.get("date-received"))
    yield from read_mail(
        mail,
        file.place,
        Filing(role_of_folder(file.place), _flag(properties.get("flags")), names_of_folder(file.place)),
        options,
        delivered=received.isoformat() if received else "",
        detached=detached_from(file),
    )


def _split(content: bytes) -> tuple[bytes, bytes] | None:
    """The count is wrong once line ends were converted, so the closing property list is looked for first."""
    if (count := _COUNT.match(content)) is None:
        return None
    start, end = count.end(), count.end() + int(count[1])
    plist = content.rfind(b"<?xml")
    is_last = content.rstrip().endswith(b"</plist>") and content[end:].strip() != b""
    if _PLIST.match(content, max(plist, 0)) and (is_last or (plist < len(content) < end)):
        end = plist
    return (content[start:end].lstrip(), content[end:]) if end <= len(content) else None


def _flag(flags: object) -> Role | None:
    if not isinstance(flags, int):
        return None
    roles = (role for bit, role in _FLAGS.items() if flags & bit)
    return next((role for role in roles if role is not Role.SPAM or not flags & _NOT_JUNK), None)
