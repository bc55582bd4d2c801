"""One mail in one file, alone or in a Maildir."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator

from connectors.contract import ExportFile, Item, Options, Rejected
from connectors.mail.filing import Filing, in_maildir
from connectors.mail.folders import role_of_folder
from connectors.mail.labels import names_of_folder
from connectors.mail.message import MAX_MAIL_BYTES, TOO_LARGE, read_mail

_HEADER_NAME = re.compile(rb"^([A-Za-z][\w.-]*)[ \t]*:", re.MULTILINE)
_BLANK_LINE = re.compile(rb"\n\r?\n")
_MAIL_HEADERS = {b"date", b"from", b"message-id", b"mime-version", b"received", b"return-path", b"subject", b"to"}


def recognises(file: ExportFile) -> bool:
    headers = _BLANK_LINE.split(_from_first_header(file.head), maxsplit=1)[0]
    names = {name.lower() for name in _HEADER_NAME.findall(headers)} & _MAIL_HEADERS
    return _HEADER_NAME.match(headers) is not None and len(names) >= 2 and bool(names & {b"from", b"received"})


def read(file: ExportFile, options: Options) -> Iterator[Item]:
    with file.open() as stream:
        content = stream.read(MAX_MAIL_BYTES + 1)
    if len(content) > MAX_MAIL_BYTES:
        yield Rejected(file.place, TOO_LARGE)
    else:
        filing = in_maildir(file.place) or Filing(role_of_folder(file.place), names=names_of_folder(file.place))
        yield from read_mail(_from_first_header(content), file.place, filing, options)


def _from_first_header(content: bytes) -> bytes:
    return content.removeprefix(BOM_UTF8).lstrip()
