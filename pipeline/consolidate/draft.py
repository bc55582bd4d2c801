"""A fact while the resolver is still weighing its claims."""

import math
from dataclasses import dataclass, field
from datetime import date, datetime, time, tzinfo

from connectors.contract import content_hash
from pipeline.consolidate.fact import Change, Evidence, Fact
from pipeline.extract.claim import Claim
from pipeline.vocabulary import Attribute, Basis, Status

MAX_EVIDENCE = 12  # the first, and the latest
_HALF_LIFE_DAYS = 540
_NEVER_FADES = {
    Attribute.NAME,
    Attribute.BIRTHDAY,
    Attribute.FROM,
    Attribute.HEALTH,
    Attribute.FAMILY,
    Attribute.DIET,
    Attribute.NOTE,
}


@dataclass(frozen=True)
class Clock:
    today: date
    zone: tzinfo

    def day(self, claim: Claim) -> date:
        return claim.at.astimezone(self.zone).date()


@dataclass(eq=False)
class Draft:
    attribute: Attribute
    lead: Claim  # the claim that names it best
    value: str
    claims: list[Claim] = field(default_factory=list)
    history: list[Change] = field(default_factory=list)
    valid_from: date | None = None
    valid_to: date | None = None
    former_days: list[tuple[date | None, date | None]] = field(default_factory=list)  # before they were corrected
    rivals: list["Draft"] = field(default_factory=list)  # values that cannot hold together with it
    replaced: list["Draft"] = field(default_factory=list)  # they hold again if this turns out never to have
    lapsed: bool = False  # a plan that ran out with no sign either way
    confirmed: bool = False  # by a mail or the calendar, so it does not lapse
    contradicted: bool = False  # denied, with nothing to say which statement is wrong
    quietly_replaced_on: date | None = None

    @classmethod
    def of(cls, claim: Claim, attribute: Attribute | None = None) -> "Draft":
        return cls(attribute or claim.attribute, claim, claim.value, [claim])

    @property
    def status(self) -> Status | None:
        return self.history[-1].status if self.history else None

    def become(self, status: Status, on: date, reason: str) -> None:
        if status != self.status:
            self.history.append(Change(on, status, reason))

    def end(self, last_day: date | None, on: date, reason: str) -> None:
        self.valid_to = max(last_day, self.valid_from or last_day) if last_day else None
        self.become(Status.PAST, on, reason)

    def cite(self, *claims: Claim) -> None:
        self.claims += [claim for claim in claims if not (self.claims and claim is self.claims[-1])]

    def open_rivals(self) -> list["Draft"]:
        return [rival for rival in self.rivals if rival.status == self.status == Status.CURRENT]

    def finish(self, clock: Clock, repeat: int = 0) -> Fact:
        cited = sorted({(c.record_id, c.quote): c for c in self.claims}.values(), key=lambda c: (c.at, c.record_id))
        first = self.claims[0]
        changed = datetime.combine(min(self.history[-1].on, clock.today), time(), clock.zone)
        return Fact(
            id=content_hash(self.attribute, first.key, first.record_id, str(repeat))[:12],
            attribute=self.attribute,
            value=self.value,
            status=self.history[-1].status,
            valid_from=self.valid_from,
            valid_to=self.valid_to,
            from_precision=self._precision(self.valid_from, "starts"),
            to_precision=self._precision(self.valid_to, "ends"),
            created_at=cited[0].at.astimezone(clock.zone),
            updated_at=max(cited[-1].at, changed).astimezone(clock.zone),
            evidence=[_evidence(claim, clock) for claim in cited[:1] + cited[1:][1 - MAX_EVIDENCE :]],
            history=self.history,
            disputed=bool(self.open_rivals()) or (self.contradicted and self.status == Status.CURRENT),
            strength=self._strength(cited, clock),
        )

    def _precision(self, day: date | None, end: str) -> str:
        stated = {claim.details.get("precision", "day") for claim in self.claims if day and getattr(claim, end) == day}
        return next((precision for precision in ("day", "month", "year") if precision in stated), "day")

    def _strength(self, cited: list[Claim], clock: Clock) -> float:
        """Decides what fits into a profile, never what is kept."""
        days = {clock.day(claim) for claim in cited}
        weight = max(claim.confidence + (claim.basis == Basis.BOOKING) for claim in cited) * (1 + math.log(len(days)))
        age = 0 if self.attribute in _NEVER_FADES else max((clock.today - max(days)).days, 0)
        return round(weight * math.pow(0.5, age / _HALF_LIFE_DAYS), 4)


def _evidence(claim: Claim, clock: Clock) -> Evidence:
    at = claim.at.astimezone(clock.zone)  # so that its date is the owner's
    return Evidence(claim.quote, at, claim.source, claim.basis, claim.record_id, claim.external_id)
