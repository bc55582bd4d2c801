"""Any mailbox that speaks IMAP. Each folder is a scope, and is only ever opened read-only."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientError

from connectors.live.contract import Dialogue, Fetched, Json, Link, NeedsPerson, Page, Quota, SignIn, Unavailable
from connectors.live.imap.connection import connect, is_refusal, service_errors
from connectors.live.imap.download import download
from connectors.live.imap.folders import is_gmail, read_folders
from connectors.live.imap.listing import Status, next_page, uid_of
from connectors.mail.filing import Filing

FETCH_SIZE = 50

_GMAIL_DAILY_MEGABYTES = 2000  # past 2,500, Gmail locks the person's other mail programs out too
_TYPICAL_KILOBYTES = 75
_CLOSED_TO_US = re.compile(r"\[(?:NOPERM|NONEXISTENT)\]")


def sign_in(dialogue: Dialogue) -> SignIn:
    host = dialogue.ask("host", "IMAP server, such as imap.fastmail.com").strip().lower()
    port = _number(dialogue, "port", most=65535) or 993
    username = dialogue.ask("username", "User name, usually your address").strip()
    if not host or not username:
        raise NeedsPerson("give both a server and a user name")
    ca_file = dialogue.given("ca_file")
    settings: Json = {
        "host": host,
        "port": port,
        "security": dialogue.given("security") or ("starttls" if port == 143 else "tls"),
        "ca_file": str(Path(ca_file).expanduser().resolve()) if ca_file else None,
        "skip": [name.strip() for name in (dialogue.given("skip") or "").split(",") if name.strip()],
        "daily_megabytes": _number(dialogue, "daily_megabytes", most=1_000_000),
        "username": username,
        "password": dialogue.ask("password", "Password or app password", secret=True),
    }
    with connect(settings) as client, service_errors():
        if is_gmail(client) and not settings["daily_megabytes"]:
            settings["daily_megabytes"] = _GMAIL_DAILY_MEGABYTES
    keeps = tuple(name for name in ("skip", "daily_megabytes") if dialogue.given(name) is None)
    return SignIn(f"{username.lower()}/{host}", settings, (username.lower(),) if "@" in username else (), keeps)


def quota(settings: Json) -> Quota | None:
    """In kilobytes of mail."""
    megabytes = settings["daily_megabytes"]
    return Quota(megabytes * 1000, 24 * 3600, _TYPICAL_KILOBYTES) if megabytes else None


@contextmanager
def open_session(link: Link) -> Iterator["_Session"]:
    with connect(link.settings) as client:
        with service_errors(), suppress(IMAPClientError):  # it only saves searches
            if client.has_capability("CONDSTORE"):
                client.enable("CONDSTORE")
        yield _Session(client, link)


class _Session:
    def __init__(self, client: IMAPClient, link: Link) -> None:
        self._client, self._link = client, link

    def scopes(self) -> list[str]:
        with service_errors():
            return list(self._filings)

    def changes(self, scope: str, cursor: Json | None) -> Page:
        with service_errors():
            if (status := self._examine(scope)) is None:
                if cursor and cursor["unnamed"]:  # a page without `more` would end the listing early
                    raise Unavailable(f"the folder {scope} was closed while it was being listed")
                return Page(cursor)
            return next_page(self._client, status, self._filings[scope].folder, cursor, self._link.options.now)

    def fetch(self, scope: str, ids: Sequence[str]) -> Iterator[Fetched]:
        with service_errors():
            status = self._examine(scope)
            uids = {entry: uid_of(status, entry) if status else None for entry in ids}
            yield from (Fetched(entry, failed=True) for entry in ids if not uids[entry])
            if wanted := {uid: entry for entry, uid in uids.items() if uid}:
                yield from download(self._client, self._link, scope, self._filings[scope], wanted)

    @cached_property
    def _filings(self) -> dict[str, Filing]:
        return read_folders(self._client, self._link.settings["skip"])

    def _examine(self, folder: str) -> Status | None:
        """None for a folder that is no longer there, or is listed but not ours to open."""
        if folder not in self._filings:
            return None
        try:
            return dict(self._client.select_folder(folder, readonly=True))
        except IMAPClientError as error:
            if _CLOSED_TO_US.search(str(error)):
                return None
            if is_refusal(error):
                raise Unavailable(f"the server will not open the folder {folder}") from None
            raise


def _number(dialogue: Dialogue, name: str, *, most: int) -> int | None:
    if not (text := dialogue.given(name)):
        return None
    if not text.isdecimal() or not 0 < int(text) <= most:
        raise NeedsPerson(f"{name} must be a number from 1 to {most}")
    return int(text)
