"""Facts and questions, as callers see them."""

from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from pipeline.vocabulary import Attribute, Basis, QuestionKind, Status

YES, NO, NEITHER = "yes", "no", "neither"
_UNKNOWN_START = timedelta(365)  # how long before a known end a fact with no known start is taken to have held


@dataclass(frozen=True)
class Evidence:
    quote: str
    at: datetime
    source: str
    basis: Basis
    record_id: str
    external_id: str


@dataclass(frozen=True)
class Change:
    on: date
    status: Status
    reason: str


@dataclass(frozen=True)
class Fact:
    id: str
    attribute: Attribute
    value: str
    status: Status
    valid_from: date | None
    valid_to: date | None  # its last day
    from_precision: str  # day, month or year
    to_precision: str
    created_at: datetime  # of the first evidence
    updated_at: datetime  # of the last evidence or change of status
    evidence: list[Evidence]
    history: list[Change]
    disputed: bool
    strength: float

    @property
    def best_evidence(self) -> Evidence:
        """The latest booking or edit by the owner, or else the latest word."""
        return max(self.evidence, key=lambda one: (one.basis in (Basis.BOOKING, Basis.EDIT), one.at))

    @property
    def is_edited(self) -> bool:
        return any(one.basis == Basis.EDIT for one in self.evidence)

    @property
    def is_outdated(self) -> bool:
        """It held or was planned, and then something else came. A trip that was taken is merely over."""
        is_over = self.attribute in (Attribute.TRIP, Attribute.EVENT, Attribute.ROUTINE)
        return len(self.history) > 1 and (self.status == Status.DROPPED or (self.status == Status.PAST and not is_over))

    def as_of(self, day: date) -> "Fact | None":
        """Its status on that day, with hindsight. None if it had neither begun nor come up."""
        had_come_up = self.created_at.date() <= day
        if self.status in (Status.CONSIDERED, Status.DROPPED):
            return self if had_come_up else None
        first = self.valid_from or (self.valid_to - _UNKNOWN_START if self.valid_to else None)
        if first is None:
            return self if had_come_up else None
        if day < first:
            return replace(self, status=Status.PLANNED) if had_come_up else None
        return replace(self, status=Status.PAST if self.valid_to and day > self.valid_to else Status.CURRENT)


@dataclass(frozen=True)
class Question:
    id: str
    kind: QuestionKind
    attribute: Attribute
    text: str
    facts: list[Fact]
    options: list[str]  # for `answer`


def listing_order(fact: Fact) -> tuple[int, float, str]:
    return list(Attribute).index(fact.attribute), fact.created_at.timestamp(), fact.id
