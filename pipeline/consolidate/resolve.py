"""Facts as a pure function of the claims and the day."""

from collections import Counter
from collections.abc import Iterable

from pipeline.consolidate.contacts import resolve_contacts
from pipeline.consolidate.draft import Clock, Draft
from pipeline.consolidate.events import resolve_events
from pipeline.consolidate.fact import Fact, listing_order
from pipeline.consolidate.hearsay import Hearsay
from pipeline.consolidate.reservations import latest_reservations
from pipeline.consolidate.states import resolve_states
from pipeline.consolidate.trips import resolve_trips
from pipeline.consolidate.verdicts import is_verdict, judge_dated, trip_moves
from pipeline.extract.claim import Claim
from pipeline.vocabulary import DATED_ATTRIBUTES, Attribute, Basis, Status

_SAID = Basis.EDIT, Basis.STATEMENT, Basis.LLM, Basis.CONFIRMATION
_ENTANGLED = (
    {Attribute.LIKES, Attribute.DISLIKES},
    {Attribute.LIVES_IN, Attribute.TRIP, Attribute.TRAVEL, Attribute.EVENT},
)


def entangled(attributes: Iterable[Attribute]) -> set[Attribute]:
    """These attributes, with those that must be resolved together with them."""
    given = set(attributes)
    return given.union(*(group for group in _ENTANGLED if group & given))


def resolve(claims: Iterable[Claim], clock: Clock) -> list[Fact]:
    return sorted((fact for fact, _ in resolve_with_claims(claims, clock)), key=listing_order)


def resolve_with_claims(claims: Iterable[Claim], clock: Clock) -> list[tuple[Fact, list[Claim]]]:
    ordered = sorted(claims, key=_sequence)
    usable = Hearsay(ordered).fills_a_gap
    on_dated = [claim for claim in ordered if is_verdict(claim) and claim.attribute in DATED_ATTRIBUTES]
    said = [
        claim
        for claim in ordered
        if (claim.attribute not in DATED_ATTRIBUTES if is_verdict(claim) else claim.basis in _SAID or usable(claim))
    ]
    photos = [claim for claim in ordered if claim.basis == Basis.PHOTO]
    entries = [claim for claim in ordered if claim.basis == Basis.CALENDAR]
    reservations = latest_reservations(claim for claim in ordered if claim.basis == Basis.BOOKING)
    tickets = [one for one in reservations if one.latest.attribute == Attribute.EVENT]

    states = resolve_states((claim for claim in said if claim.attribute != Attribute.TRIP), clock)
    homes = [d for d in states if d.attribute == Attribute.LIVES_IN and d.status in (Status.CURRENT, Status.PAST)]
    of_trips = sorted([*(one for one in said if one.attribute == Attribute.TRIP), *trip_moves(on_dated)], key=_sequence)
    trips = resolve_trips(of_trips, reservations, entries, photos, homes, clock)
    contacts = resolve_contacts([claim for claim in ordered if claim.basis == Basis.CORRESPONDENCE], clock)
    dated = [*trips, *resolve_events(entries, tickets, clock), *contacts]
    judge_dated(on_dated, dated, clock)
    return _finish([*states, *dated], clock)


def _sequence(claim: Claim) -> tuple[object, ...]:
    """An edit comes after whatever else has its time."""
    is_edit = claim.basis in (Basis.EDIT, Basis.ASSISTANT)
    return claim.at, is_edit, claim.order[0], claim.record_id, claim.order[1], claim.key


def _finish(drafts: list[Draft], clock: Clock) -> list[tuple[Fact, list[Claim]]]:
    """One record can begin two facts of one value, and each needs its own id."""
    seen: Counter[tuple[str, str, str]] = Counter()
    facts = []
    for draft in drafts:
        origin = draft.attribute, draft.claims[0].key, draft.claims[0].record_id
        facts.append((draft.finish(clock, seen[origin]), draft.claims))
        seen[origin] += 1
    return facts
