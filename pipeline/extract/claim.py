"""One thing that one record says about the owner."""

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import TypedDict

from pipeline.vocabulary import Attribute, Basis, Stance


class ClaimDetails(TypedDict, total=False):
    change: bool  # said to be new: "moved to", "started at"
    correction: bool  # takes back something said before
    aside: bool  # held beside another value: a side job
    precision: str  # of `starts`: day, month or year
    place: str  # a known place, as it is shown
    country: str
    position: list[float]  # a town's latitude and longitude

    booking: str  # the same in every mail about one booking
    booked: str  # Flight, Lodging and so on; empty for a cancellation that does not say
    version: str  # orders those mails
    origin: str  # the key of the place that a leg leaves
    origin_country: str
    departs: str  # ISO instants
    arrives: str

    repeats: str  # "weekly on Tuesday"
    series: str  # the same for every occurrence of a recurring event
    named_places: list[str]  # keys of the places in an event's title
    away: bool  # only on an event that can be a stay: True if its title says so
    earlier_life: bool  # "as a student": it says nothing of the present
    about: dict[str, str]  # on a verdict: when the fact in question was said, and its days
    becomes: str  # the new name that a verdict gives
    redates: bool  # the verdict gives other days
    in_its_place: bool  # the value that a correction gives
    needs_approval: bool  # says nothing while it is an assistant's


@dataclass(frozen=True, kw_only=True)
class Claim:
    attribute: Attribute
    value: str  # as written
    stance: Stance
    quote: str
    at: datetime  # when it was said, booked or entered
    external_id: str
    record_id: str
    source: str
    thread: str = ""
    basis: Basis
    confidence: float = 1.0
    starts: date | None = None
    ends: date | None = None  # the last day
    order: tuple[int, int] = (0, 0)  # the record's place in its thread, and the claim's in its record
    key: str  # the value, for comparing
    within: tuple[str, ...] = ()  # keys of the places that contain it
    details: ClaimDetails = field(default_factory=lambda: ClaimDetails())
