"""Which records a request to forget means."""

from collections.abc import Callable, Iterator

from sqlalchemy import ColumnElement, Connection, select, tuple_

from connectors.contract import Record
from pipeline.consolidate import values
from pipeline.consolidate.draft import Clock
from pipeline.consolidate.fact import Fact
from pipeline.consolidate.resolve import entangled, resolve_with_claims
from pipeline.consolidate.stage import claims_to_resolve
from pipeline.extract.claim import Claim
from pipeline.extract.reading import value_key
from pipeline.ingest import rows
from pipeline.store.tables import claims, records
from pipeline.store.users import User
from pipeline.vocabulary import DATED_ATTRIBUTES, Basis


def read_records(connection: Connection, user: User, *conditions: ColumnElement[bool]) -> Iterator[Record]:
    """Each with its id as its key."""
    query = select(records).where(records.c.owner == user.id, *conditions).execution_options(yield_per=500)
    return map(rows.as_record, connection.execute(query))


def where(connection: Connection, user: User, *conditions: ColumnElement[bool]) -> set[str]:
    return set(connection.scalars(select(records.c.id).where(records.c.owner == user.id, *conditions)))


def passing(connection: Connection, user: User, test: Callable[[Record], bool]) -> set[str]:
    return {record.key for record in read_records(connection, user) if test(record)}


def behind(connection: Connection, user: User, fact: Fact) -> set[str]:
    """The fact's evidence, and then whatever weaker evidence would bring it back."""
    clock = Clock(user.today(), user.settings.timezone)
    left = claims_to_resolve(connection, user, entangled([fact.attribute]))
    resolved = resolve_with_claims(left, clock)
    others = {one.id for one, _ in resolved} - {fact.id}
    doomed: set[str] = set()
    while evidence := [
        claim
        for one, cited in resolved
        if one.id not in others and (one.attribute, value_key(one.value)) == (fact.attribute, value_key(fact.value))
        for claim in _stating(one, cited)
    ]:
        series = {claim.details["series"] for claim in evidence if "series" in claim.details}
        doomed |= {claim.record_id for claim in evidence} | _photos_of_the_same_days(connection, user, evidence)
        doomed |= {claim.record_id for claim in left if claim.details.get("series") in series}
        left = [claim for claim in left if claim.record_id not in doomed]
        resolved = resolve_with_claims(left, clock)
    return doomed


def _stating(fact: Fact, cited: list[Claim]) -> list[Claim]:
    """A fact also cites what replaced it, and that is another fact's evidence."""
    if fact.attribute in DATED_ATTRIBUTES:
        return cited
    own = values.parts(cited[0])
    return [
        claim
        for claim in cited
        if claim.basis == Basis.CONFIRMATION
        or (claim.attribute == fact.attribute and (values.parts(claim) <= own or own <= values.parts(claim)))
    ]


def _photos_of_the_same_days(connection: Connection, user: User, evidence: list[Claim]) -> set[str]:
    """The resolver reads only one photo for each town and day."""
    if not (days := {(claim.key, claim.starts) for claim in evidence if claim.basis == Basis.PHOTO}):
        return set()
    photos = select(claims.c.record_id).where(claims.c.owner == user.id, claims.c.basis == Basis.PHOTO)
    return set(connection.scalars(photos.where(tuple_(claims.c.key, claims.c.starts).in_(days))))
