"""Gmail's API on 127.0.0.1.

with FakeGmail() as gmail:
    gmail.add(raw, ["SENT"])
    memory.connect("gmail", **gmail.answers)
"""

import json
import re
from base64 import urlsafe_b64encode
from bisect import bisect_left, bisect_right, insort
from collections import Counter, deque
from dataclasses import dataclass
from itertools import islice

from tests.live.fake_google import FAULTS, FakeGoogle, error, ok, route_of

_PART = re.compile(r"Content-ID: <([^>]+)>.*?\nGET (\S+) HTTP", re.DOTALL)
_FIRST_ARRIVAL = 1_780_000_000


@dataclass
class Mail:
    raw: bytes
    labels: set[str]
    arrived: int  # in milliseconds
    history_id: int = 0


class FakeGmail(FakeGoogle):
    def __init__(self, address="me@example.com"):
        super().__init__(address)
        self.mails = {}
        self.labels = {}  # the owner's own: names by id
        self.fetches = Counter()  # how often each id's content was served
        self.broken = set()  # ids, or "labels", that always answer 500
        self.bare_history = False  # its messages hold only ids
        self._order = []  # (arrived, id) of every mail there ever was, oldest first
        self._history = []
        self._head = self._oldest = 2**63  # too large for a signed integer
        self._part_faults = deque()

    def add(self, raw, labels=("INBOX",), *, at=None):
        """Returns its id. Without `at`, the time of its arrival, each mail comes a second after the last."""
        with self.lock:
            number = len(self._order)
            mail_id = f"{0x18F0000000000000 + number:x}"
            arrived = int(1000 * (at.timestamp() if at else _FIRST_ARRIVAL + number))
            self.mails[mail_id] = Mail(raw.encode() if isinstance(raw, str) else raw, set(labels), arrived)
            insort(self._order, (arrived, mail_id))
            self._note("messagesAdded", mail_id)
            return mail_id

    def label(self, name):
        """Makes one, and returns its id."""
        with self.lock:
            label = f"Label_{len(self.labels) + 1}"
            self.labels[label] = name
            return label

    def relabel(self, mail_id, *, add=(), remove=()):
        with self.lock:
            labels = self.mails[mail_id].labels
            for kind, changed in (("labelsRemoved", labels & set(remove)), ("labelsAdded", set(add) - labels)):
                if changed:
                    labels ^= changed
                    self._note(kind, mail_id, labelIds=sorted(changed))

    def trash(self, mail_id):
        self.relabel(mail_id, add=["TRASH"], remove=["INBOX"])

    def untrash(self, mail_id):
        self.relabel(mail_id, remove=["TRASH"])

    def delete(self, mail_id):
        with self.lock:
            self._note("messagesDeleted", mail_id)
            del self.mails[mail_id]

    def expire_history(self):
        with self.lock:
            self._head = self._oldest = self._head + 7
            self._history.clear()

    @property
    def has_faults_queued(self):
        return bool(self._faults or self._part_faults)

    def fail_next(self, fault, *, retry_after=None):
        """Also takes "part", for a 500 in one part of the next batch."""
        if fault == "part":
            self.fail_part("500")
        else:
            super().fail_next(fault, retry_after=retry_after)

    def fail_part(self, fault, *, retry_after=None):
        headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
        with self.lock:
            self._part_faults.append(error(*FAULTS[str(fault)], headers=headers))

    def serve(self, steps, query, headers, body):
        match steps:
            case ["batch"]:
                return self._batch(body.decode())
            case ["gmail", "v1", "users", "me", "profile"]:
                return ok({"emailAddress": self.address, "historyId": str(self._head)})
            case ["gmail", "v1", "users", "me", "labels"]:
                if "labels" in self.broken:
                    return error(*FAULTS["500"])
                names = {"INBOX": "INBOX", "SENT": "SENT"} | self.labels
                return ok({"labels": [{"id": label, "name": name} for label, name in names.items()]})
            case ["gmail", "v1", "users", "me", "messages", mail_id]:
                return self._get(mail_id)
            case ["gmail", "v1", "users", "me", "messages" | "history" as listing]:
                if not re.fullmatch(r"(\d+(:\w+)?)?~?", query.get("pageToken", "")):
                    return error(400, "invalidArgument")
                size = min(int(query.get("maxResults", 100)), 500, self.page_size)
                token = query.get("pageToken", "").rstrip("~")
                return (self._list if listing == "messages" else self._list_history)(query, token, size)
        return error(404, "notFound")

    def _note(self, kind, mail_id, **more):
        self._head += 7
        self.mails[mail_id].history_id = self._head
        ids = {"id": mail_id, "threadId": mail_id}
        message = ids if self.bare_history else ids | {"labelIds": sorted(self.mails[mail_id].labels)}
        self._history.append({"id": str(self._head), "messages": [ids], kind: [{"message": message, **more}]})

    def _list(self, query, token, size):
        if following := self.empty_page(query):
            return ok({"nextPageToken": following, "resultSizeEstimate": 0})
        arrived, _, last = token.partition(":")
        end = bisect_left(self._order, (int(arrived), last)) if token else len(self._order)
        older = (self._order[index] for index in range(end - 1, -1, -1))
        hidden = set() if query.get("includeSpamTrash") == "true" else {"SPAM", "TRASH"}
        shown = (key for key in older if key[1] in self.mails and not hidden & self.mails[key[1]].labels)
        page = list(islice(shown, size))
        answer = {"resultSizeEstimate": len(page)}
        if page:
            answer["messages"] = [{"id": mail_id, "threadId": mail_id} for _, mail_id in page]
        if next(shown, None):
            answer["nextPageToken"] = "{}:{}".format(*page[-1])
        return ok(answer)

    def _list_history(self, query, token, size):
        if int(query["startHistoryId"]) < self._oldest:
            return error(404, "notFound")
        answer = {"historyId": str(self._head)}
        if following := self.empty_page(query):
            return ok(answer | {"nextPageToken": following})
        start = bisect_right(self._history, int(token or query["startHistoryId"]), key=lambda record: int(record["id"]))
        if page := self._history[start : start + size]:
            answer["history"] = page
        if start + size < len(self._history):
            answer["nextPageToken"] = page[-1]["id"]
        return ok(answer)

    def _get(self, mail_id):
        if mail_id in self.broken:
            return error(*FAULTS["500"])
        if (mail := self.mails.get(mail_id)) is None:
            return error(404, "notFound")
        self.fetches[mail_id] += 1
        message = {
            "id": mail_id,
            "threadId": mail_id,
            "historyId": str(mail.history_id),
            "internalDate": str(mail.arrived),
            "raw": urlsafe_b64encode(mail.raw).decode(),
        }
        return ok(message | ({"labelIds": sorted(mail.labels)} if mail.labels else {}))

    def _batch(self, body):
        calls = _PART.findall(body)
        if len(calls) > 100:
            return error(400, "badRequest")
        parts = []
        for content_id, target in reversed(calls):  # they come in any order
            fault = self._part_faults.popleft() if self._part_faults else None
            status, answer, headers = fault or self.serve(*route_of(target), {}, b"")
            lines = [
                *("--part", "Content-Type: application/http", f"Content-ID: <response-{content_id}>", ""),
                *(f"HTTP/1.1 {status} Status", "Content-Type: application/json"),
                *(f"{name}: {value}" for name, value in headers.items()),
                *("", json.dumps(answer), ""),
            ]
            parts.append("\r\n".join(lines))
        return 200, "".join([*parts, "--part--\r\n"]).encode(), {"Content-Type": "multipart/mixed; boundary=part"}
