"""iCalendar files: one record for each occurrence of each event."""

import re
from codecs import BOM_UTF8
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from connectors.calendar.blocks import BadEvent, Block, calendars, opens_calendar
from connectors.calendar.events import Event, like, read_event
from connectors.calendar.holidays import lists_holidays
from connectors.calendar.origins import Origin, origin_of
from connectors.calendar.series import MAX_OCCURRENCES, Occurrence, instant, label, nearest, occurrences
from connectors.calendar.zones import Zones
from connectors.contract import (
    Details,
    ExportFile,
    Item,
    Kind,
    Listing,
    Options,
    Party,
    Record,
    Rejected,
    Skipped,
    Voice,
)
from connectors.mail.html import html_lines

SOURCE = "calendar"
MAX_FILE_BYTES = 256 << 20  # the parts of a series come in any order, so a file is read whole

_ANSWERS = {"REPLY", "COUNTER", "DECLINECOUNTER", "REFRESH"}
_HTML = re.compile(r"<(?:br|p|div|ul|ol|b|span|html-blob|a href=[^<>]*) ?/?>", re.IGNORECASE)
_JOINING_INSTRUCTIONS = re.compile(r"^(?:-::~:~::~|_{40})", re.MULTILINE)  # as Google and Teams append them


@dataclass(frozen=True, slots=True)
class _Calendar:
    name: str
    subscribed: bool
    origin: Origin
    cancels: bool
    options: Options


def recognises(file: ExportFile) -> bool:
    return opens_calendar(file.head)


def read(file: ExportFile, options: Options) -> Iterator[Item]:
    with file.open() as stream:
        content = stream.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            yield Rejected(file.place, f"a calendar of over {MAX_FILE_BYTES >> 20} MiB; export it in parts")
            return
        for number, block in enumerate(calendars(content.removeprefix(BOM_UTF8).lstrip()), start=1):
            place = file.place if number == 1 else f"{file.place}, calendar {number}"
            yield from read_calendar(block, place, origin_of(file, block), options)


def read_calendar(block: Block, place: str, origin: Origin, options: Options) -> Iterator[Item]:
    method = block.text("METHOD").upper()
    if method in _ANSWERS:
        yield Skipped(place, "an answer to an invitation, not the event itself")
        return
    zones = Zones(block)
    by_uid: defaultdict[str, list[Event]] = defaultdict(list)
    counts: Counter[str] = Counter()
    for child in block.children:
        counts[child.name] += 1
        if child.name == "VEVENT":
            event_place = f"{place}, event {counts[child.name]}"
            try:
                event = read_event(child, zones, event_place)
            except BadEvent as error:
                yield Rejected(event_place, str(error))
            else:
                by_uid[event.uid].append(event)
        elif child.name in ("VTODO", "VJOURNAL"):
            yield Skipped(f"{place}, {child.name} {counts[child.name]}", "a task or note, not an event")

    name = block.text("X-WR-CALNAME") or block.text("NAME") or origin.name
    calendar = _Calendar(name, origin.subscribed or lists_holidays(block, name), origin, method == "CANCEL", options)
    for events in by_uid.values():
        yield from _read_series(events, calendar)
    if not block.closed and all(child.closed for child in block.children if child.name == "VEVENT"):
        yield Rejected(place, "the calendar is cut short")
    elif not counts["VEVENT"]:
        yield Skipped(place, "a calendar without events")


def _read_series(events: list[Event], calendar: _Calendar) -> Iterator[Item]:
    model = next((event.start for event in events if not event.replaces), None)
    current: dict[str, Event] = {}
    for event in sorted(events, key=lambda event: _version(event.sequence, [event])):
        slot = label(like(event.replaces, model) if event.replaces and model else event.replaces)
        if slot in current:
            yield Skipped(current[slot].place, "another event in the file has the same UID and replaces it")
        current[slot] = event
    main, changes = current.pop("", None), list(current.values())
    place = (main or changes[0]).place
    try:
        found = occurrences(main, changes, calendar.options.now)
    except BadEvent as error:
        yield Rejected(place, str(error))
        return
    if len(found) > MAX_OCCURRENCES:
        yield Skipped(place, f"all but the {MAX_OCCURRENCES} occurrences nearest to today")
        found = nearest(found, calendar.options.now)
    elif not found:
        yield Skipped(place, "a series with no occurrence in the years that are read")

    if main is None:  # single occurrences say nothing about the rest of their series, so they list nothing
        yield from (_record(each, "", _version(each.event.sequence, [each.event]), calendar) for each in found)
        return
    # One version for the series: a changed occurrence counts its own SEQUENCE, which goes when it is deleted.
    version = _version(main.sequence, [main, *changes])
    yield Listing(SOURCE, main.uid, version, frozenset(map(_key, found)))
    yield from (_record(each, next(iter(main.rules), ""), version, calendar) for each in found)


def _version(sequence: int, events: list[Event]) -> str:
    def latest(stamps: Iterable[datetime | None]) -> str:
        return max((f"{stamp:%Y%m%d%H%M%S}" for stamp in stamps if stamp), default="0" * 14)

    return f"{sequence:010}.{latest(event.modified for event in events)}.{latest(event.stamped for event in events)}"


def _key(occurrence: Occurrence) -> str:
    uid = occurrence.event.uid
    return f"{uid}/{label(occurrence.planned)}" if occurrence.planned else uid


def _record(occurrence: Occurrence, rule: str, version: str, calendar: _Calendar) -> Record:
    event = occurrence.event
    text, appended = _description(event.description)
    author = event.organiser or calendar.origin.keeper()
    return Record(
        source=SOURCE,
        key=_key(occurrence),
        external_id=event.uid,
        kind=Kind.EVENT,
        thread=event.uid,
        at=instant(occurrence.start, calendar.options.timezone),
        author=author or Party(),
        voice=Voice.OTHER if calendar.subscribed else Voice.UNKNOWN if author else Voice.OWNER,
        title=event.title,
        text=text,
        quoted=appended,
        participants=event.guests,
        filed_under=(calendar.name,) if calendar.name else (),
        version=version,
        details=_details(occurrence, rule, calendar),
    )


def _description(description: str) -> tuple[str, str]:
    """What the organiser wrote, and what the calendar added."""
    added = _JOINING_INSTRUCTIONS.search(description)
    cut = added.start() if added else len(description)
    text = description[:cut]
    if _HTML.search(text):
        text = "\n".join(line.text for line in html_lines(text.replace("\n", "<br>")))
    return text.strip(), description[cut:]


def _details(occurrence: Occurrence, rule: str, calendar: _Calendar) -> Details:
    event, zone = occurrence.event, calendar.options.timezone
    status = event.status if event.status in ("tentative", "cancelled") else "confirmed"
    details = Details(status="cancelled" if calendar.cancels or event.status == "canceled" else status)
    if isinstance(occurrence.start, datetime):
        details["end"] = instant(occurrence.end, zone).isoformat()
        if occurrence.start.tzinfo is None:
            details["assumed_timezone"] = str(zone)
    else:
        details["start_day"], details["end"] = occurrence.start.isoformat(), occurrence.end.isoformat()
    if event.location:
        details["location"] = event.location
    if rule:
        details["rrule"] = rule
    if event.modified:
        details["created"] = event.modified.isoformat()
    if calendar.name:
        details["calendar"] = calendar.name
    return details
