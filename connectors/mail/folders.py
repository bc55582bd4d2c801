"""What a mail's labels or folder say about it."""

import re
import unicodedata
from enum import StrEnum
from functools import lru_cache

from connectors.mail import folder_names


class Role(StrEnum):
    # In order of precedence, for a mail with several labels.
    UNFINISHED = "unfinished"
    SPAM = "spam"
    TRASH = "trash"
    DRAFT = "draft"
    SENT = "sent"
    RECEIVED = "received"


_LABEL = re.compile(r'"[^"]*"|[^,"]+')
_DECORATION = re.compile(
    r"^(?:\[[^\]]*\][/.]?|inbox[./](?!mbox|mbx|sbd)|\.)|(?:-\d+)?(?:\.(?:mbox|mbx|sbd|gz|xz|bz2|zip))*$"
)
# Between a mailbox and its mail, Apple puts a UUID, Data, digits and Messages.
_NAMELESS = re.compile(r"mbox|cur|new|data|messages|[\d-]*|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)
_MAILBOX_SUFFIXES = (".mbox", ".sbd")
_IMAP_ENCODED = re.compile(r"&([A-Za-z0-9+,]*)-")


def _plain(name: str) -> str:
    # macOS decomposes accents in file names, and a Turkish capital I folds to two characters.
    folded = unicodedata.normalize("NFKC", name).casefold().replace("i\u0307", "i")
    return folded.replace("_", " ").replace("’", "'").strip()


def _names(listed: str) -> frozenset[str]:
    return frozenset(map(_plain, listed.split(",")))


_ROLES = {
    name: role
    for role, listed in (
        (Role.SPAM, folder_names.SPAM),
        (Role.TRASH, folder_names.TRASH),
        (Role.DRAFT, folder_names.DRAFT),
        (Role.SENT, folder_names.SENT),
        (Role.RECEIVED, folder_names.INBOX),
    )
    for name in _names(listed)
}
_ARCHIVES, _CHATS = _names(folder_names.ARCHIVE), _names(folder_names.CHAT)


@lru_cache(maxsize=1024)
def role_of_labels(header: str, *, from_elsewhere: bool) -> Role | None:
    """Gmail labels all sent mail as such, so labelled mail with no other role was received."""
    names = _label_names(header)
    roles = {_ROLES.get(name) for name in names}
    role = next((role for role in Role if role in roles), Role.RECEIVED)
    # People's own labels can be another language's word for "sent" or "draft". Gmail reserves only the English ones.
    if from_elsewhere and role in (Role.SENT, Role.DRAFT) and names.isdisjoint(("sent", "draft", "drafts")):
        return None if role is Role.SENT else Role.RECEIVED
    return role


@lru_cache(maxsize=1024)
def labelled_as_chat(header: str) -> bool:
    return not _CHATS.isdisjoint(_label_names(header))


def role_of_mailbox(path: str) -> Role | None:
    *folders, name = steps(path)
    return _discarded_with_parent(folders) or role_of_name(name) or role_of_folder(path)


def role_of_folder(path: str) -> Role | None:
    """Only the nearest named folder counts: those above it describe the disk, not the mail."""
    folders = steps(path)[:-1]
    return _discarded_with_parent(folders) or role_of_name(_nearest_named(folders))


def role_of_nested(names: list[str]) -> Role | None:
    """Of the last of these mail folders, each of which lies in the one before."""
    return _discarded(names[:-1]) or role_of_name(_nearest_named(names))


def role_of_name(name: str) -> Role | None:
    return _ROLES.get(_bare(name))


def is_archive(name: str) -> bool:
    return _bare(name) in _ARCHIVES


def is_mailbox(folder: str) -> bool:
    return folder.lower().endswith(_MAILBOX_SUFFIXES)


def is_nameless(folder: str) -> bool:
    return _NAMELESS.fullmatch(folder) is not None


def from_imap(name: str) -> str:
    """Servers keep names in IMAP's variant of UTF-7: Entw&APw-rfe."""
    return _IMAP_ENCODED.sub(_decoded, name)


def steps(path: str) -> list[str]:
    return path.replace("\\", "/").split("/")


def _label_names(header: str) -> set[str]:
    return set(map(_bare, _LABEL.findall(header)))


def _nearest_named(folders: list[str]) -> str:
    return next((folder for folder in reversed(folders) if not is_nameless(folder)), "")


def _discarded_with_parent(folders: list[str]) -> Role | None:
    return _discarded(list(filter(is_mailbox, folders)))


def _discarded(parents: list[str]) -> Role | None:
    """A deleted folder moves into the trash, and keeps its name."""
    return next((role for role in map(role_of_name, parents) if role in (Role.SPAM, Role.TRASH)), None)


def _bare(name: str) -> str:
    return _DECORATION.sub("", _plain(from_imap(name[:200])))


def _decoded(found: re.Match[str]) -> str:
    try:
        return f"+{found[1].replace(',', '/')}-".encode().decode("utf-7") if found[1] else "&"
    except UnicodeError:  # not encoded after all, as in R&D-2026
        return found[0]
