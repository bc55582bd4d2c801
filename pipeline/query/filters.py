"""Limits that a caller puts on a search."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Self, TypedDict, Unpack

import numpy as np
from sqlalchemy import Connection, select, text

from pipeline.consolidate.limited import health_of
from pipeline.errors import HithertoError
from pipeline.extract.edits import EDIT_SOURCES
from pipeline.index.catalogue import Array, Catalogue
from pipeline.index.keywords import term_scores
from pipeline.index.terms import terms
from pipeline.store import pending, tables
from pipeline.store.users import User
from pipeline.text import folded, storable, words
from pipeline.vocabulary import Stage

_ADDRESSED_TO = text("""
SELECT id::text FROM store.records, jsonb_array_elements(participants) AS party
WHERE owner = :owner AND id = ANY(CAST(:ids AS uuid[])) AND party ->> 'address' = ANY(:addresses)
""")
_MAX_ADDRESSES = 20


class Limits(TypedDict, total=False):
    since: date | None  # a date or a datetime; both ends are inclusive
    until: date | None
    sources: Sequence[str] | None
    person: str | None
    topic: str | None


@dataclass(frozen=True)
class Filters:
    since: datetime | None = None
    until: datetime | None = None
    sources: Sequence[str] | None = None
    person: str | None = None  # wrote, received or is named in the record
    topic: str | None = None  # every word of it occurs in the record's thread

    @classmethod
    def of(cls, user: User, **limits: Unpack[Limits]) -> Self:
        since, until, sources = limits.pop("since", None), limits.pop("until", None), limits.pop("sources", None)
        first, last = user.bounds(since, until)
        return cls(first, last, [sources] if isinstance(sources, str) else sources, **limits)  # type: ignore[arg-type,misc]

    def allowed(self, connection: Connection, user: User, catalogue: Catalogue) -> Array:
        records = catalogue.records
        allowed = _within_scope(connection, user, catalogue)
        if self.since:
            allowed &= records["ends"] >= self.since.timestamp()
        if self.until:
            allowed &= records["at"] <= self.until.timestamp()
        if self.sources is not None:
            allowed &= _is_from(catalogue, self.sources)
        if self.person:
            allowed &= _involves(connection, user, catalogue, self.person)
        if self.topic:
            if not terms(self.topic):
                raise HithertoError("The topic has only words that are too common to be indexed. Give another.")
            allowed &= _has_all(connection, user, catalogue, self.topic, records["thread"])
        return allowed


def _is_from(catalogue: Catalogue, sources: Iterable[str]) -> Array:
    return np.isin(catalogue.records["source"], [catalogue.sources.get(source, -1) for source in sources])


def _within_scope(connection: Connection, user: User, catalogue: Catalogue) -> Array:
    scope, visible = user.scope, np.ones(len(catalogue.records), bool)
    if scope.sources is not None:
        own_notes = np.isin(
            catalogue.records["thread"], [catalogue.threads.get((one, scope.name), -1) for one in EDIT_SOURCES]
        )
        visible &= _is_from(catalogue, scope.sources) | own_notes
    if scope.without_health:
        # In this order, so that a record that is read in between is in one of the two.
        unread = connection.scalars(
            select(tables.pending.c.record_id).where(pending.of_stage(user, Stage.CLAIMS))
        ).all()
        health = health_of(connection, user)
        visible &= ~catalogue.among([*unread, *health.record_ids])
        for term in health.terms:
            for found in term_scores(connection, user, [term], catalogue).values():
                naming = catalogue.chunks["record"][found.chunks]
                visible[naming[naming >= 0]] = False
    return visible


def _has_all(connection: Connection, user: User, catalogue: Catalogue, phrase: str, groups: Array) -> Array:
    """For each record, whether every word occurs in its group."""
    wanted = set(terms(phrase))
    postings = term_scores(connection, user, wanted, catalogue)
    result = np.full(len(groups), bool(wanted) and len(postings) == len(wanted))
    for found in postings.values():
        having = catalogue.chunks["record"][found.chunks]
        result &= np.isin(groups, groups[having[having >= 0]], kind="table")
    return result


def _involves(connection: Connection, user: User, catalogue: Catalogue, person: str) -> Array:
    """A name stands for the addresses that have written under it. Keywords narrow down the recipients."""
    person, each = folded(storable(person).strip()), np.arange(len(catalogue.records))
    wanted, speakers = [] if "@" in person else words(person), catalogue.speakers
    named = set.intersection(*(set(speakers.by_word.get(word, ())) for word in wanted)) if wanted else set()
    addresses = {person} | {address for (_, address), number in speakers.numbers.items() if number in named}
    authors = [number for (_, address), number in speakers.numbers.items() if address in addresses]
    involved: Array = np.isin(catalogue.records["speaker"], authors)
    if wanted:
        involved |= _has_all(connection, user, catalogue, person, each)
    for address in sorted(one for one in addresses if "@" in one)[:_MAX_ADDRESSES]:
        ids = catalogue.ids(np.flatnonzero(_has_all(connection, user, catalogue, address, each) & ~involved))
        involved |= catalogue.among(
            connection.scalars(_ADDRESSED_TO, {"owner": user.id, "ids": ids, "addresses": [address]})
        )
    return involved
