"""A message of Gmail's API, read exactly as its copy in Takeout is."""

from base64 import urlsafe_b64decode
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import format_datetime

from connectors.contract import Options, Record
from connectors.live.contract import Fetched, Json
from connectors.live.google.labels import Labels
from connectors.mail.filing import Filing
from connectors.mail.message import read_mail

LEFT_OUT = frozenset({"DRAFT", "SPAM", "TRASH"})


def fetched(message_id: str, message: Json, labels: Labels, options: Options) -> Fetched:
    if not LEFT_OUT.isdisjoint(message.get("labelIds", ())):
        return Fetched(message_id)
    try:
        content = _takeout_headers(message) + urlsafe_b64decode(message["raw"] + "==")
    except (KeyError, TypeError, ValueError):
        return Fetched(message_id, failed=True)
    names = labels.names(message.get("labelIds", ()))  # those in the headers only tell sent mail from received
    items = read_mail(content, f"Gmail message {message_id}", Filing(), options, delivered=_arrival(message))
    return Fetched(message_id, (replace(one, filed_under=names) if isinstance(one, Record) else one for one in items))


def _takeout_headers(message: Json) -> bytes:
    """They come first, so they outrank any that the sender wrote."""
    labels = message.get("labelIds", ())
    names = ("Sent" if "SENT" in labels else "Inbox") + (",Chat" if "CHAT" in labels else "")
    thread = message.get("threadId", "0")
    with suppress(ValueError):
        thread = int(thread, 16)
    return f"X-GM-THRID: {thread}\r\nX-Gmail-Labels: {names}\r\n".encode()


def _arrival(message: Json) -> str:
    with suppress(KeyError, OSError, OverflowError, ValueError):
        return format_datetime(datetime.fromtimestamp(int(message["internalDate"]) // 1000, UTC))
    return ""
