"""Gmail: one listing of the whole mailbox, then its history."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from math import ceil

from connectors.live.contract import (
    CursorExpired,
    Dialogue,
    Entry,
    Fetched,
    Json,
    Link,
    NeedsPerson,
    Page,
    Quota,
    ServiceError,
    SignIn,
    Unavailable,
    Wait,
)
from connectors.live.google import messages
from connectors.live.google.client import Api, Client, connect, target
from connectors.live.google.errors import UNREADABLE, BadRequest, Missing, translated
from connectors.live.google.history import net_changes
from connectors.live.google.labels import Labels
from connectors.live.google.oauth import authorise

API = Api(
    scope="https://www.googleapis.com/auth/gmail.readonly",
    endpoint="https://gmail.googleapis.com/",
    limits={
        "quota_units": 6000,
        "quota_seconds": 60,
        "fetch_units": 60,
        "minimal_units": 20,
        "list_units": 5,
        "history_units": 2,
        "profile_units": 1,
        "labels_units": 1,
    },
)
FETCH_SIZE = 20
BATCH_SIZE = 10  # its parts run at once, and Gmail throttles many concurrent requests
PAGE_SIZE = 500
MAILBOX = "mail"

_target = partial(target, "gmail", "v1", "users", "me")


def sign_in(dialogue: Dialogue) -> SignIn:
    link = authorise(API, dialogue)
    limits = API.limits | link.settings["limits"]
    if any(cost > limits["quota_units"] for name, cost in limits.items() if not name.startswith("quota_")):
        raise NeedsPerson("quota_units must be at least the cost of one request")
    with open_session(link) as mailbox:
        address = mailbox.profile().get("emailAddress") or dialogue.ask("address", "This account's mail address")
    return SignIn(address.lower(), link.settings, (address.lower(),))


def quota(settings: Json) -> Quota:
    limits = API.limits | settings["limits"]
    return Quota(ceil(limits["quota_units"]), limits["quota_seconds"], limits["fetch_units"])


@contextmanager
def open_session(link: Link) -> Iterator["Mailbox"]:
    with connect(link) as client:
        yield Mailbox(client, link)


class Mailbox:
    def __init__(self, client: Client, link: Link) -> None:
        self._client, self._link = client, link
        self._limits: dict[str, float] = API.limits | link.settings["limits"]
        self._takes_batches, self._labels = True, Labels(self._list_labels)

    def scopes(self) -> list[str]:
        return [MAILBOX]

    def profile(self) -> Json:
        """Empty from a server that has no such call."""
        with suppress(Missing):
            return self._execute(_target("profile"), "profile_units")
        return {}

    def changes(self, scope: str, cursor: Json | None) -> Page:
        """`since` is taken before the listing, and moves only with the last page of history."""
        with translated():
            cursor = cursor or {"since": self._head(), "listing": True}
            try:
                return self._listing(cursor) if cursor.get("listing") else self._history(cursor)
            except BadRequest:
                if cursor.get("page"):
                    raise CursorExpired("Gmail no longer knows the page") from None
                raise

    def fetch(self, scope: str, ids: Sequence[str]) -> Iterator[Fetched]:
        cost = self._limits["fetch_units"]
        size = max(1, min(BATCH_SIZE, int(self._limits["quota_units"] // cost)))
        for start in range(0, len(ids), size):
            batch = ids[start : start + size]
            self._link.spend(ceil(cost * len(batch)))
            stops: list[ServiceError] = []
            for message_id, answer in self._download(batch):
                if isinstance(answer, dict):
                    yield messages.fetched(message_id, answer, self._labels, self._link.options)
                elif isinstance(answer, Unavailable | BadRequest):
                    yield Fetched(message_id, failed=not isinstance(answer, Missing))
                else:
                    stops.append(answer)
            if stops:
                raise max(stops, key=lambda stop: (stop.seconds or 0) if isinstance(stop, Wait) else -1)

    def _execute(self, request: str, cost: str) -> Json:
        return self._client.get(request, ceil(self._limits[cost]))

    def _list_labels(self) -> Json:
        """Goes ahead on a full quota, or the batch that filled it would be fetched and dropped again and again."""
        with suppress(Wait):
            self._link.spend(ceil(self._limits["labels_units"]))
        return self._client.get(_target("labels"), units=0)

    def _head(self) -> str | None:
        if head := self.profile().get("historyId"):
            return str(head)
        newest = _target("messages", maxResults=1, includeSpamTrash=True)
        for message in self._execute(newest, "list_units").get("messages", ()):
            request = _target("messages", message["id"], format="minimal")
            return str(self._execute(request, "minimal_units")["historyId"])
        return None

    def _listing(self, cursor: Json) -> Page:
        request = _target("messages", maxResults=PAGE_SIZE, pageToken=cursor.get("page"))
        answer = self._execute(request, "list_units")
        if not answer.keys() & {"messages", "nextPageToken", "resultSizeEstimate"}:  # would empty the mailbox
            raise Unavailable(UNREADABLE)
        entries = [Entry(message["id"]) for message in answer.get("messages", ())]
        if page := answer.get("nextPageToken"):
            return Page(cursor | {"page": page}, entries, more=True)
        return Page({"since": cursor["since"]} if cursor["since"] else None, entries)

    def _history(self, cursor: Json) -> Page:
        request = _target("history", startHistoryId=cursor["since"], maxResults=PAGE_SIZE, pageToken=cursor.get("page"))
        try:
            answer = self._execute(request, "history_units")
        except Missing:
            raise CursorExpired("Gmail's history no longer reaches back far enough") from None
        entries, removed = net_changes(answer.get("history", []))
        if page := answer.get("nextPageToken"):
            return Page(cursor | {"page": page}, entries, removed, more=True)
        return Page({"since": str(answer["historyId"])}, entries, removed)

    def _download(self, ids: Sequence[str]) -> Iterator[tuple[str, Json | ServiceError]]:
        requests = [_target("messages", message_id, format="raw") for message_id in ids]
        if self._takes_batches:
            try:
                answers = self._client.try_get_all(requests)
            except Missing:
                self._takes_batches = False
            else:
                yield from zip(ids, answers, strict=True)
                return
        for message_id, request in zip(ids, requests, strict=True):
            answer = self._client.try_get(request)
            yield message_id, answer
            if isinstance(answer, Wait):
                return
