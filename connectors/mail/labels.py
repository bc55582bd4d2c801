"""A mail's labels and folders, by the names that its owner sees."""

import csv
import re
from functools import lru_cache
from itertools import takewhile

from connectors.filing import distinct
from connectors.mail.folders import from_imap, is_mailbox, is_nameless, steps

_SUFFIXES = re.compile(r"(?:\.(?:mbox|mbx|sbd|gz|xz|bz2))+$", re.IGNORECASE)
_MAX_HEADER, _MAX_LABEL = 20_000, 250  # longer than any of Gmail's


@lru_cache(maxsize=1024)
def names_in_header(header: str) -> tuple[str, ...]:
    """Takeout quotes a label that holds a comma."""
    line = " ".join(header[:_MAX_HEADER].replace("\x00", "").split())
    return distinct(name.strip()[:_MAX_LABEL] for row in csv.reader([line], skipinitialspace=True) for name in row)


def names_of_mailbox(path: str) -> tuple[str, ...]:
    """Of a file of many mails. Apple calls each one mbox, and names the folder around it."""
    *folders, name = steps(path)
    return _nested(folders if name == "mbox" and folders and is_mailbox(folders[-1]) else [*folders, name])


def names_of_folder(path: str) -> tuple[str, ...]:
    """Of a file of one mail, if it lies in a mail program's store. Other folders describe the disk, not the mail."""
    folders = steps(path)[:-1]
    if len(folders) > 1 and folders[-1] == "cur":  # Thunderbird's own kind of Maildir
        return _nested(folders[:-1])
    while folders and is_nameless(folders[-1]):
        folders.pop()
    return _nested(folders) if folders and is_mailbox(folders[-1]) else ()


def names_of_maildir(folder: str) -> tuple[str, ...]:
    """Most programs nest its folders with dots, but a name can hold one too."""
    name = from_imap(folder).strip(".")
    return distinct([name.replace(".", "/"), name])


def _nested(names: list[str]) -> tuple[str, ...]:
    parents = list(takewhile(is_mailbox, reversed(names[:-1])))[::-1]
    return distinct(["/".join(from_imap(_SUFFIXES.sub("", name)) for name in (*parents, names[-1]))])
