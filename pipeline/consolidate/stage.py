"""The facts stage: resolve what has changed, and store the facts, the questions and the profile."""

import json
import time
from collections.abc import Collection
from dataclasses import asdict, replace
from datetime import date
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update
from sqlalchemy.dialects.postgresql import distinct_on

from pipeline.consolidate.contacts import correspondence
from pipeline.consolidate.draft import Clock
from pipeline.consolidate.fact import Fact, Question
from pipeline.consolidate.limited import resolve_within_scope
from pipeline.consolidate.profile import Profile, build_profile, importance
from pipeline.consolidate.questions import is_in_question, open_questions
from pipeline.consolidate.resolve import entangled
from pipeline.consolidate.stored import (
    ProfileVersion,
    facts_in_question,
    foremost_facts,
    is_stale,
    profile_versions,
    select_facts,
)
from pipeline.extract.claim import Claim
from pipeline.extract.claims import stored_claims
from pipeline.store import pending, tables
from pipeline.store.database import among, copy_dicts, copy_rows
from pipeline.store.scope import Scope
from pipeline.store.tables import facts, profiles, users
from pipeline.store.users import Lock, User
from pipeline.vocabulary import Attribute, Basis, Stage


def update_facts(user: User) -> int:
    with user.engine.begin() as connection:
        return refresh_facts(connection, user)


def refresh_facts(connection: Connection, user: User) -> int:
    """Resolves the attributes whose claims have changed, and all of them once a day. Returns the tickets done."""
    started, today = time.perf_counter(), user.today()
    user = replace(user, scope=Scope())  # whoever asks, the stored facts are the whole
    user.lock(connection, Lock.FACTS)
    tickets = connection.execute(select(tables.pending).where(pending.of_stage(user, Stage.FACTS))).all()
    resolved_for = connection.scalar(select(users.c.resolved_for).where(users.c.id == user.id))
    ticketed = entangled(Attribute(ticket.attribute) for ticket in tickets)
    if changed := set(Attribute) if is_stale(resolved_for, today) else ticketed:
        if changed & (noted := _tied_to_notes(connection, user)):
            changed |= noted
        _store_facts(connection, user, changed, today)
        _store_questions(connection, user, open_questions(select_facts(connection, facts_in_question(user)), today))
        budget = user.settings.profile_tokens
        foremost = select_facts(connection, foremost_facts(user, budget))
        _store_profile(connection, user, build_profile(foremost, today, budget))
        connection.execute(delete(tables.pending).where(among(tables.pending.c.ticket, (t.ticket for t in tickets))))
        done = {"resolved_for": today, "resolved_at": user.now(), "resolve_seconds": time.perf_counter() - started}
        connection.execute(
            update(users).where(users.c.id == user.id).values(resolutions=users.c.resolutions + 1, **done)
        )
    return len(tickets)


def resolve_afresh(connection: Connection, user: User, attributes: Collection[Attribute], today: date) -> list[Fact]:
    claims = claims_to_resolve(connection, user, attributes)
    return resolve_within_scope(connection, user, claims, Clock(today, user.settings.timezone))


def claims_to_resolve(connection: Connection, user: User, attributes: Collection[Attribute]) -> list[Claim]:
    column = tables.claims.c
    claims = stored_claims(connection, user, among(column.attribute, map(str, attributes)), column.basis != Basis.PHOTO)
    if Attribute.TRIP in attributes:  # one photo for each town and day is enough
        photos = column.owner == user.id, column.attribute == Attribute.TRIP, column.basis == Basis.PHOTO
        firsts = select(column.record_id).where(*photos).ext(distinct_on(column.key, column.starts))
        firsts = firsts.order_by(column.key, column.starts, column.at, column.record_id)
        claims += stored_claims(connection, user, *photos, among(column.record_id, connection.scalars(firsts)))
    if Attribute.CONTACT in attributes:
        claims += correspondence(connection, user)
    return claims


def _tied_to_notes(connection: Connection, user: User) -> set[Attribute]:
    """A note ends with a fact from its own sentence."""
    column = tables.claims.c
    with_notes = select(column.record_id).where(column.owner == user.id, column.attribute == Attribute.NOTE)
    tied = select(column.attribute).where(column.owner == user.id, column.record_id.in_(with_notes)).distinct()
    return entangled(map(Attribute, connection.scalars(tied)))


def _store_facts(connection: Connection, user: User, attributes: Collection[Attribute], today: date) -> None:
    connection.execute(delete(facts).where(facts.c.owner == user.id, among(facts.c.attribute, map(str, attributes))))
    resolved = resolve_afresh(connection, user, attributes, today)
    copy_dicts(connection, facts, [_fact_row(user, fact, today) for fact in resolved])


def _store_questions(connection: Connection, user: User, questions: list[Question]) -> None:
    connection.execute(delete(tables.questions).where(tables.questions.c.owner == user.id))
    rows = (
        (user.id, one.id, rank, one.kind.value, one.attribute.value, one.text, [fact.id for fact in one.facts])
        for rank, one in enumerate(questions, 1)
    )
    copy_rows(connection, tables.questions, ("owner", "id", "rank", "kind", "attribute", "text", "fact_ids"), rows)


def _store_profile(connection: Connection, user: User, profile: Profile) -> None:
    [last] = profile_versions(connection, user, 1) or [ProfileVersion(0, user.now(), "")]
    if profile.text != last.text:
        connection.execute(
            insert(profiles).values(owner=user.id, version=last.version + 1, at=user.now(), text=profile.text)
        )


def _fact_row(user: User, fact: Fact, today: date) -> dict[str, Any]:
    row: dict[str, Any] = vars(fact) | {
        "owner": user.id,
        "attribute": fact.attribute.value,
        "status": fact.status.value,
    }
    row |= {"importance": importance(fact, today), "in_question": is_in_question(fact, today)}
    row["outdated"] = fact.is_outdated
    return row | {name: json.dumps([asdict(one) for one in row[name]], default=str) for name in ("evidence", "history")}
