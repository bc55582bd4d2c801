"""Facts for a reader who may see only some sources, or nothing about health."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sqlalchemy import Connection, select

from pipeline.consolidate.verdicts import is_verdict
from pipeline.extract.claim import Claim
from pipeline.extract.edits import ASSISTANTS_SOURCE
from pipeline.index.terms import terms
from pipeline.store.tables import claims
from pipeline.store.users import User
from pipeline.vocabulary import Attribute, Basis, Stance

_WITHHELD = "(withheld)"


@dataclass(frozen=True)
class Health:
    record_ids: frozenset[str]  # that state something about it
    terms: frozenset[str]  # the longest word of each condition

    def is_named_in(self, text: str) -> bool:
        return not self.terms.isdisjoint(terms(text))


def health_of(connection: Connection, user: User) -> Health:
    query = select(claims.c.record_id, claims.c.value).where(
        claims.c.owner == user.id, claims.c.attribute == Attribute.HEALTH, claims.c.basis != Basis.CONFIRMATION
    )
    stated = connection.execute(query).all()
    longest = (max(found, key=len) for _, value in stated if (found := terms(value)))
    return Health(frozenset(record_id for record_id, _ in stated), frozenset(longest))


def within_scope(connection: Connection, user: User, found: list[Claim]) -> list[Claim]:
    if user.scope.sources is not None:
        found = list(_of_sources(user, user.scope.sources, found))
    return list(_without_health(health_of(connection, user), found)) if user.scope.without_health else found


def _of_sources(user: User, sources: frozenset[str], found: list[Claim]) -> Iterator[Claim]:
    for claim in found:
        if claim.source in sources or (claim.source, claim.thread) == (ASSISTANTS_SOURCE, user.scope.name):
            yield claim
        elif claim.basis == Basis.EDIT and is_verdict(claim) and claim.stance != Stance.NOW:
            # What the owner has called wrong is wrong for every reader. What is right instead stays hidden.
            yield replace(claim, quote=_WITHHELD, ends=None, details={"about": claim.details["about"]})


def _without_health(health: Health, found: list[Claim]) -> Iterator[Claim]:
    for claim in found:
        if claim.attribute == Attribute.HEALTH or health.is_named_in(f"{claim.value} {claim.details.get('becomes')}"):
            continue
        may_tell = claim.record_id in health.record_ids or health.is_named_in(claim.quote)
        yield replace(claim, quote=_WITHHELD) if may_tell else claim
