"""Some mailers put raw bytes into a part that they call quoted-printable. The parser would drop those."""

import re

_BOUNDARY = re.compile(rb'\bboundary="?([^"\r\n;]{1,200})', re.IGNORECASE)
_QUOTED_PRINTABLE = re.compile(rb"^content-transfer-encoding:\s*quoted-printable", re.IGNORECASE | re.MULTILINE)
_END_OF_HEADERS = re.compile(rb"\n\r?\n")
_RAW_BYTES = re.compile(rb"[\x80-\xff]+")
_MAX_BOUNDARIES = 50


def with_raw_bytes_escaped(mail: bytes) -> bytes:
    if mail.isascii() or not _QUOTED_PRINTABLE.search(mail):
        return mail
    boundaries = b"|".join(map(re.escape, _BOUNDARY.findall(mail)[:_MAX_BOUNDARIES]))
    return b"".join(map(_escaped, re.split(rb"(?=\n--(?:%s))" % boundaries, mail) if boundaries else [mail]))


def _escaped(part: bytes) -> bytes:
    end = _END_OF_HEADERS.search(part)
    if not (end and _QUOTED_PRINTABLE.search(part, 0, end.start())):
        return part
    return part[: end.end()] + _RAW_BYTES.sub(lambda run: b"=" + run[0].hex("=").upper().encode(), part[end.end() :])
