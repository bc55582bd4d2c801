"""Graph's mail folders, with display names that mislead."""

from tests.live.fake_graph import NOT_FOUND, OWNER, FakeGraph, failure

WELL_KNOWN = ("inbox", "sentitems", "deleteditems", "junkemail", "drafts", "outbox")


def mime(subject, sender="Bob <bob@example.org>", text="Hello."):
    stamp = "" if OWNER in sender else "Received: from a by b; Mon, 3 Aug 2026 10:00:01 +0000\r\n"
    return (
        f"{stamp}From: {sender}\r\nTo: eve@example.org\r\nSubject: {subject}\r\nMessage-ID: <{subject}@example.org>\r\n"
        f"Date: Mon, 3 Aug 2026 10:00:00 +0000\r\n\r\n{text}\r\n"
    ).encode()


class FakeMail(FakeGraph):
    def __init__(self):
        super().__init__()
        self.parents = dict.fromkeys((*map(str.upper, WELL_KNOWN), "Filed", "Search"))
        self.parents |= {"Deep": "Filed", "Binned": "DELETEDITEMS"}
        self.names = {}  # of folders
        self.mails, self.contents, self.log = {}, {}, []

    def add(self, mail_id, folder, content=None, **more):
        self.contents[mail_id] = content or mime(mail_id)
        self.mails[mail_id] = {"id": mail_id, "isDraft": False, "receivedDateTime": "2026-08-03T10:00:01Z"} | more
        self.move(mail_id, folder)

    def move(self, mail_id, folder):
        """To None deletes it."""
        mail = self.mails[mail_id]
        self.report_removed(mail_id, mail.get("parentFolderId"))
        mail["parentFolderId"] = folder
        self.log.append((folder, dict(mail)))
        if folder is None:
            del self.mails[mail_id]

    def categorise(self, mail_id, *categories):
        mail = self.mails[mail_id]
        mail["categories"] = list(categories)
        self.log.append((mail["parentFolderId"], dict(mail)))

    def report_removed(self, mail_id, folder):
        self.log.append((folder, {"id": mail_id, "@removed": {"reason": "deleted"}}))

    def resource(self, path, steps, query):
        match steps:
            case ["mailFolders"]:
                return self._folders(path, None)
            case ["mailFolders", parent, "childFolders"]:
                return self._folders(path, parent)
            case ["mailFolders", name] if name in WELL_KNOWN:
                return 200, {}, {"id": name.upper()}
            case ["mailFolders", "msgfolderroot" | "ROOT"]:
                return 200, {}, {"id": "ROOT", "displayName": "Top of Information Store", "parentFolderId": "STORE"}
            case ["mailFolders", folder] if folder in self.parents:
                name = self.names.get(folder, "Sent Items")
                return 200, {}, {"id": folder, "displayName": name, "parentFolderId": self.parents[folder] or "ROOT"}
            case ["mailFolders", folder, "messages", "delta"] if folder in self.parents:
                return self._delta(path, folder, query)
            case ["messages", one] if one in self.mails:
                return 200, {}, self.mails[one]
            case ["messages", one, "$value"] if one in self.mails:
                return 200, {}, self.contents[one]
        return NOT_FOUND

    def _folders(self, path, parent):
        rows = [
            {"id": one, "displayName": "Sent Items", "childFolderCount": list(self.parents.values()).count(one)}
            | ({"@odata.type": "#microsoft.graph.mailSearchFolder"} if one == "Search" else {})
            for one in self.parents
            if self.parents[one] == parent
        ]
        return self.listing(path, rows)

    def _delta(self, path, folder, query):
        if set(query) == {"$deltatoken"}:
            rows = [row for where, row in self.log[int(query["$deltatoken"]) :] if where == folder]
        elif set(query) == {"$select", "$orderby"}:
            rows = [dict(mail) for mail in reversed(self.mails.values()) if mail["parentFolderId"] == folder]
        else:
            return failure(400)
        return self.listing(path, rows, len(self.log))
