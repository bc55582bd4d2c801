"""Many GET requests in one, in Google's multipart format."""

from collections.abc import Sequence
from email import message_from_bytes
from http.client import parse_headers
from io import BytesIO
from typing import cast

from connectors.live.google.errors import Reply

_BOUNDARY = "hitherto-batch"
CONTENT_TYPE = f"multipart/mixed; boundary={_BOUNDARY}"


def pack(targets: Sequence[str]) -> bytes:
    """The parts take their authorisation from the request that carries them."""
    parts = (
        f"--{_BOUNDARY}\r\nContent-Type: application/http\r\nContent-ID: <{number}>\r\n\r\n"
        f"GET {target} HTTP/1.1\r\n\r\n\r\n"
        for number, target in enumerate(targets)
    )
    return f"{''.join(parts)}--{_BOUNDARY}--\r\n".encode()


def unpack(reply: Reply, count: int) -> list[Reply]:
    """In the order of the requests. A part that is missing raises KeyError."""
    whole = message_from_bytes(f"Content-Type: {reply.headers['content-type']}\r\n\r\n".encode() + reply.content)
    parts = {part["content-id"]: part for part in whole.walk()}
    return [_reply(cast(bytes, parts[f"<response-{number}>"].get_payload(decode=True))) for number in range(count)]


def _reply(part: bytes) -> Reply:
    stream = BytesIO(part)
    status = int(stream.readline().split()[1])
    return Reply(status, {name.lower(): value for name, value in parse_headers(stream).items()}, stream.read())
