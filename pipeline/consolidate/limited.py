"""Facts for a reader who may see only some sources, or nothing about health."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sqlalchemy import Connection, select

from pipeline.consolidate.draft import Clock
from pipeline.consolidate.fact import Change, Fact
from pipeline.consolidate.resolve import resolve
from pipeline.extract.claim import Claim
from pipeline.extract.edits import EDIT_SOURCES
from pipeline.index.terms import terms
from pipeline.store.tables import claims, records
from pipeline.store.users import User
from pipeline.vocabulary import Attribute, Basis, Status

_WITHHELD = "(withheld)"


@dataclass(frozen=True)
class Health:
    record_ids: frozenset[str]  # that state something about it, or that might
    terms: frozenset[str]  # the longest word of each condition

    def is_named_in(self, text: str) -> bool:
        return not self.terms.isdisjoint(terms(text))


def health_of(connection: Connection, user: User) -> Health:
    """Nothing tells what a note is about, so all count but those that were written within this scope."""
    is_condition = (claims.c.attribute == Attribute.HEALTH) & (claims.c.basis != Basis.CONFIRMATION)
    is_note = (claims.c.attribute == Attribute.NOTE) & (records.c.thread != user.scope.name)
    query = select(claims.c.record_id, claims.c.value, is_condition).join(records)
    found = connection.execute(query.where(claims.c.owner == user.id, is_condition | is_note)).all()
    longest = (max(words, key=len) for _, value, counts in found if counts and (words := terms(value)))
    return Health(frozenset(record_id for record_id, *_ in found), frozenset(longest))


def resolve_within_scope(connection: Connection, user: User, found: list[Claim], clock: Clock) -> list[Fact]:
    if user.scope.without_health:
        found = list(_without_health(health_of(connection, user), found))
    if (sources := user.scope.sources) is None:
        return resolve(found, clock)

    def is_visible(claim: Claim) -> bool:
        return claim.source in sources or (claim.source in EDIT_SOURCES and claim.thread == user.scope.name)

    edited = resolve([claim for claim in found if is_visible(claim) or claim.basis == Basis.EDIT], clock)
    by_id = {fact.id: fact for fact in edited}
    return [_as_edited(fact, by_id.get(fact.id), clock) for fact in resolve(filter(is_visible, found), clock)]


def _as_edited(fact: Fact, edited: Fact | None, clock: Clock) -> Fact:
    """What the owner has called wrong or over is so for every reader. What holds instead stays hidden."""
    status = edited.status if edited and edited.value == fact.value else Status.DROPPED
    if status == fact.status:
        return replace(fact, disputed=fact.disputed and bool(edited and edited.disputed))
    history = [*fact.history, Change(clock.today, status, "changed by the user")]
    return replace(fact, status=status, history=history, disputed=False)


def _without_health(health: Health, found: list[Claim]) -> Iterator[Claim]:
    for claim in found:
        is_hidden_note = claim.attribute == Attribute.NOTE and claim.record_id in health.record_ids
        named = f"{claim.value} {claim.details.get('becomes', '')}"
        if not (is_hidden_note or claim.attribute == Attribute.HEALTH or health.is_named_in(named)):
            may_tell = claim.record_id in health.record_ids or health.is_named_in(claim.quote)
            yield replace(claim, quote=_WITHHELD) if may_tell else claim
