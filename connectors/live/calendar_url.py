"""A calendar's secret iCalendar address. Each UID is an entry, and every change lists the whole file again."""

import re
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, fields, replace
from pathlib import Path
from urllib.parse import urlsplit

from connectors.calendar.blocks import Block, calendars, opens_calendar
from connectors.calendar.ics import read_calendar
from connectors.calendar.origins import Origin
from connectors.contract import Item, Listing, Record, Rejected, content_hash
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
    SignIn,
    Unavailable,
)
from connectors.live.secret_download import download, is_private

FETCH_SIZE = 1000  # any number costs one download

_WEBCAL = re.compile(r"^webcals?://", re.IGNORECASE)
_IS_OWN = {"own": True, "followed": False}
# The version holds DTSTAMP, and the calendar's name is among the details too.
_CONTENT_FIELDS = [field.name for field in fields(Record) if field.name not in ("version", "filed_under")]


@dataclass(frozen=True, slots=True)
class _File:
    calendars: list[Block]
    conditions: dict[str, str]


def sign_in(dialogue: Dialogue) -> SignIn:
    url = secure_url(dialogue.ask("url", "The calendar's secret address (https or webcal)", secret=True))
    whose = dialogue.ask("whose", "Is it your own calendar, or one that you only follow? (own or followed)")
    if (is_own := _IS_OWN.get(whose.strip().lower())) is None:
        raise NeedsPerson("say whose calendar it is: own or followed")
    ca_file = dialogue.given("ca_file")
    settings = {"url": url, "own": is_own, "ca_file": str(Path(ca_file).expanduser().resolve()) if ca_file else None}
    _download(settings, {})
    return SignIn(_label(url), settings)


def secure_url(given: str) -> str:
    url = _WEBCAL.sub("https://", given.strip())
    if not is_private(url):
        raise NeedsPerson("the address must begin with https:// or webcal://")
    return url


def quota(settings: Json) -> Quota | None:
    return None


def open_session(link: Link) -> AbstractContextManager["_Session"]:
    return nullcontext(_Session(link))


class _Session:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._changed: _File | None = None  # kept for the listing that follows

    def scopes(self) -> list[str]:
        return ["calendar"]

    def changes(self, scope: str, cursor: Json | None) -> Page:
        reading = f"{self._link.options.now:%Y-%m-%d} {self._link.settings['own']}"
        if cursor is None:
            file = self._whole_file()
            cursor = {"reading": reading, "conditions": file.conditions, "digest": _digest(file)}
            return Page(cursor, [_entry(*series) for series in self._read(file).items()])
        if cursor["reading"] != reading:
            raise CursorExpired("endless series move forward each day")
        if (latest := _download(self._link.settings, cursor["conditions"])) is None:
            return Page(cursor)
        if _digest(latest) == cursor["digest"]:
            return Page(cursor | {"conditions": latest.conditions})
        self._changed = latest
        raise CursorExpired("the calendar has changed")

    def fetch(self, scope: str, ids: Sequence[str]) -> Iterator[Fetched]:
        series = self._read(self._whole_file())
        for entry in ids:  # only a listing removes one
            items = series.get(entry)
            yield Fetched(entry, items or (), failed=items is None)

    def _whole_file(self) -> _File:
        file, self._changed = self._changed or _download(self._link.settings, {}), None
        assert file is not None  # there was no condition
        return file

    def _read(self, file: _File) -> dict[str, list[Item] | None]:
        """By hash, since a UID can be any text. None for a series with a damaged event: the rest could mislead."""
        place, origin = _label(self._link.settings["url"]), Origin(subscribed=not self._link.settings["own"])
        series: defaultdict[str, list[Item]] = defaultdict(list)
        damaged = set()
        for calendar in file.calendars:
            events = (child for child in calendar.children if child.name == "VEVENT")
            at_place = {f"{place}, event {number}": event for number, event in enumerate(events, start=1)}
            for item in read_calendar(calendar, place, origin, self._link.options):
                if isinstance(item, Record | Listing):
                    series[item.thread].append(_apart(item, place) if origin.subscribed else item)
                elif isinstance(item, Rejected):
                    damaged.add(at_place[item.place].text("UID"))
        return {content_hash(uid): None if uid in damaged else series[uid] for uid in (*series, *damaged) if uid}


def _download(settings: Json, conditions: dict[str, str]) -> _File | None:
    if (found := download(settings["url"], conditions, settings["ca_file"])) is None:
        return None
    if not opens_calendar(found.content):
        raise Unavailable("the address gives something other than a calendar, perhaps a login page")
    blocks = calendars(found.content.removeprefix(BOM_UTF8).lstrip())
    if not blocks or not all(block.closed for block in blocks):
        raise Unavailable("the calendar is cut short")
    return _File(blocks, found.conditions)


def _apart(item: Record | Listing, label: str) -> Record | Listing:
    """The owner may have the same event in their own calendar, and this copy must not replace theirs."""
    if isinstance(item, Record):
        return replace(item, key=f"{label}/{item.key}", thread=f"{label}/{item.thread}")
    return replace(item, thread=f"{label}/{item.thread}", keys=frozenset(f"{label}/{key}" for key in item.keys))


def _label(url: str) -> str:
    return f"{urlsplit(url).hostname}/{content_hash(url)[:6]}"


def _digest(file: _File) -> str:
    """Spares reading the events. Google stamps them with the time of the download, and shuffles them."""
    blocks = (block for calendar in file.calendars for block in (calendar, *calendar.children))
    return content_hash(*sorted(repr((block.own_lines | {"DTSTAMP": []}, block.source)) for block in blocks))


def _entry(entry_id: str, items: list[Item] | None) -> Entry:
    if items is None:
        return Entry(entry_id, "damaged")
    records = (item for item in items if isinstance(item, Record))
    stamp = content_hash(*(str(getattr(record, name)) for record in records for name in _CONTENT_FIELDS))
    return Entry(entry_id, stamp, items=items)
