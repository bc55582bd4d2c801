"""A verdict is an edit's word on one fact: it is wrong, over, right, or has another name or other days."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime

from pipeline.consolidate.draft import Clock, Draft
from pipeline.consolidate.fact import Change
from pipeline.consolidate.retire import follow_dates
from pipeline.consolidate.values import overlap
from pipeline.extract.claim import Claim
from pipeline.extract.reading import value_key
from pipeline.vocabulary import Attribute, Basis, Stance, Status

_AHEAD = Status.CONSIDERED, Status.PLANNED


def is_verdict(claim: Claim) -> bool:
    return "about" in claim.details


def reason(verdict: Claim, what: str) -> str:
    return f"{what} by {'you' if verdict.basis == Basis.EDIT else 'an assistant'}"


def is_about(verdict: Claim, draft: Draft) -> bool:
    """Given that the value fits. One value can be several facts: two trips to one place, or a return to an old home."""
    about = verdict.details["about"]
    if "first_day" in about and draft.valid_from:
        first, last = date.fromisoformat(about["first_day"]), date.fromisoformat(about["last_day"])
        periods = (draft.valid_from, draft.valid_to), *(draft.former_days if "becomes" in verdict.details else ())
        return any(begins and begins <= last and first <= (ends or begins) for begins, ends in periods)
    first_said, last_said = datetime.fromisoformat(about["first_said"]), datetime.fromisoformat(about["last_said"])
    return any(first_said <= claim.at <= last_said for claim in draft.claims)


def may_judge(verdict: Claim, draft: Draft) -> bool:
    """An assistant may only settle what the owner's words leave open."""
    is_open = draft.open_rivals() or draft.contradicted or draft.lapsed or draft.status == Status.PLANNED
    return verdict.basis == Basis.EDIT or bool(is_open)


def judge_dated(verdicts: list[Claim], drafts: list[Draft], clock: Clock) -> None:
    """Trips, events, routines and contacts. They follow later evidence, which overrules a verdict on their status."""
    for verdict in verdicts:
        if _moves_a_trip(verdict):  # the trips have taken it in already
            continue
        known_then = max(verdict.at, datetime.fromisoformat(verdict.details["about"]["last_said"]))
        for draft in drafts:
            if not concerns(verdict, draft):
                continue
            if new_name := verdict.details.get("becomes"):
                draft.value = new_name
                draft.cite(verdict)
            elif "redates" in verdict.details:
                redate(draft, verdict, clock)
                follow_dates(draft, clock.today)
            elif not any(claim.at > known_then or _is_later_edit(claim, verdict) for claim in draft.claims):
                draft.cite(verdict)
                _close(draft, verdict, clock.day(verdict))


def concerns(verdict: Claim, draft: Draft) -> bool:
    return _names(verdict, draft) and is_about(verdict, draft) and may_judge(verdict, draft)


def _names(verdict: Claim, draft: Draft) -> bool:
    """A trip's name grows with its evidence, so there the place decides too."""
    if draft.attribute != verdict.attribute:
        return False
    is_same_place = draft.attribute == Attribute.TRIP and "first_day" in verdict.details["about"] and draft.valid_from
    return value_key(draft.value) == value_key(verdict.value) or bool(is_same_place and overlap(verdict, draft.lead))


def _is_later_edit(claim: Claim, verdict: Claim) -> bool:
    return claim.basis == Basis.EDIT and claim.at == verdict.at and claim.order > verdict.order


def trip_moves(verdicts: list[Claim]) -> Iterator[Claim]:
    """Those that give a trip other days, each under the name that the trip's evidence has."""
    original: dict[str, Claim] = {}
    for verdict in verdicts:
        named = original.get(verdict.value, verdict)
        if new_name := verdict.details.get("becomes"):
            original[new_name] = named
        elif _moves_a_trip(verdict):
            yield replace(verdict, value=named.value, key=named.key, within=named.within)


def _moves_a_trip(verdict: Claim) -> bool:
    return "redates" in verdict.details and verdict.attribute == Attribute.TRIP


def redate(draft: Draft, verdict: Claim, clock: Clock) -> None:
    """It is ahead again, until the caller has it follow its dates."""
    if _was_rebooked(draft, verdict.at):
        return
    draft.cite(verdict)
    draft.former_days.append((draft.valid_from, draft.valid_to))
    draft.valid_from, draft.valid_to = verdict.starts, verdict.ends
    if draft.lapsed or draft.status not in (Status.CONSIDERED, Status.DROPPED):
        day = min(clock.day(verdict), verdict.starts or date.max)
        draft.history = [one for one in draft.history if one.on <= day and one.status in _AHEAD]
        draft.history.append(Change(day, Status.PLANNED, reason(verdict, "given other days")))
        draft.lapsed = False


def _was_rebooked(draft: Draft, since: datetime) -> bool:
    """A reminder repeats the old days, and a further booking says nothing against the new ones."""
    firm = [claim for claim in draft.claims if claim.basis in (Basis.BOOKING, Basis.CALENDAR)]
    known = [claim for claim in firm if claim.at <= since]
    days, bookings = {(one.starts, one.ends) for one in known}, {one.details.get("booking") for one in known} - {None}
    return any(
        claim.starts
        and (claim.starts, claim.ends) not in days
        and (not known or claim.details.get("booking") in bookings)
        for claim in firm
    )


def _close(draft: Draft, verdict: Claim, day: date) -> None:
    if draft.lapsed:
        draft.history.pop()
    if verdict.stance == Stance.DENIED or (draft.valid_from or day) > day:
        draft.become(Status.DROPPED, day, reason(verdict, "corrected"))
    else:
        draft.history = [change for change in draft.history if change.on <= day or change.status != Status.PAST]
        last_day = min(draft.valid_to or day, day) if draft.valid_to or not draft.lapsed else None
        draft.end(last_day, day, reason(verdict, "confirmed" if draft.lapsed else "ended"))
    draft.lapsed = False
