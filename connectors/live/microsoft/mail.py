"""Outlook mail. A scope is a folder, named by its role and its id."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from email.utils import format_datetime

from connectors.contract import Item, Options, Rejected, content_hash
from connectors.live.contract import Dialogue, Entry, Fetched, Json, Link, Page, Quota, ServiceError, SignIn
from connectors.live.microsoft import account
from connectors.live.microsoft.errors import Unreadable, fetch_each
from connectors.live.microsoft.folders import folder_path, mail_folders
from connectors.live.microsoft.graph import BATCH_SIZE, Graph, found, open_graph, path
from connectors.mail.filing import Filing
from connectors.mail.folders import Role
from connectors.mail.message import MAX_MAIL_BYTES, TOO_LARGE, read_mail

FETCH_SIZE = BATCH_SIZE

_OTHER = "other"
_FIELDS = "parentFolderId,isDraft,receivedDateTime,categories"
_HEADERS_THEN_RECEIVED = re.compile(rb"(?:[^\r\n][^\n]*+\n)*?received:", re.IGNORECASE)


def sign_in(dialogue: Dialogue) -> SignIn:
    return account.sign_in(dialogue, "Mail.Read", quota_units=7000)


def quota(settings: Json) -> Quota:
    return Quota(settings["quota_units"], account.QUOTA_SECONDS, fetch_units=2)


@contextmanager
def open_session(link: Link) -> Iterator["Mailbox"]:
    with open_graph(link) as graph:
        yield Mailbox(graph, link.options)


@dataclass(frozen=True, slots=True)
class Mailbox:
    graph: Graph
    options: Options
    paths: dict[str, str] = field(default_factory=dict)  # of the scopes that were fetched from

    def scopes(self) -> list[str]:
        return [f"{role or _OTHER}:{folder}" for folder, role in mail_folders(self.graph).items()]

    def changes(self, scope: str, cursor: Json | None) -> Page:
        _, folder = _parts(scope)
        first = path("me", "mailFolders", folder, "messages", "delta", select=_FIELDS, orderby="receivedDateTime desc")
        delta = self.graph.delta(lambda: first, cursor)
        entries = [_entry(mail["id"], mail, stamp=_stamp(mail)) for mail in delta.changed if not mail.get("isDraft")]
        removed = [mail["id"] for mail in delta.changed if mail.get("isDraft")]
        # A mail that was moved away and back can be reported as removed, and no more.
        for one, answer in self._whereabouts(delta.removed).items():
            if (mail := found(answer)) and mail.get("parentFolderId") == folder:
                entries.append(_entry(one, mail, stamp=None))
            else:
                removed.append(one)
        return Page({"link": delta.link}, entries, removed, delta.more)

    def fetch(self, scope: str, ids: Sequence[str]) -> Iterator[Fetched]:
        answers = self._whereabouts(ids)
        if scope not in self.paths:
            self.paths[scope] = folder_path(self.graph, _parts(scope)[1])
        yield from fetch_each(ids, lambda one: self._read(scope, one, found(answers[one])))

    def _whereabouts(self, ids: Sequence[str]) -> dict[str, Json | ServiceError]:
        return self.graph.get_each({one: path("me", "messages", one, select=_FIELDS) for one in ids})

    def _read(self, scope: str, mail_id: str, mail: Json | None) -> list[Item]:
        role, folder = _parts(scope)
        if mail is None or mail.get("isDraft"):
            return []
        if mail.get("parentFolderId") != folder:  # perhaps now spam; the next changes remove it, unless it is back
            raise Unreadable("the mail has moved")
        content = self.graph.download(path("me", "messages", mail_id, "$value"), MAX_MAIL_BYTES)
        place = f"Outlook mail {mail_id}"
        if len(content) > MAX_MAIL_BYTES:
            return [Rejected(place, TOO_LARGE)]
        # Other folders hold sent mail too. What a server delivered was received, whoever it says it is from.
        if role is None and _HEADERS_THEN_RECEIVED.match(content):
            role = Role.RECEIVED
        delivered = format_datetime(received) if (received := _received(mail)) else ""
        filing = Filing(flag=role, names=(self.paths[scope], *_categories(mail)))
        return list(read_mail(content, place, filing, self.options, delivered=delivered))


def _parts(scope: str) -> tuple[Role | None, str]:
    role, _, folder = scope.partition(":")
    return None if role == _OTHER else Role(role), folder


def _entry(mail_id: str, mail: Json, *, stamp: str | None) -> Entry:
    return Entry(mail_id, stamp, received.timestamp() if (received := _received(mail)) else None)


def _categories(mail: Json) -> list[str]:
    return sorted(map(str, mail.get("categories") or ()))


def _stamp(mail: Json) -> str:
    """A mail is fetched again when its categories change, since one of them may be excluded."""
    return content_hash(*categories) if (categories := _categories(mail)) else ""


def _received(mail: Json) -> datetime | None:
    try:
        return datetime.fromisoformat(mail.get("receivedDateTime") or "")
    except ValueError:
        return None
