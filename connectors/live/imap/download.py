"""Mail of the open folder, without marking it as read."""

from collections.abc import Iterator
from typing import Any

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientError

from connectors.contract import Rejected
from connectors.live.contract import Fetched, Link
from connectors.live.imap.connection import is_refusal
from connectors.live.imap.folders import is_gmail
from connectors.mail.filing import Filing
from connectors.mail.folders import Role, from_imap
from connectors.mail.message import MAX_MAIL_BYTES, TOO_LARGE, read_mail

GROUP_BYTES = 8 << 20  # the library holds a whole answer in memory

Parts = dict[bytes, Any]


def download(client: IMAPClient, link: Link, folder: str, of_folder: Filing, ids: dict[int, str]) -> Iterator[Fetched]:
    labels = ["X-GM-LABELS"] if is_gmail(client) else []
    outlines: dict[int, Parts] = client.fetch(list(ids), ["FLAGS", "INTERNALDATE", "RFC822.SIZE", *labels])
    places = {uid: f"{folder}, mail {uid}" for uid in ids}
    sizes = {}
    for uid, entry in ids.items():
        if uid not in outlines:
            yield Fetched(entry)
        elif {rb"\deleted", rb"\draft"} & _lower(outlines[uid].get(b"FLAGS")):
            # The next listing removes it. Calling it gone here would lose it if the flag were cleared before then.
            yield Fetched(entry, failed=True)
        elif (size := outlines[uid].get(b"RFC822.SIZE") or 0) > MAX_MAIL_BYTES:
            yield Fetched(entry, [Rejected(places[uid], TOO_LARGE)])
        else:
            sizes[uid] = size
    for group in _groups(sizes):
        link.spend(sum(sizes[uid] for uid in group) // 1000 + 1)
        bodies = _bodies(client, group)
        for uid in group:
            if not isinstance(content := bodies.get(uid, {}).get(b"BODY[]"), bytes):
                yield Fetched(ids[uid], failed=True)
                continue
            arrived = outlines[uid].get(b"INTERNALDATE")
            filing, delivered = _filing(outlines[uid], of_folder), arrived.isoformat() if arrived else ""
            yield Fetched(ids[uid], read_mail(content, places[uid], filing, link.options, delivered=delivered))


def _groups(sizes: dict[int, int]) -> Iterator[list[int]]:
    group: list[int] = []
    for uid, size in sizes.items():
        if group and size + sum(map(sizes.__getitem__, group)) > GROUP_BYTES:
            yield group
            group = []
        group.append(uid)
    if group:
        yield group


def _bodies(client: IMAPClient, uids: list[int]) -> dict[int, Parts]:
    """One mail that the server cannot read fails the whole command, so each is then asked for alone."""
    try:
        return dict(client.fetch(uids, ["BODY.PEEK[]"]))
    except IMAPClientError as error:
        if not is_refusal(error):
            raise
    return {uid: _bodies(client, [uid]).get(uid, {}) for uid in uids} if len(uids) > 1 else {}


def _filing(outline: Parts, of_folder: Filing) -> Filing:
    if b"X-GM-LABELS" not in outline:
        return of_folder
    labels = _lower(outline[b"X-GM-LABELS"])
    if rb"\draft" in labels:
        return Filing(flag=Role.DRAFT)
    # Gmail leaves out the label of the open folder, and labels all sent mail as such.
    role = Role.SENT if rb"\sent" in labels or of_folder.folder is Role.SENT else Role.RECEIVED
    return Filing(role, names=(*map(_label_name, outline[b"X-GM-LABELS"] or ()), *of_folder.names))


def _label_name(label: object) -> str:
    """The library reads a label such as 2026 as a number."""
    return from_imap(label.decode(errors="replace")).removeprefix("\\") if isinstance(label, bytes) else str(label)


def _lower(marks: tuple[object, ...] | None) -> set[bytes]:
    return {mark.lower() for mark in marks or () if isinstance(mark, bytes)}
