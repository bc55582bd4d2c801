"""The mail folders that are read. Display names can be anything, in any language, so they give no role."""

from collections.abc import Iterator

from connectors.live.contract import Unavailable
from connectors.live.microsoft.graph import Graph, found, path
from connectors.mail.folders import Role

_ROLES = {"sentitems": Role.SENT, "inbox": Role.RECEIVED}
_DISCARDED = ("deleteditems", "junkemail", "drafts")
# Unsent mail, Outlook's copies of conflicting items, and transcripts that hold both people's words.
_NOT_MAIL = ("outbox", "syncissues", "conversationhistory")


def mail_folders(graph: Graph) -> dict[str, Role | None]:
    """By id, with sent mail and the inbox first."""
    names = (*_ROLES, *_DISCARDED, *_NOT_MAIL)
    answers = graph.get_each({name: path("me", "mailFolders", name, select="id") for name in names})
    ids = {name: folder["id"] for name in names if (folder := found(answers[name]))}
    if not ids.keys() >= {*_ROLES, *_DISCARDED}:
        raise Unavailable("Microsoft cannot find the mailbox's standard folders")
    left_out = {one for name, one in ids.items() if name not in _ROLES}
    roles: dict[str, Role | None] = {ids[name]: role for name, role in _ROLES.items()}
    return roles | {one: roles.get(one) for one in _below(graph, ("me", "mailFolders"), left_out)}


def folder_path(graph: Graph, folder: str) -> str:
    """Its display name, after those of the folders around it."""
    above = {graph.get(path("me", "mailFolders", "msgfolderroot", select="id")).get("id")}
    names: list[str] = []
    current: str | None = folder
    while current and current not in above:
        above.add(current)
        about = graph.get(path("me", "mailFolders", current, select="displayName,parentFolderId"))
        names.insert(0, about.get("displayName") or "")
        current = about.get("parentFolderId")
    return "/".join(names)


def _below(graph: Graph, parent: tuple[str, ...], left_out: set[str]) -> Iterator[str]:
    for folder in graph.every(path(*parent, select="id,childFolderCount", top=250)):
        if folder["id"] not in left_out and not folder.get("@odata.type", "").endswith("mailSearchFolder"):
            yield folder["id"]
            if folder.get("childFolderCount", 1):
                yield from _below(graph, ("me", "mailFolders", folder["id"], "childFolders"), left_out)
