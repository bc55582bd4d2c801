"""Read the stored facts and profiles."""

from dataclasses import dataclass, fields
from datetime import date, datetime
from typing import Any

from sqlalchemy import Connection, Row, Select, select

from pipeline.consolidate.fact import Change, Evidence, Fact, listing_order
from pipeline.consolidate.profile import candidate_count
from pipeline.store.tables import facts, profiles
from pipeline.store.users import User
from pipeline.vocabulary import Attribute, Basis, Status


@dataclass(frozen=True)
class ProfileVersion:
    version: int
    at: datetime
    text: str


def is_stale(resolved_for: date | None, today: date) -> bool:
    """Statuses depend on the day. None means that nothing has been resolved yet."""
    return resolved_for not in (None, today)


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


def _fact(row: Row[*tuple[Any, ...]]) -> Fact:
    values = {field.name: row._mapping[field.name] for field in fields(Fact)}
    values["attribute"], values["status"] = Attribute(row.attribute), Status(row.status)
    values["evidence"] = [
        Evidence(**one | {"at": datetime.fromisoformat(one["at"]), "basis": Basis(one["basis"])})
        for one in row.evidence
    ]
    for name in "created_at", "updated_at":  # Postgres has dropped the owner's zone
        values[name] = values[name].astimezone(values["evidence"][0].at.tzinfo)
    values["history"] = [
        Change(date.fromisoformat(one["on"]), Status(one["status"]), one["reason"]) for one in row.history
    ]
    return Fact(**values)
