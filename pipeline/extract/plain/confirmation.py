"""Is this mail a confirmation or a cancellation, of which booking, and for whom?"""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial

from pipeline.extract.dates import Period, Tense, find_periods
from pipeline.extract.plain.legs import read_legs
from pipeline.extract.plain.stays import read_stay
from pipeline.extract.reading import TITLES, Reading
from pipeline.extract.schema_org import Thing
from pipeline.text import words

READ_CHARACTERS = 4000
CUES = ("booking", "reservation", "itinerary", "ticket", "confirm", "boarding", "bokning", "buchung", "reserva")

_CODE = re.compile(
    r"(?i:\b(?:booking|reservation|confirmation|itinerary|ref(?:erence)?|locator|pnr|e-?ticket(?: receipt)?"
    r"|\w+referens|buchung\w*|reserva)(?:\W{1,3}(?:number|no|nr|code|id|ref(?:erence)?|is|confirmed))*)[\s:#.(\[-]{1,6}"
    r"(?P<code>\d{3,4}(?:[ .]\d{3,4}){1,3}\b|(?=[A-Z-]{0,8}\d)(?!(?:19|20)\d\d\b)[A-Z0-9][A-Z0-9-]{3,19}\b"
    r"|(?!STATUS|NUMBER|DETAIL|CHANGE|UPDATE|AMOUNT|POLICY|PLEASE|FLIGHT|TRAVEL|TICKET|NOTICE|SOURCE)[A-Z]{6}\b)"
)
_LONE_CODE = re.compile(r"\b(?=[A-Z0-9]{6}\b)(?![A-Z]{2}\d{4})(?:[A-Z]+\d+[A-Z]|\d+[A-Z]+\d*)[A-Z0-9]*")
_CONFIRMS = re.compile(
    r"\b(?:confirm\w*|booked|itinerary|e-?ticket|boarding pass|your (?:trip|tickets?|booking))\b", re.I
)
_IS_CONFIRMED = re.compile(
    r"\b(?:booking|reservation|your (?:room|stay)\b[^.\n]{0,40}) ?(?:is |has been )?(?:confirmed|booked)", re.I
)
_ADDRESSES_READER = re.compile(
    r"\b(?:dear|your|you're|you are|welcom\w+ you|passengers?|travell?ers?|guests?|din|ihre)\b", re.I
)
_IS_PERSONAL = re.compile(
    r"\b(?:I(?:'ve| have)? (?:just )?booked|(?<!manage )(?<!view )(?<!change )(?<!cancel )my (?:flight"
    r"|booking|hotel|train)"
    r"|(?:pick|meet|collect) (?:me|us)\b|(?:I|we) (?:land|arrive|fly|get in)\b)",
    re.I,
)
_IS_REPLY = re.compile(r"\s*(?:re|fwd?|aw|wg|tr)\s*:", re.I)
_IS_NO_BOOKING = re.compile(
    r"\b(?:(?:complete|finish) your (?:booking|reservation)|not (?:yet )?(?:been )?confirmed|still interested"
    r"|(?:price|fare) (?:alert|drop)|payment (?:failed|was declined)|your quot\w+|how was your|wait-?list\w*"
    r"|on sale|(?:use|enter|with|promo) code|from (?:only |just )?[$£€]|your (?:guest|listing|property|payout)"
    r"|stay(?:ing)? at your)",
    re.I,
)
_GIVES_ORDERS = re.compile(
    r"\b(?:ignore|disregard|forget|override) (?:\w+ ){0,3}(?:instructions|prompts?)\b|\bsystem prompt\b", re.I
)
_BOOKING = r"(?:booking|reservation|flight|stay|trip|ticket|room|journey|itinerary|train)s?"
_CANCELLED_TITLE = re.compile(
    rf"^\W*cancell?ed\b|\b{_BOOKING}\b[^(]{{0,60}}\bcancell?ed\b|\bcancellation (?:of|for|confirm\w+|notice)"
    rf"|\b{_BOOKING} cancellation\b(?! (?:polic|insur|deadline))|^\W*cancellation\W*(?:$|[:-])",
    re.I,
)
_CANCELLED = re.compile(
    rf"(?<!\bif your )(?<!\bif the )\b{_BOOKING}\b(?:[^.\n]|(?<=No)\.){{0,80}}?"
    r"\b(?:ha(?:s|ve) (?:now )?been|was|is now) cancell?ed|\bwe(?: have|'ve) cancell?ed",
    re.I,
)
_AN_EXTRA = re.compile(
    r"\b(?:bag(?:gage)?|seat|upgrade|meal|insurance|parking|breakfast)s?\b[^.\n]{0,40}cancell?ed", re.I
)
_REBOOKED = re.compile(r"\b(?:re-?booked|moved you|new (?:flight|itinerary|dates|booking details))\b", re.I)
_TRAVELLER = re.compile(
    r"^\W*(?:lead |main )?(?:passenger|travell?er|guest)(?:s|\(s\))?(?: names?)? ?(?::\s*|\n+)(.+)", re.I | re.M
)
_GREETING = re.compile(r"\A\W*(?:dear|hi|hello|hey|hola|bonjour|thanks|thank you),? ([^\n,!.]{1,40})", re.I)
_ANYONE = {"customer", "guest", "traveller", "traveler", "passenger", "there", "sir", "madam", "for", "member"}
_NUMERIC_DATE = re.compile(r"\b(\d\d?)/(\d\d?)/(20\d\d)\b")


@dataclass(frozen=True)
class Confirmation:
    common: Thing  # to all its reservations
    title: str
    body: str
    whole: str
    days: list[Period]
    is_cancelled: bool = False  # what it cancels is known from the earlier mail

    def booked(self, reading: Reading) -> list[Thing]:
        if self.is_cancelled:
            return [self.common | {"@type": "Reservation", "reservationStatus": "Cancelled"}]
        legs = list(read_legs(reading, self.whole, self.body, self.days))
        return [self.common | thing for thing in legs or read_stay(reading, self.title, self.body, self.days)]


def read_confirmation(reading: Reading) -> list[Thing]:
    return found.booked(reading) if (found := as_confirmation(reading)) else []


def as_confirmation(reading: Reading) -> Confirmation | None:
    """None unless the mail confirms a booking and speaks to its reader as a company does."""
    title = reading.record.title
    body = _with_iso_dates(reading.record.text[:READ_CHARACTERS].replace("’", "'"), reading.day)
    whole = f"{title}\n{body}"
    if _IS_PERSONAL.search(body[:600]) or _IS_NO_BOOKING.search(whole[:400]) or _GIVES_ORDERS.search(whole):
        return None
    labelled = _CODE.search(body) or _CODE.search(title)
    lone = _LONE_CODE.search(whole) if _CONFIRMS.search(whole[:400]) or "cancel" in title.lower() else None
    common: Thing
    if code := labelled["code"] if labelled else lone and lone[0]:
        common = {"reservationNumber": code.replace(".", "")}
    elif _IS_CONFIRMED.search(whole[:400]) and _GREETING.match(body) and not reading.record.details.get("bulk"):
        common = {"underName": reading.identities[0]}  # a small guest house gives no code
    else:
        return None
    says_cancelled = (not _IS_REPLY.match(title) and _CANCELLED_TITLE.search(title)) or _CANCELLED.search(body[:600])
    if says_cancelled and _REBOOKED.search(whole):
        body = body[found.start() :] if (found := _REBOOKED.search(body)) else body
    elif says_cancelled:
        is_only_a_part = _AN_EXTRA.search(whole[:600]) or re.search(r"return (?:flight|leg|train)", whole[:400], re.I)
        return None if is_only_a_part else Confirmation(common, title, body, whole, [], is_cancelled=True)
    if (
        _IS_REPLY.match(title)
        or not _ADDRESSES_READER.search(whole)
        or not _is_for_owner(reading, reading.record.text[:READ_CHARACTERS])
    ):
        return None
    days = [one for one in find_periods(body, reading.day, Tense.FUTURE) if _is_travel_day(one, body, reading.day)]
    return Confirmation(common, title, body, whole, days)


def _is_for_owner(reading: Reading, body: str) -> bool:
    listed = [name for line in _TRAVELLER.findall(body) for name in (line, *re.split(r"[,;&]| and ", line))]
    if named := [name for name in listed if not re.search(r"\d|adult|:", name, re.I) and len(words(name)) > 1]:
        following = body[body.index(named[0]) :].splitlines()[1:6]  # a party is listed one to a line
        return any(map(reading.is_owner, [*named, *following]))
    names = [words(identity) for identity in reading.identities if "@" not in identity]
    if (greeting := _GREETING.match(body)) and not set(words(greeting[1])) & _ANYONE:
        greeted = words(greeting[1])
        is_formal = len(greeted) == 2 and greeted[0] in TITLES
        return reading.is_owner(greeting[1]) or any(
            name[-1:] == greeted[1:] if is_formal else name[:1] == greeted[:1] for name in names
        )
    is_named = any(name and set(name[:1]) <= set(words(body)) for name in names)
    return is_named or (reading.is_addressed_to_owner and not reading.record.details.get("bulk"))


def _with_iso_dates(body: str, written: date) -> str:
    """Dates in digits are read only if just one order of day and month puts them all ahead of the mail."""

    def read(match: re.Match[str], day: int, month: int) -> str:
        return date(int(match[3]), int(match[month]), int(match[day])).isoformat()

    readings = set()
    for day, month in (1, 2), (2, 1):
        with suppress(ValueError):
            if all(read(match, day, month) >= str(written - timedelta(2)) for match in _NUMERIC_DATE.finditer(body)):
                readings.add(_NUMERIC_DATE.sub(partial(read, day=day, month=month), body))
    return readings.pop() if len(readings) == 1 else body


def _is_travel_day(period: Period, body: str, written: date) -> bool:
    lead = body[max(0, period.span[0] - 40) : period.span[0]].rpartition("\n")[2]
    is_other_date = re.search(r"cancel|booked on|issued|(?:booking|order) date|pay|due|refund|valid", lead, re.I)
    has_digit = any(map(str.isdigit, body[slice(*period.span)]))
    return period.precision == "day" and has_digit and period.last >= written - timedelta(1) and not is_other_date
