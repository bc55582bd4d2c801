"""Where a mail is kept, including what a Maildir's folder and file names say."""

import re
from dataclasses import dataclass

from connectors.mail.folders import Role, is_archive, role_of_name, role_of_nested, steps
from connectors.mail.labels import names_of_maildir

# File systems that forbid the colon have another sign in its place.
_FLAGS = re.compile(r"[:;!_\uf022]2,([A-Za-z]*)[^:;!]*$")
_UNIQUE_NAME = re.compile(r"\d(?!.*\.(?:eml|mbox|txt|zip|gz|xz|bz2)$)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Filing:
    folder: Role | None = None
    flag: Role | None = None  # set on this one mail, so it outranks labels and the folder
    names: tuple[str, ...] = ()  # as in `Record.filed_under`


def in_maildir(path: str) -> Filing | None:
    """None unless the file is named and placed as a Maildir's mail."""
    *_, folder, state, name = "", "", *steps(path)
    flags = _FLAGS.search(name)
    if state.lower() not in ("cur", "new", "tmp") or not (flags or _UNIQUE_NAME.match(name)):
        return None
    if state.lower() == "tmp":
        return Filing(flag=Role.UNFINISHED) if folder else None
    letters = flags[1] if flags else ""  # small letters are the user's keywords
    flag = Role.TRASH if "T" in letters else Role.DRAFT if "D" in letters else None
    return Filing(_role(folder), flag, names_of_maildir(folder))


def _role(folder: str) -> Role | None:
    if role := role_of_name(folder):
        return role
    if folder.lower().startswith((".", "inbox.", "[")) and folder.lower() != ".maildir":
        return role_of_nested(folder.split("."))
    return None if is_archive(folder) else Role.RECEIVED  # the root is the inbox
