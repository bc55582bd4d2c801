"""Google Calendar: a sync token for each of the owner's calendars, and an entry for each event or whole series."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from math import ceil

from connectors.contract import Listing
from connectors.live.contract import (
    CursorExpired,
    Dialogue,
    Entry,
    Fetched,
    Json,
    Link,
    Page,
    Quota,
    SignIn,
)
from connectors.live.google.client import Api, Client, connect, target
from connectors.live.google.errors import BadRequest, Missing, translated
from connectors.live.google.events import Calendar, is_cancelled, read_series
from connectors.live.google.oauth import authorise

API = Api(
    scope="https://www.googleapis.com/auth/calendar.readonly",
    endpoint="https://www.googleapis.com/calendar/v3/",
    limits={"quota_units": 600, "quota_seconds": 60},
)
FETCH_SIZE = 10
PAGE_SIZE = 250
LARGEST_PAGE = 2500
RELIST_AFTER = timedelta(days=7)  # so that endless series reach further


def sign_in(dialogue: Dialogue) -> SignIn:
    link = authorise(API, dialogue)
    with open_session(link) as calendars:
        address = calendars.scopes()[0].lower()
    return SignIn(address, link.settings | {"address": address}, (address,))


def quota(settings: Json) -> Quota:
    limits = API.limits | settings["limits"]
    return Quota(ceil(limits["quota_units"]), limits["quota_seconds"], fetch_units=2)


@contextmanager
def open_session(link: Link) -> Iterator["Calendars"]:
    with connect(link) as client:
        yield Calendars(client, link)


class Calendars:
    def __init__(self, client: Client, link: Link) -> None:
        self._client, self._link = client, link
        self._scanned: dict[str, dict[str, str]] = {}

    def scopes(self) -> list[str]:
        """The main calendar, which is named after the account, and then the others that the owner made."""
        with translated():
            pages = self._pages("users", "me", "calendarList", maxResults=PAGE_SIZE, showHidden=True)
            listed = [calendar for page in pages for calendar in _items(page)]
            main: str = [calendar["id"] for calendar in listed if calendar.get("primary")].pop()
            return [main, *(calendar["id"] for calendar in listed if _was_made_by(main, calendar))]

    def changes(self, scope: str, cursor: Json | None) -> Page:
        self._scanned.pop(scope, None)
        now = self._link.options.now
        cursor = cursor or {"listed": now.isoformat()}
        token, page = cursor.get("token"), cursor.get("page")
        if token and not page and now - datetime.fromisoformat(cursor["listed"]) > RELIST_AFTER:
            raise CursorExpired("the series are due to be extended")
        request = target(
            "calendars", scope, "events", maxResults=PAGE_SIZE, showDeleted=True, syncToken=token, pageToken=page
        )
        try:
            answer = self._client.get(request)
        except (BadRequest, Missing):
            if token or page:
                raise CursorExpired("Google Calendar no longer knows the cursor") from None
            raise
        with translated():
            events = _items(answer)
        entries, removed = self._entries(events, self._calendar(answer), is_listing=not token)
        if page := answer.get("nextPageToken"):
            return Page(cursor | {"page": page}, entries, removed, more=True)
        token = answer.get("nextSyncToken")
        return Page({"listed": cursor["listed"], "token": token} if token else None, entries, removed)

    def fetch(self, scope: str, ids: Sequence[str]) -> Iterator[Fetched]:
        for series_id in ids:
            with translated():
                uid = self._uid(scope, series_id)
                pages = list(self._event_pages(scope, iCalUID=uid, showDeleted=True)) if uid else []
                found = [event for page in pages for event in _items(page)]
                own = [event for event in found if _series_of(event) == series_id]
            items = read_series(series_id, own, self._calendar(pages[0])) if own else iter(())
            # The halves of a series that was split can share a UID, and then neither speaks for all of it.
            if any(_series_of(event) != series_id and not is_cancelled(event) for event in found):
                items = (item for item in items if not isinstance(item, Listing))
            yield Fetched(series_id, items)

    def _entries(self, events: list[Json], calendar: Calendar, *, is_listing: bool) -> tuple[list[Entry], list[str]]:
        """The parts of a series can lie on different pages, so it is fetched whole when any of them is named."""
        entries: dict[str, Entry] = {}
        deleted = []
        for event in events:
            series_id = _series_of(event)
            if is_cancelled(event) and is_listing:
                continue
            if "recurringEventId" in event or ("recurrence" in event and not is_cancelled(event)):
                entries[series_id] = Entry(series_id, stamp=None)
            elif is_cancelled(event):
                deleted.append(series_id)
            elif series_id not in entries:
                items = list(read_series(series_id, [event], calendar))
                entries[series_id] = Entry(series_id, event.get("etag"), items=items)
        for series_id in entries.keys() & deleted:  # only a fetch can tell what is left of it
            entries[series_id] = Entry(series_id, stamp=None)
        return list(entries.values()), [series_id for series_id in deleted if series_id not in entries]

    def _uid(self, scope: str, series_id: str) -> str | None:
        """Someone who was invited to single occurrences has no main event to ask, so the calendar is searched."""
        with suppress(Missing):
            if uid := self._client.get(target("calendars", scope, "events", series_id)).get("iCalUID"):
                return str(uid)
        if scope not in self._scanned:
            pages = self._event_pages(scope, fields="kind,nextPageToken,items(id,recurringEventId,iCalUID)")
            events = (event for page in pages for event in _items(page))
            self._scanned[scope] = {_series_of(event): event["iCalUID"] for event in events if "iCalUID" in event}
        return self._scanned[scope].get(series_id)

    def _event_pages(self, scope: str, **query: str | int) -> Iterator[Json]:
        return self._pages("calendars", scope, "events", maxResults=LARGEST_PAGE, **query)

    def _pages(self, *steps: str, **query: str | int) -> Iterator[Json]:
        token = None
        while True:
            page = self._client.get(target(*steps, **query, pageToken=token))
            yield page
            if not (token := page.get("nextPageToken")):
                return

    def _calendar(self, page: Json) -> Calendar:
        settings, options = self._link.settings, self._link.options
        if "first_synced" not in settings:
            settings["first_synced"] = options.now.isoformat()
            self._link.save(settings)
        first_synced = datetime.fromisoformat(settings["first_synced"])
        return Calendar(page.get("summary", ""), page.get("timeZone", ""), settings["address"], first_synced, options)


def _items(page: Json) -> list[Json]:
    """An empty page may have no items, but an answer that is no page at all must not pass for an empty calendar."""
    return list(page.get("items", ()) if "kind" in page else page["items"])


def _series_of(event: Json) -> str:
    return str(event.get("recurringEventId") or event["id"])


def _was_made_by(owner: str, calendar: Json) -> bool:
    """The role "owner" alone only means that they may manage it, as an assistant manages someone else's."""
    return bool(
        calendar.get("accessRole") == "owner"
        and calendar["id"].endswith("@group.calendar.google.com")
        and calendar.get("dataOwner", owner).lower() == owner.lower()
    )
