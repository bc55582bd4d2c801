"""Resolve trips. What was booked, photographed or put in the calendar settles what was only spoken of."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date, timedelta

from pipeline.consolidate.draft import Clock, Draft
from pipeline.consolidate.journeys import IsHome, Stay, stays_from_legs
from pipeline.consolidate.photos import stays_from_photos
from pipeline.consolidate.reservations import Reservation
from pipeline.consolidate.retire import follow_dates, retire
from pipeline.consolidate.values import contains, overlap
from pipeline.consolidate.verdicts import concerns, is_verdict, redate
from pipeline.extract.claim import Claim
from pipeline.text import folded
from pipeline.vocabulary import Attribute, Basis, Stance, Status

_SLACK = timedelta(3)
_PLANNING = timedelta(450)  # how long before a trip talk of it can begin
_LOOSE_DATES = timedelta(45)
_MOVING = timedelta(30)
_REASONS = {Basis.BOOKING: "booked", Basis.CALENDAR: "in the calendar", Basis.PHOTO: "photos were taken there"}


def resolve_trips(
    said: list[Claim],
    reservations: list[Reservation],
    events: list[Claim],
    photos: list[Claim],
    homes: list[Draft],
    clock: Clock,
) -> list[Draft]:
    is_home = _home_test(homes)
    signals, said = (
        [c for c in said if c.basis == Basis.CONFIRMATION],
        [c for c in said if c.basis != Basis.CONFIRMATION],
    )
    stays = stays_from_legs([one for one in reservations if one.latest.attribute == Attribute.TRAVEL], is_home)
    stays += [_stay(one) for one in reservations if one.latest.attribute == Attribute.TRIP]
    stated = [claim for claim in said if not is_verdict(claim)]
    stays += _stays_in_calendar(events, stated, bool(homes), clock)
    stays += list(stays_from_photos(photos, homes, _expectation(stated, stays, clock)))
    firm = _merge([stay for stay in stays if not is_home(stay.place, stay.first)], clock)
    unsettled = [claim for claim in said if not (_move if is_verdict(claim) else _attach)(claim, firm, clock)]
    for trip in firm:
        follow_dates(trip, clock.today)
    away = [claim for claim in unsettled if not _is_at_home(claim, is_home, clock)]
    spoken = _spoken_trips(sorted([*away, *signals], key=lambda claim: claim.at), clock)
    _close_passed_over(spoken, firm)
    return firm + spoken


def _home_test(homes: list[Draft]) -> IsHome:
    """A home that is known only as a country or region does not rule out a trip inside it."""

    def is_home(place: Claim, day: date) -> bool:
        return any(
            contains(place, home.lead)
            and home.status in (Status.CURRENT, Status.PAST)
            and (home.valid_to or (date.max if home.status == Status.CURRENT else date.min)) >= day
            and (home.valid_from is None or home is homes[0] or home.valid_from - _MOVING <= day)
            for home in homes
        )

    return is_home


def _expectation(said: list[Claim], stays: list[Stay], clock: Clock) -> Callable[[Stay], bool]:
    def is_expected(visit: Stay) -> bool:
        spoken = (claim for claim in said if claim.stance != Stance.PAST or claim.ends)
        return any(
            overlap(claim, visit.place) and _fits(claim, visit.first, visit.last, clock) for claim in spoken
        ) or any(_are_one(stay, visit) for stay in stays)

    return is_expected


def _are_one(one: Stay, other: Stay) -> bool:
    return other.first <= one.last + _SLACK and one.first <= other.last + _SLACK and overlap(one.place, other.place)


def _is_at_home(claim: Claim, is_home: IsHome, clock: Clock) -> bool:
    day = clock.day(claim) if claim.stance == Stance.NOW else claim.ends if claim.stance == Stance.PAST else None
    return day is not None and clock.day(claim) - day <= _SLACK and is_home(claim, day)


def _stay(reservation: Reservation) -> Stay:
    claim = reservation.latest
    return Stay(claim, claim.starts or date.min, claim.ends or date.min, list(reservation.trail), reservation.cancelled)


def _stays_in_calendar(events: list[Claim], said: list[Claim], home_is_known: bool, clock: Clock) -> Iterator[Stay]:
    """An event's location can show a trip. Its title can only confirm a place that the owner has named."""
    named = defaultdict(list)
    for claim in said:
        named[claim.key].append(claim)
    for event in events:
        if (
            event.attribute == Attribute.ROUTINE
            or event.stance == Stance.CONSIDERED
            or not (event.starts and event.ends)
        ):
            continue
        reads_as_stay = "away" in event.details
        keys = [*event.within, *event.details.get("named_places", ())]
        earlier = [c for key in keys for c in named[key] if _fits(c, event.starts, event.ends, clock)]
        if event.stance == Stance.DENIED and not reads_as_stay:
            continue
        if event.within and (earlier or event.details.get("away") or (reads_as_stay and home_is_known)):
            place = replace(event, key=event.within[0], within=event.within[1:])
        elif earlier:
            place = replace(event, key=earlier[0].key, within=earlier[0].within, details={"place": earlier[0].value})
        else:
            continue
        yield Stay(place, event.starts, event.ends, [event], event.stance == Stance.DENIED)


def _merge(stays: list[Stay], clock: Clock) -> list[Draft]:
    """The flight, the hotel and the calendar entry are one trip."""
    merged: list[Stay] = []
    for stay in sorted(stays, key=lambda one: (one.cancelled, one.first, one.place.key, one.place.record_id)):
        if same := next((other for other in merged if _are_one(other, stay)), None):
            same.claims = same.claims + stay.claims
            if same.cancelled == stay.cancelled:
                same.last = max(same.last, stay.last)
                same.place = stay.place if same.place.key in stay.place.within else same.place
            elif _is_overruled(same, stay):
                same.cancelled = True
        else:
            merged.append(stay)
    return [_firm_trip(stay, clock) for stay in merged]


def _is_overruled(live: Stay, cancelled: Stay) -> bool:
    """People forget to clear their calendar when they cancel the booking."""
    standing = [claim for claim in live.claims if claim not in cancelled.claims]
    return cancelled.place.basis == Basis.BOOKING and all(
        claim.basis == Basis.CALENDAR and claim.at < max(c.at for c in cancelled.claims) for claim in standing
    )


def _firm_trip(stay: Stay, clock: Clock) -> Draft:
    details = stay.place.details
    value = ", ".join(dict.fromkeys(filter(None, (details.get("place"), details.get("country")))))
    claims = sorted(stay.claims, key=lambda claim: (claim.at, claim.record_id))
    trip = Draft(Attribute.TRIP, stay.place, value, [stay.place, *claims], valid_from=stay.first, valid_to=stay.last)
    reason = next(words for basis, words in _REASONS.items() if any(claim.basis == basis for claim in claims))
    status = Status.CONSIDERED if all(claim.stance == Stance.CONSIDERED for claim in claims) else Status.PLANNED
    trip.become(status, min(clock.day(claims[0]), stay.first), reason)
    if stay.cancelled:
        trip.become(Status.DROPPED, clock.day(claims[-1]), "cancelled")
    return trip


def _fits(claim: Claim, first: date, last: date, clock: Clock) -> bool:
    """Could these words be about a stay on these days?"""
    day = clock.day(claim)
    if claim.stance == Stance.NOW:
        return first - _SLACK <= day <= last + (_SLACK if last > first else timedelta(21))
    if claim.starts and claim.ends and not (claim.starts - _LOOSE_DATES <= last and first <= claim.ends + _LOOSE_DATES):
        return False
    if claim.stance == Stance.PAST:
        return first <= day
    return first - _PLANNING <= day <= last + (_LOOSE_DATES if claim.stance == Stance.DENIED else timedelta())


def _move(verdict: Claim, trips: list[Draft], clock: Clock) -> list[Draft]:
    """In its turn, so that earlier words are matched with the old days, and later ones with the new."""
    moved = [trip for trip in trips if concerns(verdict, trip)]
    for trip in moved:
        redate(trip, verdict, clock)
    return moved


def _attach(claim: Claim, firm: list[Draft], clock: Clock) -> bool:
    day = clock.day(claim)
    fitting = [
        trip
        for trip in firm
        if overlap(claim, trip.lead)
        and _fits(claim, trip.valid_from or day, trip.valid_to or day, clock)
        and not (_is_called_off_before(trip, day) and claim.stance != Stance.DENIED)
    ]
    if not fitting:
        return False
    trip = min(fitting, key=lambda one: (one.status == Status.DROPPED, *_distances(claim, one, day)))
    if claim.stance == Stance.DENIED and all(earlier.at <= claim.at for earlier in trip.claims):
        trip.become(Status.DROPPED, day, "called off")
    elif claim.stance == Stance.NOW and trip.valid_to:
        trip.valid_to = max(trip.valid_to, claim.ends or day)
    trip.cite(claim)
    if folded(claim.value) not in folded(trip.value):
        _add_name(trip, claim)
    return True


def _distances(claim: Claim, trip: Draft, day: date) -> tuple[timedelta, timedelta]:
    """From the days that the words are about, and from the day on which they were said."""
    first, last = trip.valid_from or day, trip.valid_to or day
    stated = [day] if claim.stance == Stance.NOW else [one for one in (claim.starts, claim.ends) if one]
    gap = max(timedelta(), first - stated[-1], stated[0] - last) if stated else timedelta()
    return gap, abs(first - day)


def _is_called_off_before(trip: Draft, day: date) -> bool:
    """A calendar does not reliably say when an event was cancelled."""
    return trip.status == Status.DROPPED and trip.lead.basis == Basis.BOOKING and trip.history[-1].on < day


def _add_name(trip: Draft, claim: Claim) -> None:
    """Keep the owner's own word for the place: "Edinburgh, Scotland, United Kingdom"."""
    town, *wider = trip.value.split(", ")
    names = [town, claim.value] if claim.key in trip.lead.within else [claim.value, town]
    if len(wider) < 3:
        trip.value = ", ".join([*names, *wider])


def _spoken_trips(claims: list[Claim], clock: Clock) -> list[Draft]:
    trips: list[Draft] = []
    by_place: defaultdict[str, list[Draft]] = defaultdict(list)
    for claim in claims:
        day = clock.day(claim)
        if is_verdict(claim):
            for moved in _move(claim, trips, clock):
                follow_dates(moved, day)
            continue
        if claim.basis == Basis.CONFIRMATION:
            for named in (trip for key in claim.within for trip in by_place[key][-1:]):
                retire(named, day, clock)
                if named.status == Status.PLANNED:
                    _advance(named, claim, day)
            continue
        for earlier in by_place[claim.key][-1:]:
            retire(earlier, day, clock)
        trip = next((earlier for earlier in by_place[claim.key][-1:] if _is_same_trip(earlier, claim, day)), None)
        if trip is None:
            trips.append(trip := Draft.of(claim))
            by_place[claim.key].append(trip)
        _advance(trip, claim, day)
        if claim.stance != Stance.CONSIDERED:
            for wider in (by_place[key][-1] for key in claim.within if by_place[key]):
                # Being in Kyoto shows that the trip to Japan happened. Skipping Kyoto does not call it off.
                if claim.stance != Stance.DENIED and _is_ahead(wider) and _is_same_trip(wider, claim, day):
                    _advance(wider, claim, day)
    for trip in trips:
        retire(trip, clock.today, clock)
    return trips


def _is_ahead(trip: Draft) -> bool:
    return trip.status in (Status.CONSIDERED, Status.PLANNED) or trip.lapsed


def _is_same_trip(trip: Draft, claim: Claim, day: date) -> bool:
    if claim.stance == Stance.DENIED and "correction" in claim.details:
        return True
    if claim.stance == Stance.PAST:
        said_before = trip.claims[-1].at.date()
        is_older = claim.ends is not None and claim.ends < said_before - _SLACK
        still_to_come = trip.valid_from is not None and trip.valid_from > day
        same_breath = trip.claims[-1].record_id == claim.record_id
        return trip.status in (Status.PAST, Status.CURRENT) or (
            _is_ahead(trip) and not (is_older or still_to_come or same_breath)
        )
    if trip.lapsed:
        return claim.stance in (Stance.NOW, Stance.DENIED)
    return trip.status not in (Status.PAST, Status.DROPPED) or (claim.stance, trip.status) == (
        Stance.DENIED,
        Status.DROPPED,
    )


def _advance(trip: Draft, claim: Claim, day: date) -> None:
    trip.cite(claim)
    if trip.lapsed and claim.stance == Stance.DENIED:  # or it would stay dropped for the old reason, and in question
        trip.history.pop()
    trip.lapsed = False
    match claim.stance:
        case Stance.NOW:
            trip.valid_from = claim.starts or min(trip.valid_from or day, day)
            trip.valid_to = claim.ends or (trip.valid_to if trip.valid_to and trip.valid_to >= day else None)
            trip.become(Status.CURRENT, day, "stated")
        case Stance.PAST if trip.status != Status.PAST:
            trip.valid_from = claim.starts or trip.valid_from
            last = claim.ends or trip.valid_to or (day if trip.valid_from else None)
            trip.end(last and min(last, day), day, "said to have been taken")
        case Stance.DENIED:
            trip.become(Status.DROPPED, day, "denied or called off")
        case Stance.PLANNED | Stance.CONSIDERED if trip.status != Status.CURRENT:
            if claim.stance == Stance.PLANNED or trip.status is None:
                trip.become(Status(claim.stance.value), day, claim.stance.value)
            if claim.starts or claim.ends:
                trip.valid_from, trip.valid_to = claim.starts, claim.ends


def _close_passed_over(spoken: list[Draft], firm: list[Draft]) -> None:
    """An option stays `considered`, but it is no longer open once its alternative is booked."""
    chosen = {
        claim.record_id: trip
        for trip in firm
        if trip.status != Status.DROPPED
        for claim in trip.claims
        if claim.stance == Stance.CONSIDERED
    }
    for option in spoken:
        if option.status == Status.CONSIDERED and (trip := chosen.get(option.claims[-1].record_id)):
            option.valid_from, option.valid_to = None, trip.history[0].on
            option.history.append(
                replace(option.history[-1], on=trip.history[0].on, reason=f"passed over for {trip.value}")
            )
