"""The facts stage: resolve what has changed, and store the facts, the questions and the profile."""

import json
import time
from collections.abc import Collection
from dataclasses import asdict, dataclass, fields, replace
from datetime import date, datetime
from typing import Any

from sqlalchemy import Connection, Row, Select, delete, insert, select, update
from sqlalchemy.dialects.postgresql import distinct_on

from pipeline.consolidate.contacts import correspondence
from pipeline.consolidate.draft import Clock
from pipeline.consolidate.fact import Change, Evidence, Fact, Question
from pipeline.consolidate.limited import resolve_within_scope
from pipeline.consolidate.profile import Profile, build_profile, candidate_count, importance
from pipeline.consolidate.questions import is_in_question, open_questions
from pipeline.consolidate.resolve import entangled, listing_order
from pipeline.extract.claim import Claim
from pipeline.extract.claims import stored_claims
from pipeline.store import pending, tables
from pipeline.store.database import among, copy_dicts, copy_rows
from pipeline.store.scope import Scope
from pipeline.store.tables import facts, profiles, users
from pipeline.store.users import Lock, User
from pipeline.vocabulary import Attribute, Basis, Stage, Status


@dataclass(frozen=True)
class ProfileVersion:
    version: int
    at: datetime
    text: str


def update_facts(user: User) -> int:
    with user.engine.begin() as connection:
        return refresh_facts(connection, user)


def refresh_facts(connection: Connection, user: User) -> int:
    """Resolves the attributes whose claims have changed, and all of them once a day. Returns the tickets done."""
    started, today = time.perf_counter(), user.today()
    user = replace(user, scope=Scope())  # whoever asks, the stored facts are the whole
    user.lock(connection, Lock.FACTS)
    tickets = connection.execute(select(tables.pending).where(pending.of_stage(user, Stage.FACTS))).all()
    is_stale = _is_stale(connection, user, today)
    if changed := set(Attribute) if is_stale else entangled(Attribute(t.attribute) for t in tickets):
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


def profile_versions(connection: Connection, user: User, count: int | None = None) -> list[ProfileVersion]:
    """Newest first."""
    query = select(profiles.c.version, profiles.c.at, profiles.c.text).where(profiles.c.owner == user.id)
    return [ProfileVersion(*row) for row in connection.execute(query.order_by(profiles.c.version.desc()).limit(count))]


def all_facts(user: User) -> Select[*tuple[Any, ...]]:
    return select(facts).where(facts.c.owner == user.id)


def facts_in_question(user: User) -> Select[*tuple[Any, ...]]:
    return all_facts(user).where(facts.c.in_question)


def foremost_facts(user: User, max_tokens: int) -> Select[*tuple[Any, ...]]:
    query = all_facts(user).where(facts.c.importance > 0)
    return query.order_by(facts.c.importance.desc(), facts.c.id.collate("C")).limit(candidate_count(max_tokens))


def select_facts(connection: Connection, query: Select[*tuple[Any, ...]]) -> list[Fact]:
    return sorted(map(_fact, connection.execute(query)), key=listing_order)


def _tied_to_notes(connection: Connection, user: User) -> set[Attribute]:
    """A note ends with a fact from its own sentence."""
    column = tables.claims.c
    with_notes = select(column.record_id).where(column.owner == user.id, column.attribute == Attribute.NOTE)
    tied = select(column.attribute).where(column.owner == user.id, column.record_id.in_(with_notes)).distinct()
    return entangled(map(Attribute, connection.scalars(tied)))


def _is_stale(connection: Connection, user: User, today: date) -> bool:
    return connection.scalar(select(users.c.resolved_for).where(users.c.id == user.id)) not in (None, today)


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


def _fact(row: Row[*tuple[Any, ...]]) -> Fact:
    values = {field.name: row._mapping[field.name] for field in fields(Fact)}
    values["attribute"], values["status"] = Attribute(row.attribute), Status(row.status)
    values["evidence"] = [
        Evidence(**one | {"at": datetime.fromisoformat(one["at"]), "basis": Basis(one["basis"])})
        for one in row.evidence
    ]
    values["history"] = [
        Change(date.fromisoformat(one["on"]), Status(one["status"]), one["reason"]) for one in row.history
    ]
    return Fact(**values)
