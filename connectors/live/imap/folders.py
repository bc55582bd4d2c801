"""Which folders are read, and whose mail each holds."""

from collections.abc import Collection

from imapclient import IMAPClient

from connectors.live.contract import Unavailable
from connectors.mail.filing import Filing
from connectors.mail.folders import Role, role_of_nested

# A marked folder counts as if it had this name.
_SPECIAL_USES = {rb"\junk": "spam", rb"\trash": "trash", rb"\drafts": "drafts", rb"\sent": "sent", rb"\archive": "all"}
_ALL = rb"\all"
_NO_MAIL_OF_ITS_OWN = {rb"\noselect", rb"\nonexistent", rb"\flagged", rb"\important", _ALL}
_READ_IN_ORDER = (Role.SENT, Role.RECEIVED, None)


def is_gmail(client: IMAPClient) -> bool:
    return bool(client.has_capability("X-GM-EXT-1"))


def read_folders(client: IMAPClient, skipped: Collection[str]) -> dict[str, Filing]:
    """Sent mail first."""
    listed = client.list_folders()
    if not listed:
        raise Unavailable("the server lists no folders")
    marks = {name: {flag.lower() for flag in flags} for flags, _, name in listed}
    if is_gmail(client) and (all_mail := next((name for name in marks if _ALL in marks[name]), None)):
        return {all_mail: Filing(names=(all_mail,))}  # its other folders are labels on the same mail
    uses = {name: use for name in marks for mark, use in _SPECIAL_USES.items() if mark in marks[name]}
    foreign = _other_peoples_prefixes(client)
    filings = {}
    for _, delimiter, name in listed:
        lineage = _lineage(name, (delimiter or b"").decode())
        if (
            marks[name].isdisjoint(_NO_MAIL_OF_ITS_OWN)
            and not name.startswith(foreign)
            and lineage.keys().isdisjoint(skipped)
        ):
            role = role_of_nested([uses.get(path, step) for path, step in lineage.items()])
            filings[name] = Filing(role, names=("/".join(lineage.values()),))
    return {name: filing for role in _READ_IN_ORDER for name, filing in filings.items() if filing.folder is role}


def _lineage(name: str, delimiter: str) -> dict[str, str]:
    """The full name and the last step of each folder from the top down to this one."""
    steps = name.split(delimiter) if delimiter else [name]
    return {delimiter.join(steps[:depth]): step for depth, step in enumerate(steps, start=1)}


def _other_peoples_prefixes(client: IMAPClient) -> tuple[str, ...]:
    """A colleague's Sent folder does not hold the owner's words."""
    if not client.has_capability("NAMESPACE"):
        return ()
    _, others, shared = client.namespace()
    return tuple(prefix for prefix, _ in (*(others or ()), *(shared or ())) if prefix)
