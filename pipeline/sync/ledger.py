"""What an account holds upstream, what of that is still to fetch, and which records each entry gave."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, case, delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from connectors.live.contract import Page
from pipeline.store.database import AnyRow, among, copy_rows
from pipeline.store.tables import entries, holdings, scopes
from pipeline.store.users import User
from pipeline.sync import origins

_FRESH = 1e15  # added to the urgency of a change, which goes before all that a listing found
_IS_FRESH = entries.c.urgency > _FRESH / 2
_ROUND = 1e10
_HOPELESS = 5  # attempts, as in the view `account_status`
_LONGEST_RETRY = 6 * 3600  # times the setting `retry_seconds`


class Absence(StrEnum):
    REMOVED = "removed"  # the service said so
    MISSING = "missing"  # a full listing did not name it


@dataclass
class Outcome:
    """Of fetching one entry."""

    number: int
    record_ids: set[str] = field(default_factory=set)
    is_gone: bool = True
    problem: str | None = None  # why some of it could not be read


class Ledger:
    def __init__(self, user: User, account: AnyRow) -> None:
        self._user, self._account = user, account
        self._own = entries.c.account == account.id
        self._wanted = self._own & entries.c.wanted & entries.c.absence.is_(None)
        self._ready = self._wanted & (entries.c.not_before <= func.now())

    def set_scopes(self, connection: Connection, names: Sequence[str]) -> None:
        """Each becomes due. What was in a scope that has gone is missing."""
        gone = delete(scopes).where(scopes.c.account == self._account.id, ~among(scopes.c.name, names))
        if vanished := connection.scalars(gone.returning(scopes.c.name)).all():
            self._mark(connection, Absence.MISSING, among(entries.c.scope, vanished))
            connection.execute(update(entries).where(self._own, among(entries.c.scope, vanished)).values(round=0))
        if rows := [
            {"account": self._account.id, "name": name, "rank": n} for n, name in enumerate(dict.fromkeys(names))
        ]:
            connection.execute(insert(scopes).on_conflict_do_update(scopes.primary_key, set_={"due": True}), rows)

    def due_scope(self, connection: Connection, but: Collection[str] = ()) -> AnyRow | None:
        """A scope with changes goes before one that is being listed."""
        due = select(scopes).where(scopes.c.account == self._account.id, scopes.c.due, ~among(scopes.c.name, but))
        return connection.execute(due.order_by(scopes.c.failed, scopes.c.listed > 0, scopes.c.rank).limit(1)).first()

    def note_failure(self, connection: Connection, scope: str) -> None:
        self._set_scope(connection, scope, failed=True)

    def forget_cursor(self, connection: Connection, scope: str) -> None:
        self._set_scope(connection, scope, cursor=None, due=True)

    def note_entries(self, connection: Connection, scope: AnyRow, page: Page) -> dict[str, int]:
        """Returns the numbers of those that are wanted, by id."""
        is_listing, round_, listed = _position(scope)
        self._set_scope(connection, scope.name, round=round_)  # a listing that is begun again must get another number
        rows = {
            entry.id: {
                "account": self._account.id,
                "scope": scope.name,
                "id": entry.id,
                "stamp": entry.stamp,
                "round": round_,
                "urgency": _FRESH * (not is_listing) + (entry.at or _ROUND * round_ - listed - n),
            }
            for n, entry in enumerate(page.entries)
        }
        if not rows:
            return {}
        statement = insert(entries)
        new = statement.excluded
        has_changed = new.stamp.is_(None) | (new.stamp != func.coalesce(entries.c.stamp, new.stamp))
        has_changed |= entries.c.stamp.is_(None) & (new.stamp != "")
        changes = {
            "round": new.round,
            "absence": None,
            "stamp": new.stamp,
            "wanted": entries.c.wanted | has_changed,
            "urgency": case((has_changed, new.urgency), else_=entries.c.urgency),
        }
        statement = statement.on_conflict_do_update(index_elements=["account", "scope", "id"], set_=changes)
        noted = connection.execute(
            statement.returning(entries.c.id, entries.c.number, entries.c.wanted), [*rows.values()]
        )
        return {id_: number for id_, number, wanted in noted if wanted}

    def turn_page(self, connection: Connection, scope: AnyRow, page: Page) -> None:
        is_listing, round_, listed = _position(scope)
        in_scope = entries.c.scope == scope.name
        if page.removed:
            self._mark(connection, Absence.REMOVED, in_scope & among(entries.c.id, page.removed))
        if is_listing and not page.more:
            self._mark(connection, Absence.MISSING, in_scope & (entries.c.round < round_) & entries.c.absence.is_(None))
        listed = listed + len(page.entries) + 1 if is_listing and page.more else 0
        self._set_scope(connection, scope.name, cursor=page.cursor, due=page.more, failed=False, listed=listed)

    def take(self, connection: Connection, count: int, *, only_fresh: bool) -> list[AnyRow]:
        """The attempt is counted first, so that an entry that kills its worker is tried alone, and ever more rarely."""
        found = connection.execute(
            select(entries, _IS_FRESH.label("is_fresh"))
            .where(self._ready & _IS_FRESH if only_fresh else self._ready)
            .order_by(entries.c.urgency.desc())
            .limit(count)
        ).all()
        if not found:
            return []
        first = found[0]
        chosen = (
            [first]
            if first.attempts
            else [
                row for row in found if (row.scope, row.is_fresh) == (first.scope, first.is_fresh) and not row.attempts
            ]
        )
        pause = (
            min(4 ** min(first.attempts, 20), _LONGEST_RETRY) * self._user.settings.retry_seconds * bool(first.attempts)
        )
        tried = {"attempts": first.attempts + 1, "not_before": func.now() + timedelta(seconds=pause)}
        connection.execute(update(entries).where(among(entries.c.number, (row.number for row in chosen))).values(tried))
        return chosen

    def put_back(self, connection: Connection, numbers: Collection[int]) -> None:
        """The account had to stop, which is no fault of these entries."""
        untried = {"attempts": func.greatest(entries.c.attempts - 1, 0), "not_before": func.now()}
        connection.execute(update(entries).where(among(entries.c.number, numbers), entries.c.wanted).values(untried))

    def finish(self, connection: Connection, outcomes: Sequence[Outcome]) -> None:
        """An entry with a problem keeps its earlier records."""
        if not outcomes:
            return
        done = (
            update(entries)
            .where(entries.c.number == bindparam("entry"))
            .values(wanted=False, attempts=0, not_before=func.now())
        )
        connection.execute(done, [{"entry": one.number, "problem": one.problem} for one in outcomes])
        theirs = among(holdings.c.entry, (one.number for one in outcomes))
        earlier = {
            (entry, record) for entry, record in connection.execute(delete(holdings).where(theirs).returning(holdings))
        }
        damaged = {one.number for one in outcomes if one.problem}
        held = {(one.number, record) for one in outcomes for record in one.record_ids}
        held |= {(entry, record) for entry, record in earlier if entry in damaged}
        copy_rows(connection, holdings, ("entry", "record_id"), held)
        gone = among(entries.c.number, (one.number for one in outcomes if one.is_gone))
        connection.execute(delete(entries).where(gone))  # so that a listing brings it back
        origins.restore(connection, self._user, self._account, {record for _, record in held - earlier})
        dropped = {record for _, record in earlier - held}
        origins.release(connection, self._user, self._account, dropped, gone_upstream=True)

    def has_to_fetch(self, connection: Connection, *, only_fresh: bool, patience: int = _HOPELESS) -> bool:
        """Apart from entries that have failed more often than that."""
        hopeful = self._wanted & (entries.c.attempts <= patience)
        return _any(connection, hopeful & _IS_FRESH if only_fresh else hopeful)

    def next_fetch(self) -> ColumnElement[Any]:
        """When an entry is next ready, if any is wanted."""
        return select(func.min(entries.c.not_before)).where(self._wanted).scalar_subquery()

    def has(self, connection: Connection, absence: Absence) -> bool:
        return _any(connection, self._own & (entries.c.absence == absence))

    def at_stake(self, connection: Connection) -> tuple[int, int]:
        """How many records only missing entries hold, and how many the account holds."""
        is_missing = func.bool_and(entries.c.absence.is_not_distinct_from(Absence.MISSING)).label("missing")
        held = (
            select(is_missing)
            .select_from(holdings.join(entries))
            .where(self._own)
            .group_by(holdings.c.record_id)
            .subquery()
        )
        missing, total = connection.execute(select(func.count().filter(held.c.missing), func.count())).one()
        return missing, total

    def drop(self, connection: Connection, absence: Absence | None, *, keep_records: bool = False) -> None:
        """The entries that are absent in this way, or all."""
        doomed = self._own & (entries.c.absence == absence) if absence else self._own
        record_ids = set(connection.scalars(select(holdings.c.record_id).join(entries).where(doomed)))
        connection.execute(delete(entries).where(doomed))
        if not keep_records:
            if absence is None and self._account.kind == "folder":
                record_ids |= origins.adopt_files(connection, self._user, self._account)
            origins.release(connection, self._user, self._account, record_ids, gone_upstream=absence is not None)

    def _mark(self, connection: Connection, absence: Absence, which: ColumnElement[bool]) -> None:
        connection.execute(update(entries).where(self._own, which).values(absence=absence))

    def _set_scope(self, connection: Connection, name: str, **values: object) -> None:
        connection.execute(
            update(scopes).where(scopes.c.account == self._account.id, scopes.c.name == name).values(values)
        )


def _position(scope: AnyRow) -> tuple[bool, int, int]:
    """Whether the next page is part of a full listing, that listing's number, and how much it has named."""
    return (True, scope.round + 1, 0) if scope.cursor is None else (scope.listed > 0, scope.round, scope.listed)


def _any(connection: Connection, condition: ColumnElement[bool]) -> bool:
    return bool(connection.scalar(select(select(entries).where(condition).exists())))
