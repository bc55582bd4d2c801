"""Today's facts, for readers. What a search or a context needs is kept in the process until the facts change."""

from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import date
from functools import cached_property, lru_cache
from typing import Any

from sqlalchemy import Select

from pipeline.consolidate import stored
from pipeline.consolidate.fact import Fact, Question
from pipeline.consolidate.profile import Profile, build_profile
from pipeline.consolidate.questions import open_questions
from pipeline.errors import HithertoError
from pipeline.store.database import among, driver
from pipeline.store.tables import facts
from pipeline.store.users import FORGOTTEN_USER, User
from pipeline.text import count_tokens, storable
from pipeline.vocabulary import Attribute, Status, Style

_STANDING = (Status.CURRENT, Status.PLANNED)


class CurrentFacts:
    def __init__(self, user: User, today: date, *, is_stored: bool) -> None:
        self._user, self._today, self._is_stored = user, today, is_stored
        self._foremost = lru_cache(4)(lambda budget: self._read(stored.foremost_facts(user, budget)))
        self._profile = lru_cache(16)(self._build_profile)
        self.standing = lru_cache(len(Attribute))(self._standing)

    def all(self) -> list[Fact]:
        return list(self._read(stored.all_facts(self._user)))

    def with_id(self, fact_id: str) -> Fact:
        for fact in self._read(stored.all_facts(self._user).where(facts.c.id == storable(str(fact_id)))):
            if fact.id == fact_id:
                return fact
        raise HithertoError("No fact has that id. `facts` lists them.")

    def questions(self) -> list[Question]:
        return open_questions(self._in_question, self._today)

    def profile(
        self,
        max_tokens: int | None,
        style: Style = Style.DENSE,
        left_out: Collection[Fact] = (),
        count: Callable[[str], int] = count_tokens,
    ) -> Profile:
        max_tokens = self._user.settings.profile_tokens if max_tokens is None else max_tokens
        build = self._profile if count is count_tokens else self._build_profile  # a caller's may not be hashable
        kept = build(max_tokens, style, frozenset(fact.id for fact in left_out), count)
        return replace(kept, facts=list(kept.facts))

    def _build_profile(
        self, max_tokens: int, style: Style, ids: frozenset[str], count: Callable[[str], int]
    ) -> Profile:
        foremost = [fact for fact in self._foremost(max_tokens) if fact.id not in ids]
        return build_profile(foremost, self._today, max_tokens, style, count)

    @cached_property
    def outdated(self) -> dict[str, Fact]:
        """By the id of each record that is evidence for something since replaced, corrected or cancelled."""
        found = self._read(stored.all_facts(self._user).where(facts.c.outdated))
        return {one.record_id: fact for fact in found if fact.is_outdated for one in fact.evidence}

    def _standing(self, attribute: Attribute) -> list[Fact]:
        """Those that hold now or are planned."""
        query = stored.all_facts(self._user).where(
            facts.c.attribute == attribute, among(facts.c.status, map(str, _STANDING))
        )
        return [fact for fact in self._read(query) if fact.attribute == attribute and fact.status in _STANDING]

    @cached_property
    def _in_question(self) -> list[Fact]:
        return self._read(stored.facts_in_question(self._user))

    def _read(self, query: Select[*tuple[Any, ...]]) -> list[Fact]:
        """At least the facts of the query."""
        if not self._is_stored:
            return self._resolved
        with self._user.reader.connect() as connection:
            return stored.select_facts(connection, query)

    @cached_property
    def _resolved(self) -> list[Fact]:
        from pipeline.consolidate.stage import resolve_afresh  # slow to import, and seldom needed

        with self._user.engine.connect() as connection:
            return resolve_afresh(connection, self._user, set(Attribute), self._today)


def current_facts(user: User) -> CurrentFacts:
    """Facts that were stored on another day are resolved again. A pinned clock does not store the result."""
    with user.reader.connect() as connection:
        state = driver(connection).execute(
            "SELECT resolutions, resolved_for FROM store.users WHERE id = %s", (user.id,)
        )
        if not (found := state.fetchone()):
            raise HithertoError(FORGOTTEN_USER)
    resolutions, resolved_for = found
    today = user.today()
    is_stale = stored.is_stale(resolved_for, today)
    if is_stale and not user.pinned_now:
        from pipeline.consolidate.stage import update_facts

        update_facts(user)
        return current_facts(user)
    return _kept(user, today, not is_stale and user.scope.is_whole, resolutions)


@lru_cache(32)
def _kept(user: User, today: date, is_stored: bool, _resolutions: int) -> CurrentFacts:
    """The count of resolutions is only a key, so that changed facts miss the cache."""
    return CurrentFacts(user, today, is_stored=is_stored)
